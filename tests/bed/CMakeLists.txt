add_library(anax_bed STATIC bed.c)
target_include_directories(anax_bed PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(anax_bed PRIVATE
    BED_PYTHON="${Python3_EXECUTABLE}" BED_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/bed.py")
target_link_libraries(anax_bed PRIVATE anax_test_support)

if(NOT ANAX_SANITIZE)
    anax_add_python_test(test_bed.py)
endif()
