pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
add_part(base USES Threads::Threads PkgConfig::XXHASH supc++ ${CMAKE_DL_LIBS})
