pkg_check_modules(IMAGE_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libelf libzstd liblz4)
add_part(image USES cusim_base PkgConfig::IMAGE_LIBRARIES)
