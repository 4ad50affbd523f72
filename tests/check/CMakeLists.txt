anax_add_c_test(test_mutants.c search.c)
