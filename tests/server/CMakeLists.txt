foreach(name batch rounds queues misuse checked)
    anax_add_c_test(test_${name}.c scene.c)
endforeach()

if(ANAX_BUILD_EXAMPLES)
    anax_add_python_test(test_examples.py ANAX_TEST_FABRIC=$<TARGET_EXISTS:PkgConfig::anax_fabric>)
endif()
