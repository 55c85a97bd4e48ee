add_part(driver USES cusim_api cusim_device cusim_engine cusim_events cusim_image cusim_ptx)
