file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script IN LISTS scripts)
    anax_add_python_test(${script} PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
endforeach()
