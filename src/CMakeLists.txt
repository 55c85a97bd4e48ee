add_existing_subdirectories(. base api image ptx ir device events engine driver runtime nvml stats fronts cli)
