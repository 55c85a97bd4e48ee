add_part(ptx USES cusim_base)
