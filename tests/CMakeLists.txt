# Every FOLDER/test_NAME.c is a cmocka program and the test FOLDER/NAME. A folder with its own
# CMakeLists.txt declares its tests itself. Exit status 77 means "skipped".

find_package(Python3 3.9 COMPONENTS Interpreter)

set(ANAX_TESTS_DIR ${CMAKE_CURRENT_SOURCE_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(ANAX_SANITIZE)
    set(ANAX_TEST_SECONDS 600)
else()
    set(ANAX_TEST_SECONDS 240)
endif()

add_library(anax_test_support INTERFACE)
target_include_directories(anax_test_support INTERFACE . support)
target_link_libraries(anax_test_support INTERFACE PkgConfig::anax_cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
if(support_sources)
    add_library(anax_test_helpers STATIC ${support_sources})
    target_include_directories(anax_test_helpers PRIVATE . support)
    target_link_libraries(anax_test_helpers PRIVATE anax_objects PkgConfig::anax_cmocka)
    target_link_libraries(anax_test_support INTERFACE anax_test_helpers)
endif()

# Runs a command as a test. ANAX_TEST_BIN tells it where the anax command and the examples are.
function(anax_add_test name)
    add_test(NAME ${name} COMMAND ${ARGN})
    set(environment
        ANAX_TEST_BIN=${PROJECT_BINARY_DIR}/bin
        ANAX_TEST_SANITIZE=${ANAX_SANITIZE}
        PYTHONDONTWRITEBYTECODE=1
        LSAN_OPTIONS=suppressions=${ANAX_TESTS_DIR}/support/leaks.txt:print_suppressions=0
        UBSAN_OPTIONS=print_stacktrace=1)
    set_tests_properties(${name} PROPERTIES
        TIMEOUT ${ANAX_TEST_SECONDS} SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}")
endfunction()

function(anax_test_name source result)
    get_filename_component(source ${source} ABSOLUTE)
    file(RELATIVE_PATH path ${ANAX_TESTS_DIR} ${source})
    string(REGEX REPLACE "test_([^/]*)\\.[a-z]+$" "\\1" name ${path})
    set(${result} ${name} PARENT_SCOPE)
endfunction()

# Builds the target test_FOLDER_NAME from `source` and any further sources, and makes it a test.
function(anax_add_c_test source)
    anax_test_name(${source} name)
    string(MAKE_C_IDENTIFIER test_${name} target)
    add_executable(${target} ${source} ${ARGN})
    target_link_libraries(${target} PRIVATE anax_tools_objects anax_objects anax_test_support)
    anax_add_test(${name} ${target})
endfunction()

# Makes a Python script a test, with further NAME=VALUE pairs in its environment.
function(anax_add_python_test source)
    anax_test_name(${source} name)
    if(Python3_FOUND)
        anax_add_test(${name} ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
        set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${ARGN})
    else()
        anax_add_test(${name} sh -c "echo 'Python 3.9 or later was not found' && exit 77")
    endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${ANAX_TESTS_DIR} test_*.c)
file(GLOB folder_lists CONFIGURE_DEPENDS RELATIVE ${ANAX_TESTS_DIR} */CMakeLists.txt)
# Folders in which a sanitizer has nothing to find: they test no C, or no threads.
set(pointless_under_address bench)
set(pointless_under_thread bench check cli install kernels package place pmi sim topo)
foreach(folder_list IN LISTS folder_lists)
    get_filename_component(folder ${folder_list} DIRECTORY)
    if(NOT folder IN_LIST pointless_under_${ANAX_SANITIZE})
        add_subdirectory(${folder})
    endif()
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
endforeach()
foreach(source IN LISTS sources)
    anax_add_c_test(${source})
endforeach()
