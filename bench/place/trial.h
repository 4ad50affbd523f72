/* One job, as both benchmarks place it. */
#ifndef ANAX_BENCH_PLACE_TRIAL_H
#define ANAX_BENCH_PLACE_TRIAL_H

#include <anax/status.h>
#include <anax/tools/place.h>
#include <anax/tools/readers.h>
#include <stdlib.h>

struct trial {
    const anax_machine *machine;
    anax_traffic *traffic;
    int *slot_nodes, *order;
};

static inline void must(anax_status status)
{
    if (status != ANAX_OK) {
        fprintf(stderr, "%s\n", anax_last_error());
        exit(EXIT_FAILURE);
    }
}

static inline void *must_allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);

    if (!memory)
        abort();
    return memory;
}

/* A pattern without a count of ranks fills all the nodes. */
static inline struct trial trial_open(const anax_machine *machine, const char *nodes, int per_node,
                                      anax_pattern pattern)
{
    struct trial trial = {.machine = machine};
    anax_allocation *allocation;
    int count;

    must(anax_allocation_read(machine, nodes, &allocation));

    const int *listed = anax_allocation_nodes(allocation, &count);
    pattern.size = sizeof pattern;
    pattern.ranks = pattern.ranks ? pattern.ranks : count * per_node;
    must(anax_traffic_of_pattern(&pattern, &trial.traffic));
    trial.slot_nodes = must_allocate((size_t)pattern.ranks, sizeof(int));
    trial.order = must_allocate((size_t)pattern.ranks, sizeof(int));
    for (int slot = 0; slot < pattern.ranks; slot++)
        trial.slot_nodes[slot] = listed[slot / per_node % count];
    anax_allocation_destroy(allocation);
    return trial;
}

static inline anax_placement_cost trial_cost(const struct trial *trial, const int *order)
{
    anax_placement_cost cost = {.size = sizeof cost};

    must(anax_placement_evaluate(trial->machine, trial->traffic, trial->slot_nodes, order, &cost));
    return cost;
}

static inline anax_placement_cost trial_place(struct trial *trial, anax_place_method method)
{
    const anax_place_options options = {.size = sizeof options, .method = method};

    must(anax_place(trial->machine, trial->traffic, trial->slot_nodes, &options, trial->order));
    return trial_cost(trial, trial->order);
}

static inline void trial_close(struct trial *trial)
{
    anax_traffic_destroy(trial->traffic);
    free(trial->slot_nodes);
    free(trial->order);
}

#endif
