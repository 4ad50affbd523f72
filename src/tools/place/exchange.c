#include "tools/place/exchange.h"

#include <stdlib.h>
#include <string.h>

static void link_vertex(struct exchange *exchange, int v)
{
    exchange->next[v] = exchange->head[exchange->part[v]];
    exchange->head[exchange->part[v]] = v;
}

anax_status exchange_open(struct exchange *exchange, const struct graph *graph, int part_count,
                          int *part)
{
    const size_t count = (size_t)graph->count;

    *exchange = (struct exchange){
        .graph = graph,
        .part = part,
        .head = calloc((size_t)part_count, sizeof(int)),
        .next = calloc(count, sizeof(int)),
        .sides = {{.heap = calloc(count, sizeof(int))}, {.heap = calloc(count, sizeof(int))}},
        .candidates = calloc(count, sizeof(struct candidate)),
        .members = calloc(count, sizeof(int)),
        .moved = calloc(count, sizeof(int)),
    };
    if (!exchange->head || !exchange->next || !exchange->sides[0].heap ||
        !exchange->sides[1].heap || !exchange->candidates || !exchange->members || !exchange->moved)
        return OUT_OF_MEMORY("refining a placement");
    memset(exchange->head, -1, (size_t)part_count * sizeof(int));
    for (int v = graph->count - 1; v >= 0; v--)
        link_vertex(exchange, v);
    return ANAX_OK;
}

void exchange_close(struct exchange *exchange)
{
    free(exchange->head);
    free(exchange->next);
    free(exchange->sides[0].heap);
    free(exchange->sides[1].heap);
    free(exchange->candidates);
    free(exchange->members);
    free(exchange->moved);
}

static bool goes_before(const struct candidate *a, const struct candidate *b)
{
    return a->gain != b->gain ? a->gain > b->gain : a->touched > b->touched;
}

/* Puts `v` into the heap, whose position `at` is free. */
static void settle(struct candidate *candidates, struct side *side, int v, int at)
{
    int *heap = side->heap;

    while (at > 0 && goes_before(&candidates[v], &candidates[heap[(at - 1) / 2]])) {
        heap[at] = heap[(at - 1) / 2];
        candidates[heap[at]].at = at;
        at = (at - 1) / 2;
    }
    for (int child; (child = 2 * at + 1) < side->count; at = child) {
        if (child + 1 < side->count &&
            goes_before(&candidates[heap[child + 1]], &candidates[heap[child]]))
            child++;
        if (!goes_before(&candidates[heap[child]], &candidates[v]))
            break;
        heap[at] = heap[child];
        candidates[heap[at]].at = at;
    }
    heap[at] = v;
    candidates[v].at = at;
}

static void take_side(struct exchange *exchange, struct side *side, int own, int other)
{
    const struct graph *graph = exchange->graph;

    side->part = own;
    side->count = 0;
    for (int v = exchange->head[own]; v >= 0; v = exchange->next[v]) {
        int64_t gain = 0;
        for (const struct arc *arc = arcs_of(graph, v); arc < arcs_of(graph, v + 1); arc++) {
            const int part = exchange->part[arc->to];
            gain += arc->weight * ((part == other) - (part == own));
        }
        exchange->work += 1 + graph->first[v + 1] - graph->first[v];
        exchange->candidates[v] = (struct candidate){.gain = gain};
        exchange->members[exchange->member_count++] = v;
        settle(exchange->candidates, side, v, side->count++);
    }
}

static void begin(struct exchange *exchange, int a, int b)
{
    exchange->member_count = exchange->clock = 0;
    take_side(exchange, &exchange->sides[0], a, b);
    take_side(exchange, &exchange->sides[1], b, a);
}

static void end(struct exchange *exchange)
{
    exchange->head[exchange->sides[0].part] = exchange->head[exchange->sides[1].part] = -1;
    for (int i = 0; i < exchange->member_count; i++)
        link_vertex(exchange, exchange->members[i]);
}

/* Moves the best vertex of a side, and returns it. */
static int move_best(struct exchange *exchange, int from)
{
    const struct graph *graph = exchange->graph;
    struct candidate *candidates = exchange->candidates;
    struct side *own = &exchange->sides[from];
    struct side *other = &exchange->sides[!from];
    const int v = own->heap[0];

    own->count--;
    settle(candidates, own, own->heap[own->count], 0);
    candidates[v].at = -1;
    exchange->part[v] = other->part;
    for (const struct arc *arc = arcs_of(graph, v); arc < arcs_of(graph, v + 1); arc++) {
        const int part = exchange->part[arc->to];
        struct candidate *neighbour = &candidates[arc->to];

        exchange->work++;
        if ((part != own->part && part != other->part) || neighbour->at < 0)
            continue;
        neighbour->gain += part == own->part ? 2 * arc->weight : -2 * arc->weight;
        neighbour->touched = ++exchange->clock;
        settle(candidates, part == own->part ? own : other, arc->to, neighbour->at);
    }
    return v;
}

void exchange_hand_over(struct exchange *exchange, int from, int to, int count)
{
    begin(exchange, from, to);
    for (int i = 0; i < count; i++)
        move_best(exchange, 0);
    end(exchange);
}

/* `lead` is how many more vertices have left side 0 than side 1. Returns -1 if none can move. */
static int choose_side(const struct exchange *exchange, int lead, int slack)
{
    const struct side *sides = exchange->sides;
    const bool may[2] = {sides[0].count > 0 && (lead < slack),
                         sides[1].count > 0 && (lead > -slack)};

    if (!may[0] || !may[1])
        return may[0] ? 0 : may[1] ? 1 : -1;

    const int64_t difference =
        exchange->candidates[sides[0].heap[0]].gain - exchange->candidates[sides[1].heap[0]].gain;
    return difference != 0 ? difference < 0 : lead > 0;
}

bool exchange_improve(struct exchange *exchange, int a, int b, int slack)
{
    int64_t gain = 0, best_gain = 0;
    int moves = 0, best_moves = 0;
    int lead = 0;

    begin(exchange, a, b);

    /* Enough to shift a whole face of a block. */
    const int patience = MIN(exchange->member_count / 2 + 2, 32 + exchange->member_count / 8);
    for (int from;
         moves - best_moves < patience && (from = choose_side(exchange, lead, slack)) >= 0;) {
        const int v = exchange->moved[moves++] = move_best(exchange, from);
        gain += exchange->candidates[v].gain;
        lead += from == 0 ? 1 : -1;
        if (lead == 0 && gain > best_gain) {
            best_gain = gain;
            best_moves = moves;
        }
    }
    while (moves > best_moves) {
        int *part = &exchange->part[exchange->moved[--moves]];
        *part = a + b - *part;
    }
    end(exchange);
    return best_gain > 0;
}
