#include "measure/operation.h"

static const struct operation operations[OPERATION_COUNT] = {
    [ANAX_ALLREDUCE] = {EXTENT_VECTOR, EXTENT_VECTOR, NO_ROOT, .reduces = true},
    [ANAX_REDUCE] = {EXTENT_VECTOR, EXTENT_VECTOR, ROOT_RECEIVES, .reduces = true},
    [ANAX_BROADCAST] = {EXTENT_VECTOR, EXTENT_VECTOR, .root = ROOT_SENDS},
    [ANAX_ALLGATHER] = {EXTENT_BLOCK, EXTENT_VECTOR, NO_ROOT, .in_blocks = true},
    [ANAX_ALLGATHERV] = {EXTENT_BLOCK, EXTENT_VECTOR, NO_ROOT, .in_blocks = true,
                         .takes_counts = true},
    [ANAX_REDUCE_SCATTER] = {EXTENT_VECTOR, EXTENT_BLOCK, NO_ROOT, .in_blocks = true,
                             .reduces = true},
    [ANAX_REDUCE_SCATTERV] = {EXTENT_VECTOR, EXTENT_BLOCK, NO_ROOT, .in_blocks = true,
                              .reduces = true, .takes_counts = true},
    [ANAX_GATHER] = {EXTENT_BLOCK, EXTENT_VECTOR, ROOT_RECEIVES, .in_blocks = true},
    [ANAX_GATHERV] = {EXTENT_BLOCK, EXTENT_VECTOR, ROOT_RECEIVES, .in_blocks = true,
                      .takes_counts = true},
    [ANAX_SCATTER] = {EXTENT_VECTOR, EXTENT_BLOCK, ROOT_SENDS, .in_blocks = true},
    [ANAX_SCATTERV] = {EXTENT_VECTOR, EXTENT_BLOCK, ROOT_SENDS, .in_blocks = true,
                       .takes_counts = true},
    [ANAX_ALLTOALL] = {EXTENT_VECTOR, EXTENT_VECTOR, NO_ROOT, .in_blocks = true},
    [ANAX_ALLTOALLV] = {EXTENT_VECTOR, EXTENT_VECTOR, NO_ROOT, .in_blocks = true,
                        .takes_counts = true},
    [ANAX_BARRIER] = {EXTENT_NONE, EXTENT_NONE, .root = NO_ROOT},
    [OPERATION_PINGPONG] = {EXTENT_VECTOR, EXTENT_VECTOR, .root = NO_ROOT},
};

const struct operation *operation_get(int operation)
{
    return &operations[operation];
}

const char *operation_name(int operation)
{
    if (operation_is_collective(operation))
        return anax_collective_name((anax_collective)operation);
    return operation == OPERATION_PINGPONG ? "pingpong" : NULL;
}

bool operation_is_collective(int operation)
{
    return operation < OPERATION_PINGPONG;
}

double operation_bus_factor(int operation, int ranks)
{
    double others = (double)(ranks - 1) / ranks;

    if (operation == ANAX_ALLREDUCE)
        return 2 * others;
    return operations[operation].in_blocks ? others : 1;
}
