/* What can be measured: every collective, under its own number, and then the rest. */
#ifndef ANAX_CLI_MEASURE_OPERATION_H
#define ANAX_CLI_MEASURE_OPERATION_H

#include <anax/algorithm.h>
#include <stdbool.h>

enum { OPERATION_PINGPONG = ANAX_BARRIER + 1, OPERATION_COUNT };

/* A block is one rank's share of the vector. */
enum extent { EXTENT_NONE, EXTENT_BLOCK, EXTENT_VECTOR };

enum root_role { NO_ROOT, ROOT_SENDS, ROOT_RECEIVES };

struct operation {
    enum extent send;
    enum extent recv;
    enum root_role root;
    bool in_blocks; /* its count is a block, not the vector */
    bool reduces;
    bool takes_counts; /* a V collective */
};

const struct operation *operation_get(int operation);

/* NULL past the last. */
const char *operation_name(int operation);

bool operation_is_collective(int operation);

/* Bus bandwidth over algorithm bandwidth, as nccl-tests defines it. */
double operation_bus_factor(int operation, int ranks);

#endif
