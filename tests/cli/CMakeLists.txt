foreach(name binding pattern rules)
    anax_add_test(cli/${name} test_cli_${name})
    add_executable(test_cli_${name} test_${name}.c)
    target_link_libraries(test_cli_${name} PRIVATE anax_cli_parts PkgConfig::anax_cmocka)
endforeach()

add_library(cli_faults MODULE faults.c)
target_link_libraries(cli_faults PRIVATE anax::anax ${CMAKE_DL_LIBS})
set_target_properties(cli_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(name usage info run run_signals bench tune)
    anax_add_python_test(test_${name}.py
        ANAX_TEST_FAULTS=$<TARGET_FILE:cli_faults>
        ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
        ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>)
endforeach()
