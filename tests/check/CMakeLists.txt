anax_add_c_test(test_structures.c)
anax_add_c_test(test_order.c verdicts.c)
anax_add_c_test(test_mutants.c search.c)
anax_add_c_test(test_programs.c)

add_library(check_flawed MODULE flawed.c)
target_link_libraries(check_flawed PRIVATE anax::anax)
set_target_properties(check_flawed PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(check_program program.c)
target_link_libraries(check_program PRIVATE anax::anax Threads::Threads)
target_compile_options(check_program PRIVATE -g -fPIE)
target_link_options(check_program PRIVATE -pie)

set(harness
    PYTHONPATH=${ANAX_TESTS_DIR}/cli
    ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
    ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>)
anax_add_python_test(test_command.py ${harness}
    ANAX_TEST_FABRIC=$<TARGET_EXISTS:PkgConfig::anax_fabric>
    ANAX_TEST_FLAWED=$<TARGET_FILE:check_flawed> ANAX_TEST_PROGRAM=$<TARGET_FILE:check_program>)

string(JOIN " " compiler ${CMAKE_C_COMPILER} ${ANAX_SANITIZER_FLAGS})
anax_add_python_test(test_tutorial.py ${harness}
    "ANAX_TEST_CC=${compiler}" ANAX_TEST_LIBRARY=$<TARGET_FILE:anax::anax>)

list(JOIN ANAX_SANITIZER_FLAGS " " sanitizer_flags)
anax_add_python_test(test_hccl.py
    PYTHONPATH=${ANAX_TESTS_DIR}/package
    ANAX_TEST_CANN=${ANAX_CANN_BUILD_DIR} ANAX_TEST_FAULTS=unused
    ANAX_TEST_ARCHIVE=$<TARGET_EXISTS:PkgConfig::anax_archive>
    ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>
    CC=${CMAKE_C_COMPILER} "CFLAGS=-g ${sanitizer_flags}")

anax_add_test(check/sweep anax_cli check --all)
set_tests_properties(check/sweep PROPERTIES LABELS long PROCESSORS 2 TIMEOUT 600)
