add_library(anax_coll_trials STATIC trial.c issue.c values.c survey.c sweep.c parcel.c
    ../kernels/reference.c)
target_link_libraries(anax_coll_trials PRIVATE anax_objects anax_test_support m)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source IN LISTS sources)
    anax_add_c_test(${source})
    string(REGEX REPLACE "test_(.*)\\.c" "test_coll_\\1" target ${source})
    target_link_libraries(${target} PRIVATE anax_coll_trials m)
endforeach()

target_sources(test_coll_soak PRIVATE ../engine/census.c)
target_link_libraries(test_coll_hosts PRIVATE anax_bed)
anax_add_test(coll/hosts_on_bed $<TARGET_FILE:test_coll_hosts> bed)
target_compile_definitions(test_coll_topology PRIVATE SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")

# It takes most of the machine's memory.
set_tests_properties(coll/huge PROPERTIES RUN_SERIAL ON)
if(NOT ANAX_SANITIZE) # under those it does less
    set_tests_properties(coll/huge PROPERTIES LABELS long)
endif()

if(TARGET example_custom_algorithm)
    anax_add_test(coll/custom_algorithm
        $<TARGET_FILE:anax_cli> run -n 6 $<TARGET_FILE:example_custom_algorithm>)
endif()
