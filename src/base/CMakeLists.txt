pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
add_part(base USES Threads::Threads PkgConfig::XXHASH supc++ m ${CMAKE_DL_LIBS})
if(CUSIM_SANITIZE STREQUAL fuzzer)
    # Then each allocation in an arena is one of its own, whose bounds the address sanitizer knows.
    set_source_files_properties(arena.c PROPERTIES COMPILE_DEFINITIONS SHARES_CHUNKS=false)
endif()
