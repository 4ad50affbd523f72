add_executable(timing_place scale.c)
target_link_libraries(timing_place PRIVATE anax::tools)

add_executable(quality_place allocations.c)
target_link_libraries(quality_place PRIVATE anax::tools)
anax_link_found(quality_place PRIVATE scotch)
