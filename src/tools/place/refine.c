#include "tools/place/refine.h"

#include "tools/place/exchange.h"

#include <stdlib.h>

struct part_state {
    int surplus;
    int listed_at;  /* the search that last came upon it */
    int came_from;  /* in that search */
    int changed_in; /* the last round that changed it */
};

struct refiner {
    struct exchange exchange;
    const struct parts *parts;
    struct part_state *states;
    int *list; /* of parts */
    int listed, search;
};

static anax_status refiner_open(struct refiner *refiner, const struct graph *graph,
                                const struct parts *parts, int *part)
{
    *refiner = (struct refiner){.parts = parts,
                                .states = calloc((size_t)parts->count, sizeof *refiner->states),
                                .list = calloc((size_t)parts->count, sizeof *refiner->list)};
    TRY(exchange_open(&refiner->exchange, graph, parts->count, part));
    return refiner->states && refiner->list ? ANAX_OK : OUT_OF_MEMORY("refining a placement");
}

static void refiner_close(struct refiner *refiner)
{
    exchange_close(&refiner->exchange);
    free(refiner->states);
    free(refiner->list);
}

static void start_list(struct refiner *refiner, int part)
{
    refiner->states[part].listed_at = ++refiner->search;
    refiner->list[0] = part;
    refiner->listed = 1;
}

/* Adds the neighbours of `part` that are not listed yet. */
static void list_neighbours(struct refiner *refiner, int part)
{
    const struct exchange *exchange = &refiner->exchange;
    const struct graph *graph = exchange->graph;

    for (int v = exchange->head[part]; v >= 0; v = exchange->next[v]) {
        for (const struct arc *arc = arcs_of(graph, v); arc < arcs_of(graph, v + 1); arc++) {
            struct part_state *neighbour = &refiner->states[exchange->part[arc->to]];
            if (neighbour->listed_at == refiner->search)
                continue;
            neighbour->listed_at = refiner->search;
            neighbour->came_from = part;
            refiner->list[refiner->listed++] = exchange->part[arc->to];
        }
    }
}

/* The nearest part that lacks vertices. `came_from` leads back from it to `start`. */
static int find_lacking(struct refiner *refiner, int start)
{
    int lacking = 0;

    start_list(refiner, start);
    for (int searched = 0, checked = 0; searched < refiner->listed; searched++) {
        list_neighbours(refiner, refiner->list[searched]);
        for (; checked < refiner->listed; checked++)
            if (refiner->states[refiner->list[checked]].surplus < 0)
                return refiner->list[checked];
    }
    while (refiner->states[lacking].surplus >= 0)
        lacking++;
    refiner->states[lacking].came_from = start;
    return lacking;
}

static void pass_on_surplus(struct refiner *refiner, int start)
{
    struct part_state *states = refiner->states;
    const int lacking = find_lacking(refiner, start);
    int count = MIN(states[start].surplus, -states[lacking].surplus);

    for (int to = states[lacking].came_from; to != start; to = states[to].came_from)
        count = MIN(count, refiner->parts->sizes[to]);
    for (int to = lacking; to != start; to = states[to].came_from)
        exchange_hand_over(&refiner->exchange, states[to].came_from, to, count);
    states[start].surplus -= count;
    states[lacking].surplus += count;
}

anax_status fit_sizes(const struct graph *graph, const struct parts *parts, int *part)
{
    struct refiner refiner;
    const anax_status status = refiner_open(&refiner, graph, parts, part);

    if (status == ANAX_OK) {
        for (int p = 0; p < parts->count; p++)
            refiner.states[p].surplus = -parts->sizes[p];
        for (int v = 0; v < graph->count; v++)
            refiner.states[part[v]].surplus++;
        for (int p = 0; p < parts->count; p++)
            while (refiner.states[p].surplus > 0)
                pass_on_surplus(&refiner, p);
    }
    refiner_close(&refiner);
    return status;
}

/* Plain swaps first. If they find nothing, whole rows may go before any comes back. */
static bool improve_pair(struct refiner *refiner, int a, int b)
{
    const int wide_slack = MIN(refiner->parts->sizes[a], refiner->parts->sizes[b]) / 16;

    return exchange_improve(&refiner->exchange, a, b, 2) ||
           (wide_slack > 2 && exchange_improve(&refiner->exchange, a, b, wide_slack));
}

/* Tries the neighbours of which one has changed since the round before. */
static bool refine_round(struct refiner *refiner, int round, int64_t most_work)
{
    struct part_state *states = refiner->states;
    bool improved = false;

    for (int a = 0; a < refiner->parts->count; a++) {
        start_list(refiner, a);
        list_neighbours(refiner, a);
        for (int i = 1; i < refiner->listed; i++) {
            const int b = refiner->list[i];
            if (refiner->exchange.work > most_work)
                return false;
            if (b > a && MAX(states[a].changed_in, states[b].changed_in) >= round - 1 &&
                improve_pair(refiner, a, b)) {
                states[a].changed_in = states[b].changed_in = round;
                improved = true;
            }
        }
    }
    refiner->exchange.work += graph_arc_count(refiner->exchange.graph);
    return improved;
}

anax_status refine(const struct graph *graph, const struct parts *parts, int64_t most_work,
                   int *part)
{
    struct refiner refiner;
    const anax_status status = refiner_open(&refiner, graph, parts, part);

    for (int round = 1; status == ANAX_OK && refine_round(&refiner, round, most_work); round++)
        continue;
    refiner_close(&refiner);
    return status;
}
