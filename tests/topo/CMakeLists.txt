anax_add_c_test(test_model.c)
anax_add_c_test(test_locate.c)

foreach(name command readers real_data)
    anax_add_python_test(test_${name}.py
        PYTHONPATH=${ANAX_TESTS_DIR}/cli
        ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
        ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>
        ANAX_TEST_YAML=$<TARGET_EXISTS:PkgConfig::anax_yaml>
        ANAX_TEST_ZLIB=$<TARGET_EXISTS:PkgConfig::anax_zlib>)
endforeach()

add_executable(test_fuzz_readers ../fuzz/readers_replay.c ../fuzz/readers.c)
target_link_libraries(test_fuzz_readers PRIVATE anax_tools_objects anax_objects anax_test_support)
anax_add_test(fuzz/readers test_fuzz_readers)

add_executable(test_topo_rank_graph test_rank_graph.c)
target_include_directories(test_topo_rank_graph PRIVATE ../hccl)
target_link_libraries(test_topo_rank_graph PRIVATE hccl_test_support)
anax_add_test(topo/rank_graph test_topo_rank_graph)
