add_part(trace USES cusim_events cusim_records cusim_api)
