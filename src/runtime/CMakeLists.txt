# One source is built against the headers of each major version. Each build becomes one object that shows only its
# entry points, so that all of them fit in libcusim.so.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(major 11 12 13)
    set(generated ${API_GENERATED}/runtime${major})
    set_source_files_properties(${generated}/entry_points.c PROPERTIES GENERATED ON)
    add_library(runtime${major} OBJECT ${sources} ${generated}/entry_points.c)
    add_dependencies(runtime${major} api_generated)
    target_include_directories(runtime${major} SYSTEM PRIVATE
        ${generated} ${API_GENERATED}/driver13 ${CUDA_${major}_INCLUDE_DIRS})

    set(object ${CMAKE_CURRENT_BINARY_DIR}/runtime${major}.o)
    add_custom_command(
        OUTPUT ${object}
        COMMAND ${CMAKE_LINKER} -r -o ${object} $<TARGET_OBJECTS:runtime${major}>
        COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${object}
        DEPENDS runtime${major} $<TARGET_OBJECTS:runtime${major}>
        COMMENT "Joining the CUDA ${major} runtime"
        COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
endforeach()
add_custom_target(runtimes DEPENDS ${objects})
set(RUNTIME_OBJECTS ${objects} PARENT_SCOPE)

# Tests use the runtime as programs do.
add_library(cusim_runtime INTERFACE)
target_link_libraries(cusim_runtime INTERFACE cudart13 cuda)
