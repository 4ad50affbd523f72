# Installs the libraries, the headers and the files by which other builds find them. None of those
# names the prefix, so the installed tree can be moved.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/anax)

install(TARGETS anax anax_static EXPORT anax)
install(DIRECTORY include/anax TYPE INCLUDE)
install(FILES docs/anax.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs/ TYPE DOC PATTERN anax.1 EXCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT anax NAMESPACE anax:: FILE anax-targets.cmake DESTINATION ${package_dir})

# What a user of libanax.a must link as well.
set(ANAX_STATIC_LIBRARIES "")
set(ANAX_STATIC_LIBRARY_DIRS "")
set(static_flags "")
foreach(name IN LISTS ANAX_LIBRARY_DEPENDENCIES)
    if(TARGET PkgConfig::anax_${name})
        list(APPEND ANAX_STATIC_LIBRARIES ${anax_${name}_LIBRARIES})
        list(APPEND ANAX_STATIC_LIBRARY_DIRS ${anax_${name}_LIBRARY_DIRS})
        list(APPEND static_flags ${anax_${name}_LDFLAGS})
    endif()
endforeach()
list(JOIN static_flags " " ANAX_PC_STATIC_FLAGS)

file(RELATIVE_PATH ANAX_PC_PREFIX ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" ANAX_PC_PREFIX ${ANAX_PC_PREFIX})
file(RELATIVE_PATH ANAX_PC_LIBDIR ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH ANAX_PC_INCLUDEDIR ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(ANAX_PKGCONFIG_RPATH)
    set(ANAX_PC_RPATH [[ -Wl,-rpath,${libdir}]])
endif()

configure_file(cmake/anax.pc.in anax.pc @ONLY)
configure_file(cmake/anax-config.cmake.in anax-config.cmake @ONLY)
write_basic_package_version_file(anax-config-version.cmake COMPATIBILITY SameMajorVersion)

install(FILES ${PROJECT_BINARY_DIR}/anax.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/anax-config.cmake ${PROJECT_BINARY_DIR}/anax-config-version.cmake
    DESTINATION ${package_dir})

# Builds all that is installed, and no more.
add_custom_target(anax_installables)
add_dependencies(anax_installables anax anax_static)
