anax_add_c_test(test_p2p.c ${PROJECT_SOURCE_DIR}/examples/p2p/p2p.c)
target_include_directories(test_examples_p2p PRIVATE ${PROJECT_SOURCE_DIR}/examples/p2p)
target_link_libraries(test_examples_p2p PRIVATE anax_engine_fixtures)

if(ANAX_BUILD_EXAMPLES)
    anax_add_python_test(test_p2p_program.py)
endif()
