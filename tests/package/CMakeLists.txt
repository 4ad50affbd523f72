add_library(package_test_faults MODULE faults.c)
target_link_libraries(package_test_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(package_test_faults PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# What these tests compile must carry the same sanitizer as the libraries.
list(JOIN ANAX_SANITIZER_FLAGS " " sanitizer_flags)
foreach(name quick_start archives loading)
    anax_add_python_test(test_${name}.py
        ANAX_TEST_CANN=${ANAX_CANN_BUILD_DIR}
        ANAX_TEST_FAULTS=$<TARGET_FILE:package_test_faults>
        ANAX_TEST_ARCHIVE=$<TARGET_EXISTS:PkgConfig::anax_archive>
        ANAX_TEST_FABRIC=$<TARGET_EXISTS:PkgConfig::anax_fabric>
        ANAX_TEST_JANSSON=$<TARGET_EXISTS:PkgConfig::anax_jansson>
        CC=${CMAKE_C_COMPILER}
        "CFLAGS=-g -Wall -Wextra -Werror ${sanitizer_flags}")
endforeach()
