# Sets ANAX_VERSION from the public header, the one place where it is written.
set(version_header ${CMAKE_CURRENT_LIST_DIR}/../include/anax/info.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${version_header})

file(STRINGS ${version_header} version_parts REGEX "^#define ANAX_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version_parts REPLACE "^.* " "")
list(JOIN version_parts "." ANAX_VERSION)
