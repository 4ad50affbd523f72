add_executable(global_bytes global_bytes.c)
target_link_libraries(global_bytes PRIVATE anax::tools)
