/* Scotch, as placement uses it. */
#ifndef ANAX_TOOLS_PLACE_PARTITIONER_H
#define ANAX_TOOLS_PLACE_PARTITIONER_H

#include "tools/place/graph.h"

enum strategy {
    STRATEGY_DEFAULT, /* Scotch's own, which lets sizes be 1% off */
    STRATEGY_EXACT,   /* recursive bisection that aims at the exact sizes */
};

/* Fails in a build without Scotch, or with a library that does not match its header. */
anax_status partitioner_check(void);

/* The parts come out with nearly their sizes. */
anax_status partitioner_run(const struct graph *graph, const struct parts *parts,
                            enum strategy strategy, int seed, int *part);

#endif
