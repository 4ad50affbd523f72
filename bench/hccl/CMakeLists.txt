add_executable(bench_hccl overhead.c ../paired/paired.c)
target_link_libraries(bench_hccl PRIVATE anax::hccl anax::anax)
