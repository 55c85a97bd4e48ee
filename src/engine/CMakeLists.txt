add_part(engine USES cusim_events cusim_ir cusim_device atomic EXCEPT jit/compiler)
add_subdirectory(jit/compiler)

# These pieces are tested apart from the rest, in unit test folders of their own.
add_library(cusim_builtins ALIAS cusim_engine)
add_library(cusim_native ALIAS cusim_engine)
set_source_files_properties(interpreter/interpret.c interpreter/locate.c warp.c collectives.c jit/handover.c PROPERTIES COMPILE_OPTIONS -O3)
file(GLOB texture_sources builtins/textures/*.c)
set_source_files_properties(${texture_sources} PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math")
