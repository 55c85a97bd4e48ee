# The toolchain file of CMake projects that are configured under cusim. CMake links with the host compiler, which the
# nvcc wrapper never sees, so a request for the static runtime is met here, by the linker script in lib/.
set(CUDA_cudart_static_LIBRARY "${CMAKE_CURRENT_LIST_DIR}/lib/libcudart_static.a" CACHE FILEPATH "The shared runtime")
foreach(cusim_kind EXE SHARED MODULE)
    set(CMAKE_${cusim_kind}_LINKER_FLAGS_INIT "-L\"${CMAKE_CURRENT_LIST_DIR}/lib\"")
endforeach()

# The last place to look: NVIDIA's wheels have neither libcuda.so nor libcudart.so.
get_filename_component(cusim_libraries "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
list(APPEND CMAKE_SYSTEM_LIBRARY_PATH "${cusim_libraries}")
