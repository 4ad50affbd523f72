# timing_anax is for use by hand. compare.py compiles its own copy, and one for each MPI, so that
# all of them get the same flags.

add_executable(timing_anax
    timing/backend_anax.c timing/board.c timing/main.c timing/measure.c timing/options.c
    timing/pattern.c timing/print.c)
target_link_libraries(timing_anax PRIVATE anax::anax)

# Compiled here only to put it under the same warnings and analysis as the rest.
pkg_check_modules(bench_mpi QUIET IMPORTED_TARGET ompi-c)
if(bench_mpi_FOUND)
    add_library(timing_backend_mpi OBJECT timing/backend_mpi.c)
    target_link_libraries(timing_backend_mpi PRIVATE PkgConfig::bench_mpi)
endif()

# Benchmarks of one part each.
file(GLOB folder_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder_list IN LISTS folder_lists)
    get_filename_component(folder ${folder_list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
