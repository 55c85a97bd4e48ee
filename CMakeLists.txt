cmake_minimum_required(VERSION 3.22)
project(cusim VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/cusim)

# Contraction would change the bits of simulated arithmetic.
add_compile_options(-Wall -Wextra -Werror -ffp-contract=off)
add_compile_definitions(_GNU_SOURCE CUSIM_VERSION="${PROJECT_VERSION}")
include_directories(src)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
include(cmake/CudaHeaders.cmake)
include(cmake/Parts.cmake)
enable_testing()

add_existing_subdirectories(src base api image ptx ir device events engine driver runtime nvml fronts cli)
add_subdirectory(tests)
