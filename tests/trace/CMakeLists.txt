anax_add_c_test(test_packing.c ../engine/fixtures.c)
