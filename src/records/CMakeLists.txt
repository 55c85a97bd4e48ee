pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)
add_part(records USES cusim_base PkgConfig::JANSSON)
