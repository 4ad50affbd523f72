# libanax, compiled once for three uses:
#   anax_objects   internal names visible, for white-box tests
#   anax::anax     libanax.so
#   anax::static   libanax.a

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c src/*.S)
list(FILTER library_sources EXCLUDE REGEX "^src/(cli|tools)/")

add_library(anax_dependencies INTERFACE)
target_link_libraries(anax_dependencies INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
anax_link_found(anax_dependencies INTERFACE ${ANAX_LIBRARY_DEPENDENCIES})
anax_use_headers(anax_dependencies ${ANAX_LOADED_DEPENDENCIES})

add_library(anax_compiled OBJECT ${library_sources})
set_target_properties(anax_compiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(anax_compiled PRIVATE -fvisibility=hidden -fno-semantic-interposition)
target_include_directories(anax_compiled PRIVATE include src)
target_link_libraries(anax_compiled PRIVATE anax_dependencies)

# All three uses share one merged object. With GCC the merge also optimises across files, which lets
# the shortest collectives inline the public tasks that they are written on. The kernels stay out of
# that: they are reached through tables, and are slow to compile.
option(ANAX_LTO "Optimise across files, where the compiler is GCC" ON)
set(merge ${CMAKE_LINKER} -r -z noexecstack)
if(ANAX_LTO AND CMAKE_C_COMPILER_ID STREQUAL "GNU" AND NOT ANAX_SANITIZE)
    set(optimised_sources ${library_sources})
    list(FILTER optimised_sources INCLUDE REGEX "^src/(base|transport|engine|coll)/.*\\.c$")
    set_source_files_properties(${optimised_sources} PROPERTIES COMPILE_OPTIONS -flto)
    set(merge ${CMAKE_C_COMPILER} -r -nostdlib -g -fPIC -flto=auto -flinker-output=nolto-rel
        -Wl,-z,noexecstack)
endif()
set(merged_object ${PROJECT_BINARY_DIR}/anax_merged.o)
add_custom_command(OUTPUT ${merged_object}
    COMMAND ${merge} -o ${merged_object} $<TARGET_OBJECTS:anax_compiled>
    DEPENDS anax_compiled $<TARGET_OBJECTS:anax_compiled>
    COMMENT "Merging the library's objects"
    COMMAND_EXPAND_LISTS VERBATIM)

add_library(anax_objects STATIC ${merged_object})
set_target_properties(anax_objects PROPERTIES
    LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(anax_objects INTERFACE include src)
target_link_libraries(anax_objects INTERFACE anax_dependencies)

add_library(anax SHARED ${merged_object})
add_dependencies(anax anax_objects)
target_link_libraries(anax PRIVATE anax_dependencies)
# Calls within the library go straight to their target, not through the PLT. It is never
# unloaded, since one of its threads may still be ending.
target_link_options(anax PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,noexecstack LINKER:-z,nodelete)
anax_export_listed(anax anax)
set_target_properties(anax PROPERTIES
    LINKER_LANGUAGE C
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    INSTALL_RPATH_USE_LINK_PATH ON)

# An archive ignores visibility, so internal names are made local, lest they clash with a program's.
set(sealed_object ${PROJECT_BINARY_DIR}/anax.o)
add_custom_command(OUTPUT ${sealed_object}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged_object} ${sealed_object}
    DEPENDS anax_objects ${merged_object}
    COMMENT "Hiding the internal names of libanax.a"
    VERBATIM)
add_library(anax_static STATIC ${sealed_object})
target_link_libraries(anax_static INTERFACE $<BUILD_INTERFACE:anax_dependencies>)
set_target_properties(anax_static PROPERTIES OUTPUT_NAME anax EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library anax anax_static)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

add_library(anax::anax ALIAS anax)
add_library(anax::static ALIAS anax_static)
