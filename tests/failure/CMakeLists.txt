anax_add_c_test(test_afar.c)
anax_add_c_test(test_kills.c campaign.c)
anax_add_c_test(test_shrink.c)
anax_add_c_test(test_surroundings.c)
set(programs afar kills shrink surroundings)

if(NOT ANAX_SANITIZE)
    anax_add_c_test(test_cluster.c campaign.c)
    set_tests_properties(failure/cluster PROPERTIES LABELS long)
    list(APPEND programs cluster)
endif()

foreach(name IN LISTS programs)
    target_include_directories(test_failure_${name} PRIVATE ../engine)
    target_link_libraries(test_failure_${name} PRIVATE anax_engine_fixtures anax_bed)
endforeach()

anax_add_python_test(test_survive.py)
