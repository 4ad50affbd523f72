# `make deb`: one Debian package with the libraries, their headers, the command and the manual.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Anax project")
set(CPACK_PACKAGE_DESCRIPTION "Collectives on one host or many, operators of your own, and tools that
check and simulate them.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has ldconfig run
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfabric1, libpmix2") # loaded when a job needs them
include(CPack)
