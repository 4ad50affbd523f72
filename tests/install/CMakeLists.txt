anax_add_python_test(test_exports.py
    ANAX_TEST_NM=${CMAKE_NM}
    ANAX_TEST_SHARED=$<TARGET_FILE:anax>
    ANAX_TEST_TOOLS=$<TARGET_FILE:anax_tools>
    ANAX_TEST_STATIC=$<TARGET_FILE:anax_static>)

anax_add_python_test(test_consumers.py
    ANAX_TEST_BUILD=${PROJECT_BINARY_DIR}
    ANAX_TEST_CMAKE=${CMAKE_COMMAND}
    ANAX_TEST_LIBDIR=${CMAKE_INSTALL_LIBDIR}
    CC=${CMAKE_C_COMPILER})

set_tests_properties(install/consumers PROPERTIES LABELS long)

# What is installed is never built with a sanitizer.
if(ANAX_SANITIZE)
    set_tests_properties(install/exports install/consumers PROPERTIES DISABLED ON)
endif()
