#include "tools/place/graph.h"

#include <math.h>
#include <stdlib.h>

/* All weights together stay well below what 64 bits hold. */
enum { WEIGHT_BITS = 56 };

static anax_status graph_allocate(struct graph *graph, int count, size_t arcs)
{
    *graph = (struct graph){count, calloc((size_t)count + 2, sizeof *graph->first),
                            calloc(arcs + 1, sizeof *graph->arcs)};
    return graph->first && graph->arcs ? ANAX_OK : OUT_OF_MEMORY("the graph of the traffic");
}

/* Makes one arc of those that join the same two vertices. */
static anax_status merge_parallel_arcs(struct graph *graph)
{
    int *position = calloc((size_t)graph->count, sizeof *position); /* of the arc to each, plus 1 */
    int kept = 0;

    if (!position)
        return OUT_OF_MEMORY("the graph of the traffic");
    for (int v = 0; v < graph->count; v++) {
        const int start = kept;
        for (const struct arc *arc = arcs_of(graph, v); arc < arcs_of(graph, v + 1); arc++) {
            if (position[arc->to] > start) {
                graph->arcs[position[arc->to] - 1].weight += arc->weight;
            } else {
                graph->arcs[kept++] = *arc;
                position[arc->to] = kept;
            }
        }
        graph->first[v] = start;
    }
    graph->first[graph->count] = kept;
    free(position);
    return ANAX_OK;
}

anax_status graph_of_traffic(const anax_traffic *traffic, struct graph *graph)
{
    const anax_traffic_pair *pairs = traffic->pairs;
    double total = 0;

    TRY(graph_allocate(graph, traffic->ranks, 2 * traffic->count));

    /* Counted two places further on, then summed, then stepped on to where each vertex ends. */
    int *first = graph->first;
    for (size_t i = 0; i < traffic->count; i++) {
        first[pairs[i].from + 2]++;
        first[pairs[i].to + 2]++;
        total += pairs[i].bytes;
    }
    for (int v = 2; v <= graph->count; v++)
        first[v] += first[v - 1];
    for (size_t i = 0; i < traffic->count; i++) {
        /* Scaling by a power of two keeps whole numbers of bytes exact. */
        const int64_t scaled = llround(ldexp(pairs[i].bytes, WEIGHT_BITS - ilogb(total)));
        graph->arcs[first[pairs[i].from + 1]++] = (struct arc){pairs[i].to, MAX(scaled, 1)};
        graph->arcs[first[pairs[i].to + 1]++] = (struct arc){pairs[i].from, MAX(scaled, 1)};
    }
    return merge_parallel_arcs(graph);
}

anax_status graph_contract(const struct graph *whole, const int *members, int count, int size,
                           int *scratch, struct graph *graph)
{
    size_t most_arcs = 0;
    int arcs = 0;

    for (int i = 0; i < count * size; i++)
        most_arcs += (size_t)(whole->first[members[i] + 1] - whole->first[members[i]]);
    TRY(graph_allocate(graph, count, most_arcs));
    for (int i = 0; i < count * size; i++)
        scratch[members[i]] = i / size;
    for (int i = 0; i < count * size; i++) {
        for (const struct arc *arc = arcs_of(whole, members[i]);
             arc < arcs_of(whole, members[i] + 1); arc++)
            if (scratch[arc->to] >= 0 && scratch[arc->to] != i / size)
                graph->arcs[arcs++] = (struct arc){scratch[arc->to], arc->weight};
        graph->first[i / size + 1] = arcs;
    }
    for (int i = 0; i < count * size; i++)
        scratch[members[i]] = -1;
    return merge_parallel_arcs(graph);
}

void graph_free(struct graph *graph)
{
    free(graph->first);
    free(graph->arcs);
}

int64_t graph_cut(const struct graph *graph, const int *part)
{
    int64_t cut = 0;

    for (int v = 0; v < graph->count; v++)
        for (const struct arc *arc = arcs_of(graph, v); arc < arcs_of(graph, v + 1); arc++)
            cut += part[v] < part[arc->to] ? arc->weight : 0;
    return cut;
}

void fill_in_turn(const struct parts *parts, const int *vertices, int *part)
{
    for (int p = 0, at = 0; p < parts->count; p++)
        for (const int end = at + parts->sizes[p]; at < end; at++)
            part[vertices ? vertices[at] : at] = p;
}
