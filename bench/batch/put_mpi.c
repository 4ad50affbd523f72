/* One MPI_Put for each item, and a flush; see rate.h. */
#include "rate.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static MPI_Win window;

static void put_and_flush(const struct workload *workload)
{
    const int bytes = (int)workload->bytes;
    for (size_t i = 0; i < ITEMS; i++)
        MPI_Put(workload->source + i * workload->bytes, bytes, MPI_BYTE, 1,
                (MPI_Aint)workload->places[i], bytes, MPI_BYTE, window);
    MPI_Win_flush(1, window);
}

int main(int argc, char **argv)
{
    struct workload workload;
    unsigned char *memory;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    workload_create(argc, argv, &workload);
    MPI_Win_allocate((MPI_Aint)workload.window_bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
                     &window);
    memset(memory, 0, workload.window_bytes);
    MPI_Win_lock_all(0, window);
    MPI_Barrier(MPI_COMM_WORLD);

    double rate = rank == 0 ? workload_time(&workload, put_and_flush) : 0;
    MPI_Bcast(&rate, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Win_sync(window);
    if (rank == 1)
        workload_report(&workload, memory, rate);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    free(workload.source);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
