# libanax-pmi and the meshcoords command. pmi.h has a folder of its own, lest it hide a real PMI's.

add_library(anax_pmi SHARED pmi.c)
target_link_libraries(anax_pmi PUBLIC anax::anax PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(anax_pmi INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/anax-pmi>)
anax_export_listed(anax_pmi pmi)
set_target_properties(anax_pmi PROPERTIES
    OUTPUT_NAME anax-pmi
    EXPORT_NAME pmi
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}
    INSTALL_RPATH $ORIGIN)
add_library(anax::pmi ALIAS anax_pmi)

configure_file(anax-pmi.pc.in anax-pmi.pc @ONLY)
configure_file(meshcoords.sh ${PROJECT_BINARY_DIR}/bin/meshcoords COPYONLY)

install(TARGETS anax_pmi EXPORT anax)
install(FILES pmi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/anax-pmi)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/anax-pmi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(PROGRAMS meshcoords.sh TYPE BIN RENAME meshcoords)
add_dependencies(anax_installables anax_pmi)
