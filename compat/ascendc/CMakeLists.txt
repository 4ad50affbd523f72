# The kernel side of HCCL: C++ headers, and the C library that does their work. Building it needs no
# C++ compiler. It lies beside libhccl.so, in the build tree too.
#   anax::ascendc   libanax-ascendc.so

set(cann lib/anax/cann)
set(cann_build ${PROJECT_BINARY_DIR}/${cann})

file(GLOB sources CONFIGURE_DEPENDS runtime/*.c)
# These keep no state, so this library can have a copy.
set(base ${PROJECT_SOURCE_DIR}/src/base)
set(common ../hccl/common)
add_library(anax_ascendc SHARED ${sources} ${base}/error.c ${base}/sized.c ${base}/text.c
    ${common}/elements.c ${common}/result.c ${common}/variables.c)
add_library(anax::ascendc ALIAS anax_ascendc)
target_include_directories(anax_ascendc
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE . ../hccl ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(anax_ascendc PUBLIC anax::hccl PRIVATE anax::anax Threads::Threads)
target_link_options(anax_ascendc PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
anax_export_listed(anax_ascendc ascendc)
file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_PREFIX}/${cann}/lib64 ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(anax_ascendc PROPERTIES
    OUTPUT_NAME anax-ascendc
    EXPORT_NAME ascendc
    LIBRARY_OUTPUT_DIRECTORY ${cann_build}/lib64
    INSTALL_RPATH "$ORIGIN;$ORIGIN/${to_lib}")
install(TARGETS anax_ascendc EXPORT anax LIBRARY DESTINATION ${cann}/lib64)
add_dependencies(anax_installables anax_ascendc)

install(DIRECTORY include/ DESTINATION ${cann}/include)
file(MAKE_DIRECTORY ${cann_build}/include)
file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} include/*)
foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${cann_build}/${entry} SYMBOLIC)
endforeach()
