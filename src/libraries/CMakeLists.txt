# Their tables have a run of the generator to themselves: the headers are large, and no other part needs them.
set(names cublas cublasLt cufft curand cusparse cusolver)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(page ${PROJECT_SOURCE_DIR}/docs/libraries.md)
set(outputs ${generated}/libraries.md)
foreach(name ${names})
    list(APPEND outputs ${generated}/api/${name}.h ${generated}/api/${name}_statuses.inc
         ${generated}/${name}/descriptions.inc ${generated}/${name}/entry_points.c ${generated}/${name}/front.c)
endforeach()

file(GLOB inputs CONFIGURE_DEPENDS ../api/generator/*.py ../api/cu*/*.* ../api/cu*/*/*.txt ../api/cu*_types.h
     ../api/arguments.txt)
add_custom_command(
    OUTPUT ${generated}/stamp
    BYPRODUCTS ${outputs}
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/src/api/generator/numerical.py --compiler ${CMAKE_C_COMPILER}
            --output ${generated} --page ${page} ${LIBRARY_INCLUDE_DIRS} ${CUDA_13_INCLUDE_DIRS}
    COMMAND ${CMAKE_COMMAND} -E touch ${generated}/stamp
    DEPENDS ${inputs} ${page}
    COMMENT "Generating from the tables of the libraries"
    VERBATIM)
add_custom_command(
    OUTPUT ${generated}/sobol.inc
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/curand/sobol_table.py ${LIBRARY_INCLUDE_DIRS}/../sobol.npz
            ${generated}/sobol.inc
    DEPENDS curand/sobol_table.py
    VERBATIM)
add_custom_target(libraries_generated DEPENDS ${generated}/stamp ${generated}/sobol.inc)
add_custom_target(library_docs COMMAND ${CMAKE_COMMAND} -E copy_if_different ${generated}/libraries.md ${page} VERBATIM)
add_dependencies(library_docs libraries_generated)
if(NOT CUSIM_SANITIZE)
    add_test(NAME docs/libraries COMMAND diff --unified ${page} ${generated}/libraries.md)
endif()

# OpenBLAS is linked statically and hidden, so it never meets the program's own BLAS. Its serial build starts no thread
# when it is loaded, and gives the same sums whatever the environment says. See openblas.c.
find_library(OPENBLAS libopenblas.a PATH_SUFFIXES openblas-serial REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR f77blas.h PATH_SUFFIXES openblas-serial openblas REQUIRED)
find_library(LAPACKE liblapacke.a REQUIRED)

add_part(libraries USES cusim_base ${LAPACKE} ${OPENBLAS} -l:libgfortran.so.5 m)
target_include_directories(cusim_libraries SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})
target_compile_options(cusim_libraries PRIVATE -fcx-limited-range)
# Destructors run in the reverse of this order, and ours has to come before that of OpenBLAS.
target_link_options(cusim_libraries INTERFACE LINKER:--undefined=blas_shutdown ${OPENBLAS}
                    LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free)
add_dependencies(cusim_libraries libraries_generated api_generated)
target_include_directories(cusim_libraries SYSTEM PUBLIC
    ${generated} ${API_GENERATED}/driver13 ${LIBRARY_INCLUDE_DIRS} ${CUDA_13_INCLUDE_DIRS})
target_compile_options(cusim_libraries PUBLIC -Wno-deprecated-declarations)

set(LIBRARIES_GENERATED ${generated} PARENT_SCOPE)
set(LIBRARY_NAMES ${names} PARENT_SCOPE)
