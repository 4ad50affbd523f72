anax_add_c_test(test_afar.c)
anax_add_c_test(test_kills.c campaign.c)
anax_add_c_test(test_shrink.c)
anax_add_c_test(test_surroundings.c)
set(programs afar kills shrink surroundings)

if(NOT ANAX_SANITIZE)
    anax_add_c_test(test_cluster.c campaign.c)
    set_tests_properties(failure/cluster PROPERTIES LABELS long)
    list(APPEND programs cluster)

    # The engine's own tests again, with other settings.
    function(repeat name program pattern)
        anax_add_test(failure/${name} ${program} ${pattern})
        set_property(TEST failure/${name} APPEND PROPERTY ENVIRONMENT ${ARGN})
        set_tests_properties(failure/${name} PROPERTIES LABELS long)
    endfunction()
    repeat(failures_across_hosts test_engine_failures * ANAX_FABRIC=split=2 ANAX_TEST_ROUNDS=10)
    repeat(process_across_hosts test_engine_process * ANAX_FABRIC=split=2 ANAX_TEST_ROUNDS=10)
    repeat(waiting_across_hosts test_engine_footprint a_waiting_* ANAX_FABRIC=split=1)
    repeat(1000_teardowns test_engine_failures teardown_* ANAX_TEST_ROUNDS=334) # in 3 layouts
    repeat(1000_communicators test_engine_process rounds_of_comm* ANAX_TEST_ROUNDS=1000)
endif()

foreach(name IN LISTS programs)
    target_include_directories(test_failure_${name} PRIVATE ../engine)
    target_link_libraries(test_failure_${name} PRIVATE anax_engine_fixtures anax_bed)
endforeach()

anax_add_python_test(test_survive.py)
