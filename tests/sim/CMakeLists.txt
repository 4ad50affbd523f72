anax_add_c_test(test_agenda.c)
anax_add_c_test(test_network.c cases.c)
anax_add_c_test(test_tasks.c cases.c)

# SimGrid's interface is C++. Without it or a compiler for it, the comparison reports a skip.
find_package(PkgConfig REQUIRED)
pkg_check_modules(simgrid QUIET IMPORTED_TARGET simgrid)
include(CheckLanguage)
check_language(CXX)
set(reference "")
if(simgrid_FOUND AND CMAKE_CXX_COMPILER AND NOT CMAKE_CROSSCOMPILING AND NOT ANAX_SANITIZE)
    set(reference ${CMAKE_CURRENT_BINARY_DIR}/simgrid_flows)
    add_custom_command(OUTPUT ${reference}
        COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 ${simgrid_CFLAGS}
                ${CMAKE_CURRENT_SOURCE_DIR}/simgrid_flows.cpp -o ${reference} ${simgrid_LDFLAGS}
        DEPENDS simgrid_flows.cpp)
    add_custom_target(simgrid_reference DEPENDS ${reference})
endif()
anax_add_c_test(test_solver.c)
target_compile_definitions(test_sim_solver PRIVATE SIMGRID_FLOWS="${reference}")
if(reference)
    add_dependencies(test_sim_solver simgrid_reference)
endif()

foreach(name command real_data)
    anax_add_python_test(test_${name}.py
        PYTHONPATH=${ANAX_TESTS_DIR}/cli
        ANAX_TEST_FLAWED=$<TARGET_FILE:check_flawed>
        ANAX_TEST_HWLOC=$<TARGET_EXISTS:PkgConfig::anax_hwloc>
        ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>)
endforeach()
