# These link the shared libraries, as programs do, so they have their own copy of the helpers.
add_library(hccl_test_support STATIC fixtures.c ../support/expect.c ../support/ranks.c)
target_include_directories(hccl_test_support PUBLIC ../support ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(hccl_test_support PUBLIC
    anax::hccl anax::anax PkgConfig::anax_cmocka Threads::Threads m)
target_compile_definitions(hccl_test_support PUBLIC
    HAVE_JSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>
    HAVE_FABRIC=$<TARGET_EXISTS:PkgConfig::anax_fabric>)

add_library(hccl_test_kernels MODULE kernels.c)
target_link_libraries(hccl_test_kernels PRIVATE anax::hccl)
set_target_properties(hccl_test_kernels PROPERTIES
    PREFIX "" OUTPUT_NAME kernels LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(name comms operators runtime data_plane remote_memory)
    add_executable(test_hccl_${name} test_${name}.c)
    target_link_libraries(test_hccl_${name} PRIVATE hccl_test_support)
    anax_add_test(hccl/${name} test_hccl_${name})
endforeach()
target_compile_definitions(test_hccl_runtime PRIVATE KERNELS="$<TARGET_FILE:hccl_test_kernels>")
add_dependencies(test_hccl_runtime hccl_test_kernels)

anax_add_python_test(test_installed.py
    ANAX_TEST_BUILD=${PROJECT_BINARY_DIR}
    ANAX_TEST_CMAKE=${CMAKE_COMMAND}
    ANAX_TEST_LIBDIR=${CMAKE_INSTALL_LIBDIR}
    ANAX_TEST_NM=${CMAKE_NM}
    CC=${CMAKE_C_COMPILER})

# What is installed is never built with a sanitizer.
if(ANAX_SANITIZE)
    set_tests_properties(hccl/installed PROPERTIES DISABLED ON)
endif()
