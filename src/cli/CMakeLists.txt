# The anax command. It sees only the public headers and links the shared library, as any user does.

file(GLOB commands CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM parts ${commands})

add_library(anax_cli_parts STATIC ${parts})
target_include_directories(anax_cli_parts PUBLIC .)
target_link_libraries(anax_cli_parts PUBLIC anax::anax anax::tools Threads::Threads m)
anax_link_found(anax_cli_parts PUBLIC hwloc jansson)

add_executable(anax_cli ${commands})
add_executable(anax::command ALIAS anax_cli)
target_link_libraries(anax_cli PRIVATE anax_cli_parts)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(anax_cli PROPERTIES
    OUTPUT_NAME anax
    EXPORT_NAME command
    INSTALL_RPATH $ORIGIN/${bin_to_lib}
    INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS anax_cli EXPORT anax)
add_dependencies(anax_installables anax_cli)
