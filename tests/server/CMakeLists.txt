foreach(name batch rounds queues misuse checked)
    anax_add_c_test(test_${name}.c scene.c)
endforeach()

if(ANAX_BUILD_EXAMPLES)
    anax_add_python_test(test_examples.py ANAX_TEST_FABRIC=$<TARGET_EXISTS:PkgConfig::anax_fabric>)
endif()

get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT
    LSAN_OPTIONS=suppressions=${ANAX_TESTS_DIR}/failure/leaks.txt:print_suppressions=0)
