add_part(events USES cusim_base)
