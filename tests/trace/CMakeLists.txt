anax_add_c_test(test_packing.c ../engine/fixtures.c)
anax_add_c_test(test_journal.c ../engine/fixtures.c)
