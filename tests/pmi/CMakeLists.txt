add_executable(node_coords node_coords.c)
target_link_libraries(node_coords PRIVATE anax::pmi)

anax_add_python_test(test_node_coords.py
    PYTHONPATH=${ANAX_TESTS_DIR}/cli
    ANAX_TEST_PROGRAM=$<TARGET_FILE:node_coords>
    ANAX_TEST_BUILD=${PROJECT_BINARY_DIR}
    ANAX_TEST_CMAKE=${CMAKE_COMMAND}
    ANAX_TEST_LIBDIR=${CMAKE_INSTALL_LIBDIR}
    ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
    ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>)
