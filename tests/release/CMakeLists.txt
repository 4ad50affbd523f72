# What releases have promised: their C interface, and the files that users stored with them.

anax_add_python_test(test_interface.py CC=${CMAKE_C_COMPILER})
if(ANAX_SANITIZE)
    set_tests_properties(release/interface PROPERTIES DISABLED ON)
endif()

anax_add_python_test(test_stored.py
    ANAX_TEST_ARCHIVE=$<TARGET_EXISTS:PkgConfig::anax_archive>
    ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>)
