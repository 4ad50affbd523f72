# libanax, compiled once for three uses:
#   anax_objects   internal names visible, for white-box tests
#   anax::anax     libanax.so
#   anax::static   libanax.a

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c src/*.S)
list(FILTER library_sources EXCLUDE REGEX "^src/cli/")

add_library(anax_dependencies INTERFACE)
target_link_libraries(anax_dependencies INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
anax_link_found(anax_dependencies INTERFACE ${ANAX_LIBRARY_DEPENDENCIES})

add_library(anax_objects OBJECT ${library_sources})
set_target_properties(anax_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(anax_objects PRIVATE -fvisibility=hidden -fno-semantic-interposition)
target_include_directories(anax_objects PUBLIC include src)
target_link_libraries(anax_objects PUBLIC anax_dependencies)

set(version_script ${PROJECT_SOURCE_DIR}/cmake/anax.map)
add_library(anax SHARED)
target_link_libraries(anax PRIVATE anax_objects)
# Calls within the library go straight to their target, not through the PLT.
target_link_options(anax PRIVATE
    LINKER:--version-script=${version_script} LINKER:-Bsymbolic-functions LINKER:-z,noexecstack)
set_target_properties(anax PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    LINK_DEPENDS ${version_script}
    INSTALL_RPATH_USE_LINK_PATH ON)

# An archive ignores visibility. Merging it into one object first lets internal names become local,
# so that they cannot clash with the program's.
set(merged_object ${PROJECT_BINARY_DIR}/anax.o)
add_custom_command(OUTPUT ${merged_object}
    COMMAND ${CMAKE_LINKER} -r -z noexecstack -o ${merged_object} $<TARGET_OBJECTS:anax_objects>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged_object}
    DEPENDS anax_objects $<TARGET_OBJECTS:anax_objects>
    COMMENT "Merging the objects of libanax.a"
    COMMAND_EXPAND_LISTS VERBATIM)
add_library(anax_static STATIC ${merged_object})
target_link_libraries(anax_static INTERFACE $<BUILD_INTERFACE:anax_dependencies>)
set_target_properties(anax_static PROPERTIES OUTPUT_NAME anax EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library anax anax_static)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

add_library(anax::anax ALIAS anax)
add_library(anax::static ALIAS anax_static)
