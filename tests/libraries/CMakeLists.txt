# The recorded cases are an H100's. These run on the model that has every feature.
add_test(NAME libraries COMMAND command run --device rtx5090 --devices 2 -- ${TOOLS}/python -B -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(libraries PROPERTIES ENVIRONMENT CUSIM_CACHE=off)
