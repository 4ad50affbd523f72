/* The ranks' side of anax bench: a row of the table for every combination that was asked for. */
#ifndef ANAX_CLI_MEASURE_SERIES_H
#define ANAX_CLI_MEASURE_SERIES_H

#include "measure/buffers.h"

#include <anax/types.h>
#include <stdbool.h>

struct series {
    /* Sets: value i is bit i. */
    uint64_t operations;
    uint64_t types;
    uint64_t ops;
    const char *algorithm; /* as --algo gives it; NULL keeps the communicator's choice */
    size_t min_bytes;
    size_t max_bytes;
    int factor;
    int iterations; /* 0 for as many as fit a short time */
    int warmup;
    int root;
    enum memory_kind memory;
    bool in_place;
    bool verify;
    bool json;
};

static inline bool set_has(uint64_t set, int value)
{
    return set >> value & 1;
}

/* Collective; rank 0 prints. Returns the number of rows with a wrong result. */
int series_run(const struct series *series, anax_comm *comm);

#endif
