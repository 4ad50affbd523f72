foreach(source test_batch.c test_rounds.c test_queues.c test_misuse.c)
    anax_add_c_test(${source} scene.c)
endforeach()
