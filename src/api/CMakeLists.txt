find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Each library is an API and the major version of the headers that it is built against.
set(libraries driver:13 runtime:11 runtime:12 runtime:13 nvml:13)
set(API_GENERATED ${CMAKE_CURRENT_BINARY_DIR}/generated CACHE INTERNAL "")
set(outputs ${API_GENERATED}/driver13/api/signatures.inc ${API_GENERATED}/api.md)
set(page ${PROJECT_SOURCE_DIR}/docs/api.md)
foreach(library ${libraries})
    string(REPLACE ":" ";" fields ${library})
    list(POP_FRONT fields name major)
    string(JOIN ":" folders ${CUDA_${major}_INCLUDE_DIRS} ${NVML_INCLUDE_DIRS})
    list(APPEND arguments "${library}:${folders}")
    foreach(file api/${name}.h api/${name}_statuses.inc descriptions.inc entry_points.c front.c)
        list(APPEND outputs ${API_GENERATED}/${name}${major}/${file})
    endforeach()
endforeach()

file(GLOB inputs CONFIGURE_DEPENDS generator/*.py driver/*.api runtime/*.api nvml/*.api *_types.h arguments.txt)
add_custom_command(
    OUTPUT ${API_GENERATED}/stamp
    BYPRODUCTS ${outputs}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
            --compiler ${CMAKE_C_COMPILER} --output ${API_GENERATED} --page ${page} ${arguments}
    COMMAND ${CMAKE_COMMAND} -E touch ${API_GENERATED}/stamp
    DEPENDS ${inputs} ${page}
    COMMENT "Generating from the table of API functions"
    VERBATIM)
add_custom_target(api_generated DEPENDS ${API_GENERATED}/stamp)
add_custom_target(api_docs COMMAND ${CMAKE_COMMAND} -E copy_if_different ${API_GENERATED}/api.md ${page} VERBATIM)
add_dependencies(api_docs api_generated)
if(NOT CUSIM_SANITIZE)
    add_test(NAME docs/api COMMAND diff --unified ${page} ${API_GENERATED}/api.md)
endif()

add_part(api USES cusim_base ${CMAKE_DL_LIBS})
add_dependencies(cusim_api api_generated)
target_include_directories(cusim_api SYSTEM PUBLIC ${API_GENERATED}/driver13 ${CUDA_13_INCLUDE_DIRS})
target_include_directories(cusim_api SYSTEM PRIVATE ${API_GENERATED}/runtime13)
