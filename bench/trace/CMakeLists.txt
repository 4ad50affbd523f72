# It switches the journal on and off between blocks of calls, so it needs the library's insides.
add_executable(trace_cost cost.c)
target_link_libraries(trace_cost PRIVATE anax_objects m)

add_executable(recording_scale scale.c)
target_link_libraries(recording_scale PRIVATE anax_tools_objects)
