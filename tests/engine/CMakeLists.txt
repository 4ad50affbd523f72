add_library(anax_engine_fixtures STATIC fixtures.c census.c)
target_include_directories(anax_engine_fixtures
    PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(anax_engine_fixtures PRIVATE anax_test_support)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source IN LISTS sources)
    anax_add_c_test(${source})
    string(REGEX REPLACE "test_(.*)\\.c" "test_engine_\\1" target ${source})
    target_link_libraries(${target} PRIVATE anax_engine_fixtures)
endforeach()

# This one needs no cmocka, so that it can be cross-compiled too.
add_executable(test_engine_fibers fibers.c)
target_link_libraries(test_engine_fibers PRIVATE anax_objects)
anax_add_test(engine/fibers test_engine_fibers)

# The script builds without sanitizers, so a sanitized build would only repeat it.
if(NOT ANAX_SANITIZE)
    anax_add_test(engine/cross_fibers sh ${CMAKE_CURRENT_SOURCE_DIR}/cross_fibers.sh)
endif()
