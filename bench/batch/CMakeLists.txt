# What compare_batches.py holds batches against. It compiles put_mpi.c itself, once for each MPI; here that
# file is only put under the same warnings and analysis as the rest.

pkg_check_modules(batch_fabric QUIET IMPORTED_TARGET libfabric)
if(batch_fabric_FOUND)
    add_executable(write_fabric write_fabric.c rate.c)
    target_link_libraries(write_fabric PRIVATE anax::anax PkgConfig::batch_fabric)
endif()

pkg_check_modules(batch_mpi QUIET IMPORTED_TARGET ompi-c)
if(batch_mpi_FOUND)
    add_library(put_mpi OBJECT put_mpi.c)
    target_link_libraries(put_mpi PRIVATE PkgConfig::batch_mpi)
endif()
