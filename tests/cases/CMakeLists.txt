file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cu */*.c */*.rs)
foreach(case ${cases})
    cmake_path(REMOVE_EXTENSION case OUTPUT_VARIABLE name)
    add_test(NAME case/${name} COMMAND ${Python3_EXECUTABLE} ../harness/run_case.py ${case}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(case/${name} PROPERTIES ENVIRONMENT "${HARNESS_VARIABLES}" SKIP_RETURN_CODE 77)
endforeach()
