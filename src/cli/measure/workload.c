#include "measure/workload.h"

#include "common/report.h"

#include <anax/anax.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t workload_bytes(const struct workload_spec *spec, int ranks)
{
    const struct operation *operation = operation_get(spec->operation);
    size_t unit = anax_dtype_size(spec->type) * (operation->in_blocks ? (size_t)ranks : 1);

    if (operation->send == EXTENT_NONE || spec->bytes == 0)
        return 0;
    return spec->bytes < unit ? unit : spec->bytes - spec->bytes % unit;
}

static bool runs_in_place(const struct workload_spec *spec)
{
    if (spec->operation == ANAX_BARRIER || spec->operation == OPERATION_PINGPONG)
        return false;
    return spec->in_place || spec->operation == ANAX_BROADCAST;
}

/* In place, a block lies where it belongs in the vector. */
static char *locate(const struct workload *workload, enum extent extent, char *buffer)
{
    if (!workload->spec.in_place || extent != EXTENT_BLOCK || workload->count == 0)
        return buffer;
    return buffer + (size_t)workload->rank * workload->count * anax_dtype_size(workload->spec.type);
}

static void lay_out(struct workload *workload, const struct buffers *buffers)
{
    const struct workload_spec *spec = &workload->spec;
    const struct operation *operation = operation_get(spec->operation);
    size_t vector = spec->bytes / anax_dtype_size(spec->type);
    bool is_root = workload->rank == spec->root;

    workload->count = operation->in_blocks ? vector / (size_t)workload->ranks : vector;
    if (spec->operation == OPERATION_PINGPONG && workload->rank > 1)
        return;
    if (operation->root != ROOT_SENDS || is_root) {
        workload->send = locate(workload, operation->send, buffers->send);
        workload->send_count = operation->send == EXTENT_BLOCK ? workload->count : vector;
    }
    if (operation->root != ROOT_RECEIVES || is_root) {
        workload->recv =
            locate(workload, operation->recv, spec->in_place ? buffers->send : buffers->recv);
        workload->recv_count = operation->recv == EXTENT_BLOCK ? workload->count : vector;
    }
}

struct workload *workload_create(anax_comm *comm, const struct workload_spec *spec,
                                 const struct buffers *buffers)
{
    struct workload *workload = allocate(1, sizeof *workload);
    int ranks = anax_comm_size(comm);

    workload->comm = comm;
    workload->rank = anax_comm_rank(comm);
    workload->ranks = ranks;
    workload->spec = *spec;
    workload->spec.bytes = workload_bytes(spec, ranks);
    workload->spec.in_place = runs_in_place(spec);
    lay_out(workload, buffers);

    workload->counts = allocate((size_t)ranks, sizeof *workload->counts);
    for (int rank = 0; rank < ranks; rank++)
        workload->counts[rank] = workload->count;

    workload->pattern = (struct pattern){.type = spec->type,
                                         .op = spec->op,
                                         .reduced = operation_get(spec->operation)->reduces,
                                         .ranks = ranks};
    workload_renew(workload);
    return workload;
}

void workload_destroy(struct workload *workload)
{
    free(workload->counts);
    free(workload);
}

void workload_renew(struct workload *workload)
{
    workload->pattern.seed++;
    pattern_input(&workload->pattern, workload->rank, 0, &workload->input);
    if (workload->recv_count > 0)
        memset(workload->recv, 0xa5, workload->recv_count * anax_dtype_size(workload->spec.type));
}

void workload_write_input(const struct workload *workload)
{
    period_fill(&workload->input, workload->send, workload->send_count);
}

static anax_status ping_pong(const struct workload *work)
{
    anax_dtype type = work->spec.type;
    anax_status status = ANAX_OK;

    if (work->rank == 0)
        status = anax_send(work->comm, work->send, work->count, type, 1, NULL);
    if (work->rank <= 1 && status == ANAX_OK)
        status = anax_recv(work->comm, work->recv, work->count, type, 1 - work->rank, NULL);
    if (work->rank == 1 && status == ANAX_OK)
        status = anax_send(work->comm, work->send, work->count, type, 0, NULL);
    return status;
}

anax_status workload_call(const struct workload *workload)
{
    anax_comm *comm = workload->comm;
    const void *send = workload->send;
    void *recv = workload->recv;
    size_t count = workload->count;
    const size_t *counts = workload->counts;
    anax_dtype type = workload->spec.type;
    anax_op op = workload->spec.op;
    int root = workload->spec.root;

    switch (workload->spec.operation) {
    case ANAX_ALLREDUCE:
        return anax_allreduce(comm, send, recv, count, type, op, NULL);
    case ANAX_REDUCE:
        return anax_reduce(comm, send, recv, count, type, op, root, NULL);
    case ANAX_BROADCAST:
        return anax_broadcast(comm, recv, count, type, root, NULL);
    case ANAX_ALLGATHER:
        return anax_allgather(comm, send, recv, count, type, NULL);
    case ANAX_ALLGATHERV:
        return anax_allgatherv(comm, send, recv, counts, NULL, type, NULL);
    case ANAX_REDUCE_SCATTER:
        return anax_reduce_scatter(comm, send, recv, count, type, op, NULL);
    case ANAX_REDUCE_SCATTERV:
        return anax_reduce_scatterv(comm, send, recv, counts, NULL, type, op, NULL);
    case ANAX_GATHER:
        return anax_gather(comm, send, recv, count, type, root, NULL);
    case ANAX_GATHERV:
        return anax_gatherv(comm, send, count, recv, counts, NULL, type, root, NULL);
    case ANAX_SCATTER:
        return anax_scatter(comm, send, recv, count, type, root, NULL);
    case ANAX_SCATTERV:
        return anax_scatterv(comm, send, counts, NULL, recv, count, type, root, NULL);
    case ANAX_ALLTOALL:
        return anax_alltoall(comm, send, recv, count, type, NULL);
    case ANAX_ALLTOALLV:
        return anax_alltoallv(comm, send, counts, NULL, recv, counts, NULL, type, NULL);
    case ANAX_BARRIER:
        return anax_barrier(comm, NULL);
    default:
        return ping_pong(workload);
    }
}

/* The rank whose input arrives as this piece of the output. */
static int source_of(const struct workload *workload, size_t piece)
{
    if (workload->spec.operation == OPERATION_PINGPONG)
        return 1 - workload->rank;
    if (operation_get(workload->spec.operation)->root == ROOT_SENDS)
        return workload->spec.root;
    return (int)piece;
}

size_t workload_count_wrong(const struct workload *workload)
{
    const struct operation *operation = operation_get(workload->spec.operation);
    bool gets_own_block = operation->in_blocks && operation->send == EXTENT_VECTOR;
    size_t count = workload->count;
    size_t first = gets_own_block ? (size_t)workload->rank * count : 0;
    size_t piece_bytes = count * anax_dtype_size(workload->spec.type);
    size_t wrong = 0;
    struct period expected;

    for (size_t piece = 0; piece * count < workload->recv_count; piece++) {
        if (operation->reduces)
            pattern_reduction(&workload->pattern, first, &expected);
        else
            pattern_input(&workload->pattern, source_of(workload, piece), first, &expected);
        wrong += period_count_wrong(&expected, workload->recv + piece * piece_bytes, count);
    }
    return wrong;
}

anax_status workload_force_algorithm(const struct workload *workload, const char *name)
{
    char choice[128];

    if (!name)
        return anax_comm_set_algorithm(workload->comm, NULL);
    snprintf(choice, sizeof choice, "%s=%s", operation_name(workload->spec.operation), name);
    return anax_comm_set_algorithm(workload->comm, choice);
}

anax_status workload_algorithm(const struct workload *workload, const char **name)
{
    *name = NULL;
    if (!operation_is_collective(workload->spec.operation))
        return ANAX_OK;
    return anax_comm_algorithm(workload->comm, (anax_collective)workload->spec.operation,
                               workload->count, workload->spec.type, name);
}
