# The manual against the product. Other tests run the same code under the sanitizers.
if(ANAX_SANITIZE OR NOT ANAX_BUILD_EXAMPLES)
    return()
endif()

set(environment
    PYTHONPATH=${ANAX_TESTS_DIR}/cli:${PROJECT_SOURCE_DIR}/scripts
    ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
    ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>
    ANAX_TEST_SCOTCH=$<TARGET_EXISTS:PkgConfig::anax_scotch>
    ANAX_TEST_CC=${CMAKE_C_COMPILER}
    ANAX_TEST_LIBRARY=$<TARGET_FILE:anax::anax>
    ANAX_TEST_PACKAGE=$<$<TARGET_EXISTS:anax_python>:${PROJECT_BINARY_DIR}/python>)
foreach(name references examples python torch)
    anax_add_python_test(test_${name}.py ${environment})
endforeach()
set_tests_properties(docs/torch PROPERTIES LABELS python)
