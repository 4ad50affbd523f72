add_executable(check_scale scale.c)
target_link_libraries(check_scale PRIVATE anax::tools)
