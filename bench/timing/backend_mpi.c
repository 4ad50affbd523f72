/* The timing program's back end for MPI, whose default error handler ends the job. */
#include "backend.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank;

void backend_fail(const char *reason)
{
    fprintf(stderr, "timing: rank %d: %s\n", rank, reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

struct job backend_start(void)
{
    int ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return (struct job){.rank = rank, .ranks = ranks};
}

void backend_stop(void)
{
    MPI_Finalize();
}

void *backend_alloc_shared(size_t bytes)
{
    void *memory = NULL;
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &memory);
    return memory;
}

void backend_free_shared(void *memory)
{
    MPI_Free_mem(memory);
}

static void pingpong(const struct call *call, int count)
{
    if (rank == 0) {
        MPI_Send(call->input, count, MPI_FLOAT, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(call->output, count, MPI_FLOAT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        MPI_Recv(call->output, count, MPI_FLOAT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(call->input, count, MPI_FLOAT, 0, 0, MPI_COMM_WORLD);
    }
}

void backend_run(const struct call *call)
{
    const int count = (int)call->count; /* options.c keeps sizes small enough */
    const int block = (int)call->block;
    void *input = call->input;
    void *output = call->output;

    if (call->element != F32)
        backend_fail("MPI has no bf16");
    switch (call->collective) {
    case ALLREDUCE:
        MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        break;
    case ALLGATHER:
        MPI_Allgather(input, block, MPI_FLOAT, output, block, MPI_FLOAT, MPI_COMM_WORLD);
        break;
    case REDUCE_SCATTER:
        MPI_Reduce_scatter_block(input, output, block, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
        break;
    case ALLTOALL:
        MPI_Alltoall(input, block, MPI_FLOAT, output, block, MPI_FLOAT, MPI_COMM_WORLD);
        break;
    case BROADCAST:
        MPI_Bcast(rank == 0 ? input : output, count, MPI_FLOAT, 0, MPI_COMM_WORLD);
        break;
    case PINGPONG:
        pingpong(call, count);
        break;
    case BARRIER:
        MPI_Barrier(MPI_COMM_WORLD);
        break;
    }
}

double backend_max(double value)
{
    double largest = 0;
    MPI_Allreduce(&value, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return largest;
}
