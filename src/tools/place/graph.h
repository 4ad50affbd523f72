/* Who talks to whom, as an undirected graph, and its division into parts of exact sizes. */
#ifndef ANAX_TOOLS_PLACE_GRAPH_H
#define ANAX_TOOLS_PLACE_GRAPH_H

#include "tools/place/traffic.h"

/* Weights are integers, so that a gain is never the noise of rounding. */
struct arc {
    int to;
    int64_t weight;
};

/* Each edge is an arc from both of its ends. */
struct graph {
    int count;
    int *first; /* the arcs of v are first[v] up to first[v + 1] */
    struct arc *arcs;
};

static inline const struct arc *arcs_of(const struct graph *graph, int vertex)
{
    return graph->arcs + graph->first[vertex];
}

/* The parts that a graph is to be divided into. The sizes are positive, and add up to its own. */
struct parts {
    int count;
    const int *sizes;
};

/* After either, whatever it returns, call graph_free. */
anax_status graph_of_traffic(const anax_traffic *traffic, struct graph *graph);

/* Makes a vertex of each `size` successive ones of `members`, `count` in all, and leaves out the
 * rest of `whole`. `scratch` has a -1 for each vertex of `whole`, before and after. */
anax_status graph_contract(const struct graph *whole, const int *members, int count, int size,
                           int *scratch, struct graph *graph);

void graph_free(struct graph *graph);

static inline int graph_arc_count(const struct graph *graph)
{
    return graph->first[graph->count];
}

/* 32 random bits, from a linear congruential generator. */
static inline uint64_t roll_dice(uint64_t *dice)
{
    *dice = *dice * UINT64_C(6364136223846793005) + 1;
    return *dice >> 32;
}

/* The weight of the edges between parts. */
int64_t graph_cut(const struct graph *graph, const int *part);

/* Fills one part after another with `vertices`, or with 0, 1, ... if that is NULL. */
void fill_in_turn(const struct parts *parts, const int *vertices, int *part);

#endif
