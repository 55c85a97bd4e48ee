add_part(nvml USES cusim_api cusim_device EXCEPT smi)
target_include_directories(cusim_nvml SYSTEM PUBLIC ${API_GENERATED}/nvml13 ${NVML_INCLUDE_DIRS})

add_executable(nvidia-smi smi/fields.c smi/main.c smi/table.c)
target_link_libraries(nvidia-smi nvidia-ml)
set_target_properties(nvidia-smi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/bin
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
