add_part(engine USES cusim_events cusim_ir cusim_device EXCEPT jit/compiler)
add_subdirectory(jit/compiler)

# These pieces are tested apart from the rest, in unit test folders of their own.
add_library(cusim_builtins ALIAS cusim_engine)
add_library(cusim_native ALIAS cusim_engine)
