add_executable(timing_topo load.c)
target_link_libraries(timing_topo PRIVATE anax::tools)
