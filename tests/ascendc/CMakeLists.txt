# The only C++ of the build, so a machine without that compiler skips these tests.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
    anax_add_test(ascendc/kernels sh -c "echo 'there is no C++ compiler' && exit 77")
    return()
endif()
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wpedantic -Wshadow)

file(GLOB example CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/batch_write/*/*.cpp)
add_executable(example_batch_write ${example})
target_include_directories(example_batch_write PRIVATE ${PROJECT_SOURCE_DIR}/examples/batch_write/inc)
target_link_libraries(example_batch_write PRIVATE anax::ascendc)
set_target_properties(example_batch_write PROPERTIES
    OUTPUT_NAME batch_write RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_executable(ascendc_cases main.cpp interface.cpp results.cpp rules.cpp)
target_link_libraries(ascendc_cases PRIVATE anax::ascendc anax::anax)

anax_add_python_test(test_kernels.py
    ANAX_TEST_CASES=$<TARGET_FILE:ascendc_cases>
    ANAX_TEST_EXAMPLE=$<TARGET_FILE:example_batch_write>
    ANAX_TEST_FABRIC=$<TARGET_EXISTS:PkgConfig::anax_fabric>)
