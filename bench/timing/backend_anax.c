/* The timing program's back end for Anax. */
#include "backend.h"

#include <anax/anax.h>
#include <stdio.h>
#include <stdlib.h>

static anax_comm *comm;
static int rank;

void backend_fail(const char *reason)
{
    fprintf(stderr, "timing: rank %d: %s\n", rank, reason);
    if (comm)
        anax_comm_abort(comm, reason);
    exit(EXIT_FAILURE);
}

static void check(anax_status status)
{
    if (status != ANAX_OK)
        backend_fail(anax_last_error());
}

struct job backend_start(void)
{
    check(anax_comm_from_env(NULL, &comm));
    rank = anax_comm_rank(comm);
    return (struct job){.rank = rank, .ranks = anax_comm_size(comm)};
}

void backend_stop(void)
{
    anax_comm *finished = comm;
    comm = NULL;
    check(anax_comm_destroy(finished));
}

void *backend_alloc_shared(size_t bytes)
{
    void *memory = NULL;
    check(anax_mem_alloc(bytes, &memory));
    return memory;
}

void backend_free_shared(void *memory)
{
    check(anax_mem_free(memory));
}

static void pingpong(const struct call *call, anax_dtype type)
{
    if (rank == 0) {
        check(anax_send(comm, call->input, call->count, type, 1, NULL));
        check(anax_recv(comm, call->output, call->count, type, 1, NULL));
    } else if (rank == 1) {
        check(anax_recv(comm, call->output, call->count, type, 0, NULL));
        check(anax_send(comm, call->input, call->count, type, 0, NULL));
    }
}

void backend_run(const struct call *call)
{
    const anax_dtype type = call->element == BF16 ? ANAX_BF16 : ANAX_F32;
    void *input = call->input;
    void *output = call->output;

    switch (call->collective) {
    case ALLREDUCE:
        check(anax_allreduce(comm, input, output, call->count, type, ANAX_SUM, NULL));
        break;
    case ALLGATHER:
        check(anax_allgather(comm, input, output, call->block, type, NULL));
        break;
    case REDUCE_SCATTER:
        check(anax_reduce_scatter(comm, input, output, call->block, type, ANAX_SUM, NULL));
        break;
    case ALLTOALL:
        check(anax_alltoall(comm, input, output, call->block, type, NULL));
        break;
    case BROADCAST:
        check(anax_broadcast(comm, rank == 0 ? input : output, call->count, type, 0, NULL));
        break;
    case PINGPONG:
        pingpong(call, type);
        break;
    case BARRIER:
        check(anax_barrier(comm, NULL));
        break;
    }
}

double backend_max(double value)
{
    double largest = 0;
    check(anax_allreduce(comm, &value, &largest, 1, ANAX_F64, ANAX_MAX, NULL));
    return largest;
}
