anax_add_c_test(test_packing.c ../engine/fixtures.c)
anax_add_c_test(test_journal.c ../engine/fixtures.c)

add_executable(trace_subject subject.c)
target_link_libraries(trace_subject PRIVATE anax::anax)
anax_add_python_test(test_run.py
    PYTHONPATH=${ANAX_TESTS_DIR}/cli
    ANAX_TEST_SUBJECT=$<TARGET_FILE:trace_subject>
    ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
    ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>)
