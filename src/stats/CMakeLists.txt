add_part(stats USES cusim_events cusim_ir)
