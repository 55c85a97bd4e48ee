add_part(ir USES cusim_ptx m)
set_source_files_properties(meaning.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-math-errno;-fno-trapping-math;-fno-strict-aliasing")
