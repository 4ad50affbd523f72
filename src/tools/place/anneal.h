/* Simulated annealing, which reshapes many parts at once where exchanges between two are stuck. */
#ifndef ANAX_TOOLS_PLACE_ANNEAL_H
#define ANAX_TOOLS_PLACE_ANNEAL_H

#include "tools/place/graph.h"

/* Offers each vertex `sweeps` moves. The parts start with their sizes, and end with nearly those.
 * The cut may rise. */
anax_status anneal(const struct graph *graph, const struct parts *parts, int sweeps, unsigned seed,
                   int *part);

#endif
