/* The best division of a graph that several starts lead to. */
#ifndef ANAX_TOOLS_PLACE_DIVIDE_H
#define ANAX_TOOLS_PLACE_DIVIDE_H

#include "tools/place/graph.h"

struct division {
    const struct graph *graph;
    struct parts parts;
    const anax_pattern *pattern; /* NULL unless the vertices are ranks of a grid */
    const int *ranks;            /* of each vertex, with a pattern */
    const anax_place_options *options;
    bool is_thorough; /* worth more starts, as far as the graph's size allows */
};

/* Gives each part exactly its size. Refined, the cut is no more than that of Scotch's partition or
 * of filling the parts in turn. */
anax_status divide(const struct division *division, int *part);

#endif
