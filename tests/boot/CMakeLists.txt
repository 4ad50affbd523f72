add_library(anax_boot_fixtures STATIC sockets.c)
target_include_directories(anax_boot_fixtures PUBLIC ../engine)
target_link_libraries(anax_boot_fixtures PUBLIC anax_engine_fixtures anax_test_support anax_objects)

anax_add_c_test(test_addresses.c)
anax_add_c_test(test_desks.c ../fuzz/handshake.c)
anax_add_c_test(test_ways.c)
foreach(name addresses desks ways)
    target_link_libraries(test_boot_${name} PRIVATE anax_boot_fixtures)
endforeach()

add_executable(boot_probe probe.c)
target_link_libraries(boot_probe PRIVATE anax_objects)

# Launchers and PMIx are not built with the sanitizers, and leak.
if(NOT ANAX_SANITIZE)
    foreach(name launchers hosts slurm)
        anax_add_python_test(test_${name}.py
            ANAX_TEST_PROBE=$<TARGET_FILE:boot_probe>
            ANAX_TEST_PMIX=$<TARGET_EXISTS:PkgConfig::anax_pmix>
            ANAX_TEST_FABRIC=$<TARGET_EXISTS:PkgConfig::anax_fabric>)
    endforeach()
    anax_add_c_test(test_scale.c)
    target_link_libraries(test_boot_scale PRIVATE anax_boot_fixtures)
    set_tests_properties(boot/hosts boot/scale boot/slurm PROPERTIES LABELS long)
endif()
