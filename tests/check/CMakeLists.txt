anax_add_c_test(test_structures.c)
anax_add_c_test(test_order.c verdicts.c)
anax_add_c_test(test_mutants.c search.c)

add_library(check_flawed MODULE flawed.c)
target_link_libraries(check_flawed PRIVATE anax::anax)
set_target_properties(check_flawed PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
