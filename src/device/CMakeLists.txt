# The built-in models are device files like a user's, compiled in as strings. They are listed oldest first.
set(rows "")
foreach(model gtx1080 gtx1650 t4 a100 rtx4090 h100 rtx5090)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS models/${model}.device)
    file(READ models/${model}.device text)
    string(REPLACE "\n" "\\n" text "${text}")
    string(APPEND rows "{\"${model}\", \"${text}\"},\n")
endforeach()
file(CONFIGURE OUTPUT built_in_models.inc CONTENT "${rows}" @ONLY)

add_part(device USES cusim_base)
target_include_directories(cusim_device PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
