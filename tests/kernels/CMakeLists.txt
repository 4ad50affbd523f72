anax_add_c_test(test_select.c)

add_executable(test_kernels_moves test_moves.c trial.c reference.c)
target_link_libraries(test_kernels_moves PRIVATE anax_objects m)
foreach(isa scalar avx2 avx512 neon)
    anax_add_test(kernels/${isa} test_kernels_moves ${isa})
endforeach()

# The script builds without sanitizers, so a sanitized build would only repeat it.
if(NOT ANAX_SANITIZE)
    anax_add_test(kernels/cross_neon sh ${CMAKE_CURRENT_SOURCE_DIR}/cross_neon.sh)
    set_tests_properties(kernels/cross_neon PROPERTIES LABELS long)
endif()
