# Each folder is one program, named after it, that sees only the public library.

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} DIRECTORY)
    if(NOT TARGET example_${name})
        add_executable(example_${name})
        set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
        target_link_libraries(example_${name} PRIVATE anax::anax Threads::Threads m)
    endif()
    target_sources(example_${name} PRIVATE ${source})
endforeach()
