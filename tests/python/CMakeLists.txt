# python/package needs only NumPy. The tests with the label `python` take minutes, and are skipped
# unless the environment variable ANAX_TEST_TORCH names an interpreter that has PyTorch.

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(NOT TARGET anax_python)
    set(obstacle "the Python package was not built")
elseif(ANAX_SANITIZE STREQUAL "address" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
        OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND environment ANAX_TEST_PRELOAD=${runtime})
elseif(ANAX_SANITIZE)
    set(obstacle "Python cannot load a module with this sanitizer")
endif()

foreach(name package torch wheel)
    if(obstacle)
        anax_add_test(python/${name} sh -c "echo 'skipped: ${obstacle}' && exit 77")
    else()
        anax_add_python_test(test_${name}.py ${environment})
    endif()
endforeach()
set_tests_properties(python/torch python/wheel PROPERTIES LABELS python TIMEOUT 1800)
