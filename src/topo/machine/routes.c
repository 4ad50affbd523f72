/* Routes between routers. A route is a chain of legs within groups, joined by global links. */
#include "topo/machine/model.h"

static bool is_router(const anax_machine *machine, int router)
{
    return router >= 0 && router < machine->info.routers;
}

static int group_of(const anax_machine *machine, int router)
{
    return machine->routers[router].group;
}

/* For two routers of one group. */
static int leg_hops(const anax_machine *machine, int from, int to)
{
    const anax_router *a = &machine->routers[from];
    const anax_router *b = &machine->routers[to];

    return machine->info.family == ANAX_FAMILY_XC ? (a->y != b->y) + (a->z != b->z) : from != to;
}

/* A leg of two hops can take its link of rank 1 first or last. */
static int leg_ways(const anax_machine *machine, int from, int to)
{
    return leg_hops(machine, from, to) == 2 ? 2 : 1;
}

/* Uses up one bit of `choice` if there are two ways. */
static void add_leg(const anax_machine *machine, int from, int to, uint64_t *choice,
                    anax_route *route)
{
    if (leg_hops(machine, from, to) == 2) {
        const int across = machine->routers[to].z - machine->routers[from].z;
        const int corner = *choice & 1 ? to - across : from + across;
        *choice >>= 1;
        route->links[route->hops++] = local_link(machine, from, corner);
        from = corner;
    }
    if (from != to)
        route->links[route->hops++] = local_link(machine, from, to);
}

/* The route that crosses these global links, in way number `choice`. */
static void make_route(const anax_machine *machine, int from, int to, const int *globals, int count,
                       uint64_t choice, anax_route *route)
{
    route->hops = 0;
    for (int i = 0; i < count; i++) {
        add_leg(machine, from, machine->links[globals[i]].from, &choice, route);
        route->links[route->hops++] = globals[i];
        from = machine->links[globals[i]].to;
    }
    add_leg(machine, from, to, &choice, route);
}

struct route_list {
    anax_route *routes;
    int capacity;
    int count;
};

static void add_routes(const anax_machine *machine, int from, int to, const int *globals, int count,
                       struct route_list *list)
{
    int ways = 1;
    int at = from;

    for (int i = 0; i < count; i++) {
        ways *= leg_ways(machine, at, machine->links[globals[i]].from);
        at = machine->links[globals[i]].to;
    }
    ways *= leg_ways(machine, at, to);
    for (int way = 0; way < ways && list->count + way < list->capacity; way++)
        make_route(machine, from, to, globals, count, (uint64_t)way,
                   &list->routes[list->count + way]);
    list->count += ways;
}

static int hops_over(const anax_machine *machine, int from, int to, int global)
{
    const anax_link *link = &machine->links[global];

    return leg_hops(machine, from, link->from) + 1 + leg_hops(machine, link->to, to);
}

int anax_machine_global_links(const anax_machine *machine, int from_group, int to_group, int *first)
{
    const int groups = machine->info.groups;

    if (from_group < 0 || from_group >= groups || to_group < 0 || to_group >= groups)
        return 0;
    const int *bounds = &machine->first_global_link[from_group * groups + to_group];
    if (first)
        *first = bounds[0];
    return bounds[1] - bounds[0];
}

int anax_machine_link_between(const anax_machine *machine, int from, int to)
{
    int first = 0;

    if (!is_router(machine, from) || !is_router(machine, to))
        return -1;
    if (group_of(machine, from) == group_of(machine, to))
        return leg_hops(machine, from, to) == 1 ? local_link(machine, from, to) : -1;

    const int count =
        anax_machine_global_links(machine, group_of(machine, from), group_of(machine, to), &first);
    for (int link = first; link < first + count; link++)
        if (machine->links[link].from == from && machine->links[link].to == to)
            return link;
    return -1;
}

int anax_machine_hops(const anax_machine *machine, int from, int to)
{
    int first = 0;
    int fewest = -1;

    if (!is_router(machine, from) || !is_router(machine, to))
        return -1;
    if (group_of(machine, from) == group_of(machine, to))
        return leg_hops(machine, from, to);

    const int count =
        anax_machine_global_links(machine, group_of(machine, from), group_of(machine, to), &first);
    for (int link = first; link < first + count; link++) {
        const int hops = hops_over(machine, from, to, link);
        if (fewest < 0 || hops < fewest)
            fewest = hops;
    }
    return fewest;
}

int anax_machine_routes(const anax_machine *machine, int from, int to, anax_routes which,
                        anax_route *routes, int capacity)
{
    struct route_list list = {routes, routes ? capacity : 0, 0};
    int first = 0;

    if (!is_router(machine, from) || !is_router(machine, to))
        return 0;
    if (group_of(machine, from) == group_of(machine, to)) {
        add_routes(machine, from, to, NULL, 0, &list);
        return list.count;
    }

    const int most =
        which == ANAX_ROUTES_SHORTEST ? anax_machine_hops(machine, from, to) : ANAX_MAX_HOPS;
    const int count =
        anax_machine_global_links(machine, group_of(machine, from), group_of(machine, to), &first);
    for (int link = first; link < first + count; link++)
        if (hops_over(machine, from, to, link) <= most)
            add_routes(machine, from, to, &link, 1, &list);
    return list.count;
}

/* The global links into a third group and out of it. */
struct detour {
    int first[2];
    int count[2];
};

static bool find_detour(const anax_machine *machine, int from, int to, int group,
                        struct detour *detour)
{
    if (!is_router(machine, from) || !is_router(machine, to))
        return false;
    detour->count[0] =
        anax_machine_global_links(machine, group_of(machine, from), group, &detour->first[0]);
    detour->count[1] =
        anax_machine_global_links(machine, group, group_of(machine, to), &detour->first[1]);
    return detour->count[0] > 0 && detour->count[1] > 0;
}

int anax_machine_routes_via(const anax_machine *machine, int from, int to, int group,
                            anax_route *routes, int capacity)
{
    struct route_list list = {routes, routes ? capacity : 0, 0};
    struct detour detour = {0};

    if (!find_detour(machine, from, to, group, &detour))
        return 0;
    for (int in = 0; in < detour.count[0]; in++) {
        for (int out = 0; out < detour.count[1]; out++) {
            const int globals[] = {detour.first[0] + in, detour.first[1] + out};
            add_routes(machine, from, to, globals, 2, &list);
        }
    }
    return list.count;
}

int anax_machine_pick_route_via(const anax_machine *machine, int from, int to, int group,
                                uint64_t choice, anax_route *route)
{
    struct detour detour = {0};
    int globals[2];

    if (!find_detour(machine, from, to, group, &detour))
        return 0;
    for (int i = 0; i < 2; i++) {
        globals[i] = detour.first[i] + (int)(choice % (uint64_t)detour.count[i]);
        choice /= (uint64_t)detour.count[i];
    }
    make_route(machine, from, to, globals, 2, choice, route);
    return 1;
}
