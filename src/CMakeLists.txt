foreach(part base api image ptx ir device events engine driver runtime nvml stats records report trace fronts cli)
    add_subdirectory(${part})
endforeach()
