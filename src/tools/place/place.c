/* Placement goes from the dearest boundary to the cheapest. Ranks are divided among the groups, and
 * those of a group among its nodes. Whole nodes' worth of ranks then move between the chassis of a
 * group and between the routers of a chassis, which changes neither of the first two cuts. */
#include "base/sized.h"
#include "tools/place/divide.h"
#include "tools/place/partitioner.h"

#include <stdlib.h>
#include <string.h>

enum level { GROUP, CHASSIS, ROUTER, NODE, LEVELS };

/* A slot. Sorted, those of each group, chassis, router and node are a range. */
struct seat {
    int in[LEVELS];
    int slot;
};

struct placing {
    const anax_traffic *traffic;
    const anax_place_options *options;
    struct graph graph;
    struct seat *seats;
    int *seated; /* the rank in each seat */

    /* The units that one step rearranges: runs of seats, each of one size. */
    int *unit_seats; /* the first of each */
    int *unit_ranks; /* one unit after another */
    int *unit_parts, *part_sizes, *scratch;
};

static int compare_seats(const void *left, const void *right)
{
    const struct seat *a = left;
    const struct seat *b = right;

    for (int level = 0; level < LEVELS; level++)
        if (a->in[level] != b->in[level])
            return a->in[level] - b->in[level];
    return a->slot - b->slot;
}

static int compare_ranks(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static bool share(const struct seat *a, const struct seat *b, enum level level)
{
    return a->in[GROUP] == b->in[GROUP] && a->in[level] == b->in[level];
}

/* The first seat after `first` that is in another group, chassis, router or node. */
static int end_of(const struct placing *placing, int first, enum level level)
{
    int end = first + 1;

    while (end < placing->graph.count && share(&placing->seats[first], &placing->seats[end], level))
        end++;
    return end;
}

static struct parts find_parts(struct placing *placing, int units, enum level level)
{
    const struct seat *last = NULL;
    int count = 0;

    for (int unit = 0; unit < units; unit++) {
        const struct seat *seat = &placing->seats[placing->unit_seats[unit]];
        if (!last || !share(last, seat, level))
            placing->part_sizes[count++] = 0;
        placing->part_sizes[count - 1]++;
        last = seat;
    }
    return (struct parts){count, placing->part_sizes};
}

/* Rearranges the units so that few bytes cross the boundaries of `level`. Those that come to share
 * a part keep their order. */
static anax_status rearrange(struct placing *placing, int units, int size, enum level level)
{
    const size_t unit_bytes = (size_t)size * sizeof(int);
    const bool has_grid = size == 1 && placing->traffic->pattern.dimensions > 0;
    struct graph graph;
    const struct division division = {
        .graph = &graph,
        .parts = find_parts(placing, units, level),
        .pattern = has_grid ? &placing->traffic->pattern : NULL,
        .ranks = placing->unit_ranks,
        .options = placing->options,
        .is_thorough = level == GROUP,
    };

    for (int unit = 0; unit < units; unit++)
        memcpy(placing->unit_ranks + unit * size, placing->seated + placing->unit_seats[unit],
               unit_bytes);

    anax_status status =
        graph_contract(&placing->graph, placing->unit_ranks, units, size, placing->scratch, &graph);
    if (status == ANAX_OK)
        status = divide(&division, placing->unit_parts);
    graph_free(&graph);
    TRY(status);

    int *part_ends = placing->part_sizes;
    for (int part = 1; part < division.parts.count; part++)
        part_ends[part] += part_ends[part - 1];
    for (int unit = units - 1; unit >= 0; unit--)
        memcpy(placing->seated + placing->unit_seats[--part_ends[placing->unit_parts[unit]]],
               placing->unit_ranks + unit * size, unit_bytes);
    return ANAX_OK;
}

static anax_status move_ranks(struct placing *placing, int first, int end, enum level level)
{
    for (int seat = first; seat < end; seat++)
        placing->unit_seats[seat - first] = seat;
    return rearrange(placing, end - first, 1, level);
}

/* Only nodes with equally many slots can trade their ranks, so each size has a turn. */
static anax_status move_nodes(struct placing *placing, int first, int end, enum level level)
{
    for (int size = 1, next_size; size < INT32_MAX; size = next_size) {
        int units = 0;

        next_size = INT32_MAX;
        for (int seat = first, slots; seat < end; seat += slots) {
            slots = end_of(placing, seat, NODE) - seat;
            if (slots == size)
                placing->unit_seats[units++] = seat;
            else if (slots > size)
                next_size = MIN(next_size, slots);
        }
        if (units > 1)
            TRY(rearrange(placing, units, size, level));
    }
    return ANAX_OK;
}

/* Takes a step in each group, or in each chassis. */
static anax_status in_each(struct placing *placing, enum level within, enum level level,
                           anax_status (*step)(struct placing *, int, int, enum level))
{
    for (int first = 0, end; first < placing->graph.count; first = end) {
        end = end_of(placing, first, within);
        TRY(step(placing, first, end, level));
    }
    return ANAX_OK;
}

/* The seats start in launch order, which every step has as one of its starts. */
static anax_status place(struct placing *placing, const anax_machine *machine,
                         const int *slot_nodes, int *order)
{
    const int ranks = placing->traffic->ranks;

    TRY(graph_of_traffic(placing->traffic, &placing->graph));
    for (int slot = 0; slot < ranks; slot++) {
        const anax_node *node = anax_machine_node(machine, slot_nodes[slot]);
        placing->seats[slot] =
            (struct seat){{node->group, node->y, node->router, slot_nodes[slot]}, slot};
        placing->scratch[slot] = -1;
    }
    qsort(placing->seats, (size_t)ranks, sizeof *placing->seats, compare_seats);
    for (int seat = 0; seat < ranks; seat++)
        placing->seated[seat] = placing->seats[seat].slot;

    TRY(move_ranks(placing, 0, ranks, GROUP));
    TRY(in_each(placing, GROUP, NODE, move_ranks));
    TRY(in_each(placing, GROUP, CHASSIS, move_nodes));
    TRY(in_each(placing, CHASSIS, ROUTER, move_nodes));

    /* Slurm's host file can only give a node its ranks in rising order. All formats then agree. */
    for (int first = 0, end; first < ranks; first = end) {
        end = end_of(placing, first, NODE);
        qsort(placing->seated + first, (size_t)(end - first), sizeof(int), compare_ranks);
    }
    for (int seat = 0; seat < ranks; seat++)
        order[placing->seats[seat].slot] = placing->seated[seat];
    return ANAX_OK;
}

anax_status anax_place(const anax_machine *machine, const anax_traffic *traffic,
                       const int *slot_nodes, const anax_place_options *options, int *order)
{
    static const anax_place_options defaults = {.size = sizeof defaults};

    options = options ? options : &defaults;
    CHECK_SIZED(anax_place_options, options);
    REQUIRE(traffic);
    REQUIRE(order);
    if (options->method != ANAX_PLACE_REFINED && options->method != ANAX_PLACE_SCOTCH)
        return REFUSE("%d is not a method of placement", (int)options->method);
    TRY(check_slots(machine, traffic->ranks, slot_nodes, NULL));
    TRY(partitioner_check());

    const size_t ranks = (size_t)traffic->ranks;
    struct placing placing = {traffic, options, .seats = calloc(ranks, sizeof *placing.seats)};
    int **const arrays[] = {&placing.seated,     &placing.unit_seats, &placing.unit_ranks,
                            &placing.unit_parts, &placing.part_sizes, &placing.scratch};
    int *numbers = calloc(LENGTH(arrays) * ranks, sizeof *numbers);

    for (size_t i = 0; numbers && i < LENGTH(arrays); i++)
        *arrays[i] = numbers + i * ranks;

    const anax_status status = numbers && placing.seats
                                   ? place(&placing, machine, slot_nodes, order)
                                   : OUT_OF_MEMORY("a placement");
    graph_free(&placing.graph);
    free(placing.seats);
    free(numbers);
    return status;
}
