/* Times one call, in batches. */
#ifndef TIMING_MEASURE_H
#define TIMING_MEASURE_H

#include "backend.h"

#include <stdbool.h>

enum { MAX_BATCHES = 1000 };

struct effort {
    int batches;     /* fewer are made if single calls take far longer than batch_ms */
    double batch_ms; /* including the time to rewrite the input */
};

struct measurement {
    int batches;
    /* The maximum over ranks of the mean time of a call; of half a call for a ping-pong. */
    double microseconds[MAX_BATCHES];
    /* Batch i ran between probes i and i + 1. */
    double probe_ns[MAX_BATCHES + 1];
};

/* Collective. Returns false if this rank's output was wrong. */
bool measure(const struct call *call, struct effort effort, struct measurement *result);

#endif
