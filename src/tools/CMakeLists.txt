# libanax-tools: what is not needed to communicate. It calls libanax through the public API alone.
#   anax_tools_objects   internal names visible, for white-box tests
#   anax::tools          libanax-tools.so

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(anax_tools_dependencies INTERFACE)
target_include_directories(anax_tools_dependencies INTERFACE ../../include ..)
target_link_libraries(anax_tools_dependencies INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
anax_link_found(anax_tools_dependencies INTERFACE sodium jansson zlib yaml archive scotch)

# These parts of src/base keep no state, so both libraries can have a copy.
add_library(anax_tools_compiled OBJECT ${sources} ../base/error.c ../base/sized.c ../base/text.c)
set_target_properties(anax_tools_compiled PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_link_libraries(anax_tools_compiled PRIVATE anax_tools_dependencies)

add_library(anax_tools_objects STATIC
    $<FILTER:$<TARGET_OBJECTS:anax_tools_compiled>,EXCLUDE,/base/>)
set_target_properties(anax_tools_objects PROPERTIES
    LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(anax_tools_objects INTERFACE anax_tools_dependencies anax_objects)

add_library(anax_tools SHARED $<TARGET_OBJECTS:anax_tools_compiled>)
target_link_libraries(anax_tools PUBLIC anax::anax PRIVATE anax_tools_dependencies)
target_link_options(anax_tools PRIVATE LINKER:-z,defs)
anax_export_listed(anax_tools tools)
set_target_properties(anax_tools PROPERTIES
    OUTPUT_NAME anax-tools
    EXPORT_NAME tools
    C_VISIBILITY_PRESET hidden
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON)
add_library(anax::tools ALIAS anax_tools)

install(TARGETS anax_tools EXPORT anax)
add_dependencies(anax_installables anax_tools)
