if(TARGET anax_mpi_openmpi)
    add_executable(bench_preload overhead.c ../paired/paired.c)
    target_link_libraries(bench_preload PRIVATE anax::anax anax_mpi_openmpi_peer)
endif()
