# libanax-mpi-FAMILY.so, for each binary interface of MPI that is found: openmpi and mpich.
# libanax-mpi.so is a link to the first. -DMPI_C_COMPILER=PATH picks one MPI by its compiler.

option(ANAX_WITH_MPI "Build the library for MPI programs if an MPI is found" ON)
if(NOT ANAX_WITH_MPI)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
set(families "")

function(anax_add_mpi_layer family mpi)
    add_library(anax_mpi_${family}_peer INTERFACE)
    target_link_libraries(anax_mpi_${family}_peer INTERFACE ${mpi})
    add_library(anax_mpi_${family} SHARED ${sources})
    target_link_libraries(anax_mpi_${family} PRIVATE
        anax::anax Threads::Threads ${CMAKE_DL_LIBS} ${mpi})
    target_link_options(anax_mpi_${family} PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    target_compile_options(anax_mpi_${family} PRIVATE -fno-semantic-interposition)
    set_target_properties(anax_mpi_${family} PROPERTIES
        OUTPUT_NAME anax-mpi-${family} INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON
        LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:anax>) # where anax run --mpi looks
    install(TARGETS anax_mpi_${family})
    add_dependencies(anax_installables anax_mpi_${family})
    set(families ${families} ${family} PARENT_SCOPE)
endfunction()

if(NOT DEFINED MPI_C_COMPILER OR ANAX_MPI_BY_PKGCONFIG)
    pkg_check_modules(anax_openmpi QUIET IMPORTED_TARGET GLOBAL ompi-c)
    pkg_check_modules(anax_mpich QUIET IMPORTED_TARGET GLOBAL mpich)
    foreach(family openmpi mpich)
        if(anax_${family}_FOUND)
            anax_add_mpi_layer(${family} PkgConfig::anax_${family})
            set(ANAX_MPI_BY_PKGCONFIG ON CACHE INTERNAL "")
        endif()
    endforeach()
endif()

if(NOT families)
    find_package(MPI QUIET COMPONENTS C)
    if(NOT MPI_C_FOUND)
        message(NOTICE "anax: no MPI was found, so libanax-mpi.so is not built. Install one "
            "(Debian: libopenmpi-dev or libmpich-dev) or set MPI_C_COMPILER.")
        return()
    endif()
    include(CheckSymbolExists)
    set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
    check_symbol_exists(OPEN_MPI mpi.h ANAX_MPI_IS_OPENMPI)
    if(ANAX_MPI_IS_OPENMPI)
        anax_add_mpi_layer(openmpi MPI::MPI_C)
    else()
        anax_add_mpi_layer(mpich MPI::MPI_C)
    endif()
endif()

list(GET families 0 first)
set(link $<TARGET_FILE_DIR:anax_mpi_${first}>/libanax-mpi.so)
add_custom_command(TARGET anax_mpi_${first} POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink libanax-mpi-${first}.so ${link} VERBATIM)
install(FILES ${link} TYPE LIB)
