/* What an order of ranks costs on a machine. */
#include "base/sized.h"
#include "tools/place/traffic.h"

#include <stdlib.h>
#include <string.h>

static anax_status check_order(int ranks, const int *order)
{
    bool *seen = calloc((size_t)ranks, sizeof *seen);
    int slot = 0;

    if (!seen)
        return OUT_OF_MEMORY("the order of ranks");
    while (slot < ranks && order[slot] >= 0 && order[slot] < ranks && !seen[order[slot]])
        seen[order[slot++]] = true;
    free(seen);
    if (slot < ranks)
        return REFUSE("an order has each of ranks 0 to %d once, but slot %d has rank %d", ranks - 1,
                      slot, order[slot]);
    return ANAX_OK;
}

anax_status check_slots(const anax_machine *machine, int ranks, const int *slot_nodes,
                        const int *order)
{
    REQUIRE(machine);
    REQUIRE(slot_nodes);
    TRY(check_rank_count(ranks));
    for (int slot = 0; slot < ranks; slot++)
        if (!anax_machine_node(machine, slot_nodes[slot]))
            return REFUSE("slot %d is on node %d, which the machine does not have", slot,
                          slot_nodes[slot]);
    return order ? check_order(ranks, order) : ANAX_OK;
}

anax_status find_rank_nodes(const anax_machine *machine, int ranks, const int *slot_nodes,
                            const int *order, int **rank_nodes)
{
    TRY(check_slots(machine, ranks, slot_nodes, order));
    *rank_nodes = calloc((size_t)ranks, sizeof **rank_nodes);
    if (!*rank_nodes)
        return OUT_OF_MEMORY("the order of ranks");
    for (int slot = 0; slot < ranks; slot++)
        (*rank_nodes)[order ? order[slot] : slot] = slot_nodes[slot];
    return ANAX_OK;
}

/* Also gives the bytes from each group to each other, as a matrix that the caller frees. */
static anax_status measure(const anax_machine *machine, const anax_traffic *traffic,
                           const int *slot_nodes, const int *order, anax_placement_cost *cost,
                           double **group_bytes)
{
    int *rank_nodes;

    REQUIRE(traffic);
    TRY(find_rank_nodes(machine, traffic->ranks, slot_nodes, order, &rank_nodes));

    const size_t groups = (size_t)anax_machine_describe(machine)->groups;
    double *between = calloc(groups * groups, sizeof *between);
    *cost = (anax_placement_cost){.size = cost->size};
    for (size_t i = 0; between && i < traffic->count; i++) {
        const double bytes = traffic->pairs[i].bytes;
        const anax_node *from = anax_machine_node(machine, rank_nodes[traffic->pairs[i].from]);
        const anax_node *to = anax_machine_node(machine, rank_nodes[traffic->pairs[i].to]);

        cost->bytes += bytes;
        cost->between_nodes += from != to ? bytes : 0;
        cost->between_routers += from->router != to->router ? bytes : 0;
        cost->between_chassis += from->group != to->group || from->y != to->y ? bytes : 0;
        if (from->group != to->group) {
            double *pair = &between[(size_t)from->group * groups + (size_t)to->group];
            *pair += bytes;
            cost->between_groups += bytes;
            cost->busiest_group_pair = MAX(cost->busiest_group_pair, *pair);
        }
    }
    free(rank_nodes);
    *group_bytes = between;
    return between ? ANAX_OK : OUT_OF_MEMORY("the traffic between groups");
}

anax_status anax_placement_evaluate(const anax_machine *machine, const anax_traffic *traffic,
                                    const int *slot_nodes, const int *order,
                                    anax_placement_cost *cost)
{
    double *group_bytes;

    CHECK_SIZED(anax_placement_cost, cost);
    TRY(measure(machine, traffic, slot_nodes, order, cost, &group_bytes));
    free(group_bytes);
    return ANAX_OK;
}

static anax_status spread(const anax_machine *machine, int from, int to, double bytes, double *load)
{
    int first;
    const int count = anax_machine_global_links(machine, from, to, &first);
    double rate = 0;

    if (count == 0)
        return REFUSE("no link of %s is known to join groups %d and %d",
                      anax_machine_describe(machine)->name, anax_machine_group(machine, from)->x,
                      anax_machine_group(machine, to)->x);
    for (int link = first; link < first + count; link++)
        rate += anax_machine_link(machine, link)->rate;
    for (int link = first; link < first + count; link++)
        load[link] = bytes * (anax_machine_link(machine, link)->rate / rate);
    return ANAX_OK;
}

anax_status anax_placement_global_load(const anax_machine *machine, const anax_traffic *traffic,
                                       const int *slot_nodes, const int *order, double *load)
{
    anax_placement_cost cost = {.size = sizeof cost};
    anax_status status = ANAX_OK;
    double *group_bytes;

    REQUIRE(load);
    TRY(measure(machine, traffic, slot_nodes, order, &cost, &group_bytes));

    const anax_machine_info *info = anax_machine_describe(machine);
    memset(load, 0, (size_t)info->links * sizeof *load);
    for (int pair = 0; status == ANAX_OK && pair < info->groups * info->groups; pair++)
        if (group_bytes[pair] > 0)
            status =
                spread(machine, pair / info->groups, pair % info->groups, group_bytes[pair], load);
    free(group_bytes);
    return status;
}
