# python/package needs only NumPy. python/torch_* are skipped unless ANAX_TEST_TORCH names an
# interpreter that has PyTorch, and python/wheel unless ANAX_TEST_WHEEL names a wheel.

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
if(NOT Python3_FOUND)
    set(obstacle "Python was not found")
endif()

# Any further arguments select among the script's tests.
function(add_script name script)
    if(obstacle)
        anax_add_test(python/${name} sh -c "echo 'skipped: ${obstacle}' && exit 77")
    else()
        anax_add_test(python/${name}
            ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
        set_property(TEST python/${name} APPEND PROPERTY ENVIRONMENT ${environment})
    endif()
endfunction()

add_script(package test_package.py)
add_script(torch_2_ranks test_torch.py TwoRanks)
add_script(torch_3_ranks test_torch.py ThreeRanks)
add_script(torch_hosts test_torch.py TwoHosts)
add_script(wheel test_wheel.py)
set_tests_properties(python/torch_2_ranks python/torch_3_ranks python/torch_hosts python/wheel
    PROPERTIES LABELS python TIMEOUT 1800)
