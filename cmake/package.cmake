# `make deb`: one Debian package with the libraries, their headers, the command and the manual.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Anax project")
set(CPACK_PACKAGE_DESCRIPTION "Collectives on one host or many, operators of your own, and tools that
check and simulate them.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfabric1, libpmix2") # loaded when a job needs them
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openmpi-bin | mpich")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package_contents.cmake)

# Whoever preloads libanax-mpi has that MPI already, and nobody else should have to install two.
# CPack has no setting for such exclusions, but keeps a command that it is given.
set(control ${PROJECT_BINARY_DIR}/deb)
set(CPACK_PROJECT_CONFIG_FILE ${control}/options.cmake)
file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "set(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps
    -xlibopenmpi3 -xlibopenmpi3t64 -xlibopenmpi40 -xlibmpich12)\n")

# CPack would write this too, with a warning for each library that is only ever preloaded.
file(WRITE ${control}/shlibs "")
foreach(library libanax libanax-pmi libanax-tools)
    file(APPEND ${control}/shlibs "${library} ${PROJECT_VERSION_MAJOR} anax (>= ${PROJECT_VERSION})\n")
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs)

set(CPACK_ANAX_STRIP ${CMAKE_STRIP})
include(CPack)
