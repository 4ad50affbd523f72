anax_add_c_test(test_library.c)

set(settings
    PYTHONPATH=${ANAX_TESTS_DIR}/cli
    ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
    ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>
    ANAX_TEST_SCOTCH=$<TARGET_EXISTS:PkgConfig::anax_scotch>
    ANAX_TEST_ZLIB=$<TARGET_EXISTS:PkgConfig::anax_zlib>)
foreach(name command draw)
    anax_add_python_test(test_${name}.py ${settings})
endforeach()
if(NOT ANAX_SANITIZE)
    anax_add_python_test(test_launcher.py ${settings})
    anax_add_python_test(test_lumi.py ${settings})
    set_tests_properties(place/lumi PROPERTIES LABELS long)
endif()

add_executable(test_fuzz_traffic ../fuzz/traffic_replay.c ../fuzz/traffic.c)
target_link_libraries(test_fuzz_traffic PRIVATE anax_tools_objects anax_objects anax_test_support)
anax_add_test(fuzz/traffic test_fuzz_traffic)
