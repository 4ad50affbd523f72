/* A machine's links: within groups by its shape, and between them by rule or from its joints. */
#include "topo/machine/model.h"

#include <limits.h>
#include <stdlib.h>

enum {
    XC_LINKS_PER_CABLE = 4, /* two from each router of a pair of blades */
    XC_CABLES_PER_CHASSIS = 40,
    XC_GLOBAL_TILES = 10,
    SLINGSHOT_PORTS = 64,
    NO_LIMIT = INT_MAX
};

/* One direction of some global links. */
struct wire {
    int pair; /* from's group * groups + to's group */
    int from, to;
    int count;
};

struct wires {
    struct wire *items;
    int count;
};

static bool is_xc(const anax_machine *machine)
{
    return machine->info.family == ANAX_FAMILY_XC;
}

/* The ports that one router has left for global links. */
static int global_ports_of_router(const anax_machine *machine, int chassis)
{
    const anax_shape *shape = &machine->info.shape;

    if (machine->info.family != ANAX_FAMILY_SLINGSHOT)
        return is_xc(machine) ? XC_GLOBAL_TILES : NO_LIMIT;

    const size_t nics = (size_t)nodes_per_chassis(shape) * (size_t)shape->nics_per_node;
    return SLINGSHOT_PORTS - (int)divide_up(nics, (size_t)shape->routers_per_chassis) -
           (shape->routers_per_chassis - 1) * shape->links_per_pair[0] -
           (chassis - 1) * shape->routers_per_chassis * shape->links_per_pair[1];
}

static int global_ports_of_group(const anax_machine *machine, int chassis)
{
    if (machine->info.family != ANAX_FAMILY_SLINGSHOT)
        return is_xc(machine) ? chassis * XC_CABLES_PER_CHASSIS : NO_LIMIT;
    return chassis * machine->info.shape.routers_per_chassis *
           global_ports_of_router(machine, chassis);
}

static anax_status find_limits(anax_machine *machine)
{
    anax_machine_info *info = &machine->info;
    const int chassis = info->shape.chassis_per_group;
    const int per_chassis = info->shape.routers_per_chassis;
    const int spare = global_ports_of_router(machine, chassis);
    const int cables = machine->network.cables_per_pair;

    if (spare < 0)
        return REFUSE("a switch has %d ports, but this shape needs %d for NICs and local links",
                      SLINGSHOT_PORTS, SLINGSHOT_PORTS - spare);

    int ports = NO_LIMIT;
    for (int g = 0; g < info->groups; g++)
        ports = MIN(ports, global_ports_of_group(machine, machine->groups[g].chassis));
    const int peers = MAX(info->groups - 1, 1);
    const int64_t chassis_pairs = chassis * (chassis - 1) / 2;
    const int64_t between_chassis =
        is_xc(machine) ? per_chassis
                       : (int64_t)per_chassis * per_chassis * info->shape.links_per_pair[1];

    info->links_per_cable = is_xc(machine) ? XC_LINKS_PER_CABLE : 1;
    info->rank2_cables = (int)MIN(chassis_pairs * between_chassis, INT_MAX);
    info->global_ports = ports == NO_LIMIT ? 0 : global_ports_of_group(machine, chassis);
    info->max_cables_per_pair = MIN(ports, ANAX_MAX_LINKS / 2 / info->groups) / peers;
    if (cables < 0)
        return REFUSE("cables_per_pair cannot be %d", cables);
    if (info->groups == 1 || cables <= info->max_cables_per_pair)
        return ANAX_OK;
    if (ports / peers > info->max_cables_per_pair)
        return REFUSE("%d cables a pair are too many to model: with %d groups the limit is %d",
                      cables, info->groups, info->max_cables_per_pair);
    return REFUSE("%d cables a pair are impossible for %d groups: a group has %d global ports, so "
                  "the limit is %d (%d / %d)",
                  cables, info->groups, ports, info->max_cables_per_pair, ports, peers);
}

static void add_wire(const anax_machine *machine, struct wires *wires, int a, int b, int count)
{
    const int groups = machine->info.groups;
    const int group_a = machine->routers[a].group;
    const int group_b = machine->routers[b].group;

    wires->items[wires->count++] = (struct wire){group_a * groups + group_b, a, b, count};
    wires->items[wires->count++] = (struct wire){group_b * groups + group_a, b, a, count};
}

/* Where cable `k` to group `peer` ends in group `g`: a router, or on XC the first of two. A group
 * deals its cables round, peer after peer. On XC it deals them to its chassis, and each chassis to
 * its pairs of blades, which is how Theta and Edison were wired. */
static int cable_end(const anax_machine *machine, int g, int peer, int k)
{
    const anax_group *group = &machine->groups[g];
    const int turn = (peer - (peer > g)) * machine->network.cables_per_pair + k;

    if (!is_xc(machine))
        return group->first_router + turn % group->routers;
    const int chassis = turn % group->chassis;
    const int blade_pair = turn / group->chassis % (XC_BLADES / 2);
    return group->first_router + chassis * XC_BLADES + 2 * blade_pair;
}

static void wire_by_rule(const anax_machine *machine, struct wires *wires)
{
    const int routers_per_end = is_xc(machine) ? 2 : 1;
    const int links = machine->info.links_per_cable / routers_per_end;

    for (int a = 0; a < machine->info.groups; a++)
        for (int b = a + 1; b < machine->info.groups; b++)
            for (int k = 0; k < machine->network.cables_per_pair; k++)
                for (int side = 0; side < routers_per_end; side++)
                    add_wire(machine, wires, cable_end(machine, a, b, k) + side,
                             cable_end(machine, b, a, k) + side, links);
}

static anax_status find_ends(const anax_machine *machine, const anax_joint *joint, int ends[2])
{
    for (int i = 0; i < 2; i++) {
        const int *at = i ? joint->b : joint->a;
        ends[i] = anax_machine_router_at(machine, at[0], at[1], at[2]);
        if (ends[i] < 0)
            return REFUSE("a link ends at (%d,%d,%d), where there is no router", at[0], at[1],
                          at[2]);
    }
    if (joint->links < 1 || joint->links > SLINGSHOT_PORTS)
        return REFUSE("two routers are joined by 1 to %d links, not %d", SLINGSHOT_PORTS,
                      joint->links);
    return ANAX_OK;
}

static int compare_wires(const void *left, const void *right)
{
    const struct wire *a = left;
    const struct wire *b = right;

    if (a->pair != b->pair)
        return a->pair - b->pair;
    return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static anax_status gather_wires(const anax_machine *machine, struct wires *wires)
{
    const anax_machine_spec *spec = &machine->network;
    const size_t by_rule =
        (size_t)spec->group_count * (size_t)(spec->group_count - 1) * (size_t)spec->cables_per_pair;

    wires->items = calloc(2 * MAX(by_rule, (size_t)spec->joint_count) + 1, sizeof *wires->items);
    if (!wires->items)
        return OUT_OF_MEMORY("a machine's links");
    for (int i = 0; i < spec->joint_count; i++) {
        int ends[2];
        TRY(find_ends(machine, &spec->joints[i], ends));
        if (spec->joints[i].a[0] != spec->joints[i].b[0])
            add_wire(machine, wires, ends[0], ends[1], spec->joints[i].links);
    }
    if (wires->count == 0)
        wire_by_rule(machine, wires);
    qsort(wires->items, (size_t)wires->count, sizeof *wires->items, compare_wires);
    return ANAX_OK;
}

static void add_local_links(anax_machine *machine, const anax_group *group)
{
    const int end = group->first_router + group->routers;

    for (int from = group->first_router; from < end; from++) {
        for (int to = group->first_router; to < end; to++) {
            const anax_router *a = &machine->routers[from];
            const anax_router *b = &machine->routers[to];
            if (from == to || (is_xc(machine) && a->y != b->y && a->z != b->z))
                continue;
            const int rank = a->y == b->y ? 1 : 2;
            machine->links[local_link(machine, from, to)] =
                (anax_link){.from = from,
                            .to = to,
                            .rank = rank,
                            .count = machine->info.shape.links_per_pair[rank - 1]};
        }
    }
}

static anax_status change_local_links(anax_machine *machine)
{
    for (int i = 0; i < machine->network.joint_count; i++) {
        const anax_joint *joint = &machine->network.joints[i];
        int ends[2];

        if (joint->a[0] != joint->b[0])
            continue;
        TRY(find_ends(machine, joint, ends));
        const int link = anax_machine_link_between(machine, ends[0], ends[1]);
        const int rank = joint->a[1] == joint->b[1] ? 1 : 2;
        const int most = link < 0 ? 0 : machine->info.shape.links_per_pair[rank - 1];
        if (joint->links > most)
            return REFUSE("the routers (%d,%d,%d) and (%d,%d,%d) have ports for %d links, not %d",
                          joint->a[0], joint->a[1], joint->a[2], joint->b[0], joint->b[1],
                          joint->b[2], most, joint->links);
        machine->links[link].count = joint->links;
        machine->links[local_link(machine, ends[1], ends[0])].count = joint->links;
    }
    return ANAX_OK;
}

static void add_global_links(anax_machine *machine, const struct wires *wires)
{
    const int pairs = machine->info.groups * machine->info.groups;
    const struct wire *wire = wires->items;
    const struct wire *const end = wire + wires->count;

    for (int pair = 0; pair < pairs; pair++) {
        machine->first_global_link[pair] = machine->info.links;
        for (; wire < end && wire->pair == pair; wire++) {
            if (wire == wires->items || compare_wires(wire, wire - 1) != 0)
                machine->links[machine->info.links++] =
                    (anax_link){.from = wire->from, .to = wire->to, .rank = 3};
            machine->links[machine->info.links - 1].count += wire->count;
        }
    }
    machine->first_global_link[pairs] = machine->info.links;
}

static anax_status check_router_ports(const anax_machine *machine)
{
    int *used = calloc((size_t)machine->info.routers, sizeof *used);
    anax_status status = ANAX_OK;

    if (!used)
        return OUT_OF_MEMORY("a machine's links");
    for (int i = machine->first_global_link[0]; i < machine->info.links; i++)
        used[machine->links[i].from] += machine->links[i].count;
    for (int r = 0; r < machine->info.routers && status == ANAX_OK; r++) {
        const anax_router *router = &machine->routers[r];
        const int most = global_ports_of_router(machine, machine->groups[router->group].chassis);
        if (used[r] > most)
            status = REFUSE("the router (%d,%d,%d) has %d global links, but the limit is %d",
                            router->x, router->y, router->z, used[r], most);
    }
    free(used);
    return status;
}

static anax_status survey_pairs(anax_machine *machine)
{
    anax_machine_info *info = &machine->info;
    const int local_ways = is_xc(machine) ? 2 : 1;
    int fewest = INT_MAX;

    info->max_routes = local_ways;
    if (machine->first_global_link[0] == info->links)
        return ANAX_OK;
    for (int a = 0; a < info->groups; a++) {
        for (int b = a + 1; b < info->groups; b++) {
            int first = 0;
            int links = 0;
            const int count = anax_machine_global_links(machine, a, b, &first);
            if (count == 0)
                return REFUSE("no link joins groups %d and %d, but a Dragonfly joins every pair",
                              machine->groups[a].x, machine->groups[b].x);
            for (int i = 0; i < count; i++)
                links += machine->links[first + i].count;
            fewest = MIN(fewest, links);
            info->max_routes = MAX(info->max_routes, count * local_ways * local_ways);
        }
    }
    info->cables_per_pair = (int)divide_up((size_t)fewest, (size_t)info->links_per_cable);
    return ANAX_OK;
}

static anax_status build_links(anax_machine *machine, const struct wires *wires)
{
    const size_t groups = (size_t)machine->info.groups;
    int64_t local = 0;

    machine->first_local_link = calloc(groups, sizeof(int));
    machine->first_global_link = calloc(groups * groups + 1, sizeof(int));
    if (!machine->first_local_link || !machine->first_global_link)
        return OUT_OF_MEMORY("a machine's links");
    for (size_t g = 0; g < groups; g++) {
        machine->first_local_link[g] = (int)local;
        local += (int64_t)machine->groups[g].routers * local_degree(machine, &machine->groups[g]);
        if (local + wires->count > ANAX_MAX_LINKS)
            return REFUSE("a machine has at most %d links", ANAX_MAX_LINKS);
    }
    machine->links = calloc((size_t)(local + wires->count) + 1, sizeof *machine->links);
    if (!machine->links)
        return OUT_OF_MEMORY("a machine's links");

    for (size_t g = 0; g < groups; g++)
        add_local_links(machine, &machine->groups[g]);
    machine->info.links = (int)local;
    add_global_links(machine, wires);
    TRY(change_local_links(machine));
    TRY(check_router_ports(machine));
    return survey_pairs(machine);
}

anax_status machine_add_links(anax_machine *machine)
{
    struct wires wires = {0};

    TRY(find_limits(machine));
    anax_status status = gather_wires(machine, &wires);
    if (status == ANAX_OK)
        status = build_links(machine, &wires);
    free(wires.items);
    if (status == ANAX_OK)
        machine_apply_figures(machine);
    return status;
}
