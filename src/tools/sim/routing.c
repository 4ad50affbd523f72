/* Which resources a flow uses, and how much of each. */
#include "tools/sim/network.h"

#include <string.h>

const char *anax_routing_name(anax_routing routing)
{
    static const char *const names[] = {"adaptive", "minimal", "valiant"};

    return (unsigned)routing < LENGTH(names) ? names[routing] : NULL;
}

/* ---- Minimal routes within a group ---- */

/* Adds to the spread that is being built, at the end of `shares`. */
static void add_share(struct network *network, uint32_t first, int link, double part)
{
    for (uint32_t i = first; i < network->shares.count; i++) {
        if (network->shares.items[i].link == link) {
            network->shares.items[i].part += (float)part;
            return;
        }
    }
    *VECTOR_ADD(network->heap, &network->shares) = (struct share){link, (float)part};
}

/* Returns how many of the minimal routes have no failed link. */
static int find_intact_routes(const struct network *network, int from, int to, anax_route routes[2])
{
    int count = anax_machine_routes(network->machine, from, to, ANAX_ROUTES_MINIMAL, routes, 2);
    for (int way = count - 1; way >= 0; way--) {
        bool is_intact = true;
        for (int hop = 0; hop < routes[way].hops; hop++)
            is_intact &= network->link_rates[routes[way].links[hop]] > 0;
        if (!is_intact)
            routes[way] = routes[--count];
    }
    return count;
}

static bool add_minimal_leg(struct network *network, uint32_t first, int from, int to, double part)
{
    anax_route routes[2];
    const int count = find_intact_routes(network, from, to, routes);
    for (int way = 0; way < count; way++)
        for (int hop = 0; hop < routes[way].hops; hop++)
            add_share(network, first, routes[way].links[hop], part / count);
    return count > 0;
}

static bool is_way_round(const struct network *network, int from, int via, int to)
{
    anax_route routes[2];
    return anax_machine_link_between(network->machine, from, via) >= 0 &&
           find_intact_routes(network, from, via, routes) &&
           find_intact_routes(network, via, to, routes);
}

/* Where all minimal routes have failed, it spreads over the neighbours that lead round them. */
static bool add_leg(struct network *network, uint32_t first, int from, int to, double part)
{
    if (add_minimal_leg(network, first, from, to, part))
        return true;
    const anax_group *group =
        anax_machine_group(network->machine, anax_machine_router(network->machine, from)->group);
    const int end = group->first_router + group->routers;
    int ways = 0;
    for (int via = group->first_router; via < end; via++)
        ways += is_way_round(network, from, via, to);
    for (int via = group->first_router; ways && via < end; via++) {
        if (is_way_round(network, from, via, to)) {
            add_minimal_leg(network, first, from, via, part / ways);
            add_minimal_leg(network, first, via, to, part / ways);
        }
    }
    return ways > 0;
}

static struct spread keep_spread(struct network *network, struct key key, struct spread spread)
{
    spread.count = network->shares.count - spread.first;
    *VECTOR_ADD(network->heap, &network->spreads) = spread;
    index_put(network->heap, &network->spread_index, key, network->spreads.count);
    return spread;
}

struct spread spread_within(struct network *network, int from, int to)
{
    const struct key key = {DIRECTIONS, key_pair((uint32_t)from, (uint32_t)to)};
    const uint32_t known = index_get(&network->spread_index, key);
    if (known)
        return network->spreads.items[known - 1];
    struct spread spread = {.first = network->shares.count};
    spread.is_cut = !add_leg(network, spread.first, from, to, 1);
    return keep_spread(network, key, spread);
}

struct spread spread_to_gateways(struct network *network, int router, int other_group,
                                 enum direction direction)
{
    const struct key key = {direction, key_pair((uint32_t)router, (uint32_t)other_group)};
    const uint32_t known = index_get(&network->spread_index, key);
    if (known)
        return network->spreads.items[known - 1];

    const int own = anax_machine_router(network->machine, router)->group;
    const int from = direction == OUTWARD ? own : other_group;
    const int to = direction == OUTWARD ? other_group : own;
    struct spread spread = {.first = network->shares.count};
    int first = 0;
    const int count = anax_machine_global_links(network->machine, from, to, &first);
    for (int i = first; i < first + count; i++) {
        if (network->link_rates[i] == 0)
            continue;
        const anax_link *link = anax_machine_link(network->machine, i);
        const double part =
            network->link_rates[i] / network->bundle_rates[from * network->groups + to];
        spread.is_cut |= direction == OUTWARD
                             ? !add_leg(network, spread.first, router, link->from, part)
                             : !add_leg(network, spread.first, link->to, router, part);
    }
    return keep_spread(network, key, spread);
}

static bool use_spread(struct network *network, uint32_t flow, struct spread spread)
{
    for (uint32_t i = spread.first; i < spread.first + spread.count; i++) {
        const struct share share = network->shares.items[i];
        uint32_t *resource = &network->links[share.link];
        if (!*resource) {
            const int rank = anax_machine_link(network->machine, share.link)->rank;
            *resource = 1 + network_add_part(network, (struct part){PART_LINK, .index = share.link},
                                             network->link_rates[share.link],
                                             (anax_parameter)(ANAX_RANK1_RATE + rank - 1));
        }
        flow_use(network->solver, flow, *resource - 1, share.part, share.part);
    }
    return !spread.is_cut;
}

/* ---- Whole routes ---- */

static void use_bundle(struct network *network, uint32_t flow, int from, int to, bool can_detour)
{
    const int pair = from * network->groups + to;
    if (!network->bundles[pair])
        network->bundles[pair] =
            1 + network_add_part(network, (struct part){PART_BUNDLE, .index = pair},
                                 network->bundle_rates[pair], ANAX_RANK3_RATE);
    flow_use(network->solver, flow, network->bundles[pair] - 1, 1, !can_detour);
}

static void use_whole(struct network *network, uint32_t flow, uint32_t resource, double weight)
{
    if (weight > 0)
        flow_use(network->solver, flow, resource, weight, weight);
}

bool network_always_detours(const struct network *network, int from_group, int to_group)
{
    return network->groups > 2 &&
           (network->routing == ANAX_ROUTING_VALIANT ||
            network->bundle_rates[from_group * network->groups + to_group] == 0);
}

static bool has_way_between(const struct network *network, int from, int to)
{
    const double *rates = network->bundle_rates;
    const int groups = network->groups;
    bool has_way = rates[from * groups + to] > 0;
    for (int via = 0; !has_way && via < groups; via++)
        has_way = rates[from * groups + via] > 0 && rates[via * groups + to] > 0;
    return has_way;
}

static void use_pools_between(struct network *network, uint32_t flow, int from, int to)
{
    const bool always_detours = network_always_detours(network, from, to);
    const double legs = network->leg_hops[from] + network->leg_hops[to];

    use_whole(network, flow, network->group_local[from], network->leg_hops[from]);
    use_whole(network, flow, network->group_local[to], network->leg_hops[to]);
    if (!always_detours)
        use_bundle(network, flow, from, to, network->groups > 2);
    if (network->groups == 2)
        return;
    use_whole(network, flow, network->group_global[from][OUTWARD], 1);
    use_whole(network, flow, network->group_global[to][INWARD], 1);
    flow_use(network->solver, flow, network->all_global, always_detours ? 2 : 1, 2);
    if (legs > 0)
        flow_use(network->solver, flow, network->all_local, always_detours ? 1.5 * legs : legs,
                 1.5 * legs);
}

static bool use_links(struct network *network, uint32_t flow, const struct seat *from,
                      const struct seat *to)
{
    const bool is_local = from->group == to->group;
    if (!is_local && !has_way_between(network, from->group, to->group))
        return false;
    if (network->routing == ANAX_ROUTING_MINIMAL && is_local)
        return use_spread(network, flow, spread_within(network, from->router, to->router));
    if (network->routing == ANAX_ROUTING_MINIMAL &&
        !network_always_detours(network, from->group, to->group)) {
        use_bundle(network, flow, from->group, to->group, false);
        return use_spread(network, flow,
                          spread_to_gateways(network, from->router, to->group, OUTWARD)) &&
               use_spread(network, flow,
                          spread_to_gateways(network, to->router, from->group, INWARD));
    }
    use_whole(network, flow, network->routers[from->router][OUTWARD], 1);
    use_whole(network, flow, network->routers[to->router][INWARD], 1);
    if (!is_local)
        use_pools_between(network, flow, from->group, to->group);
    else if (network->group_local[from->group] != NO_INDEX)
        use_whole(network, flow, network->group_local[from->group],
                  network->routing == ANAX_ROUTING_VALIANT
                      ? 2 * network->leg_hops[from->group]
                      : anax_machine_hops(network->machine, from->router, to->router));
    return true;
}

bool network_route(struct network *network, uint32_t flow, int from_rank, int to_rank)
{
    const struct seat *from = &network->seats[from_rank], *to = &network->seats[to_rank];

    use_whole(network, flow, from->process[OUTWARD], 1);
    use_whole(network, flow, to->process[INWARD], 1);
    use_whole(network, flow, from->nic[OUTWARD], 1);
    use_whole(network, flow, to->nic[INWARD], 1);
    return from->router == to->router ||
           (use_links(network, flow, from, to) && flow_at(network->solver, flow)->limit > 0);
}

void network_hops(const struct network *network, int from_rank, int to_rank,
                  uint8_t hops[LINK_RANKS])
{
    const struct seat *from = &network->seats[from_rank], *to = &network->seats[to_rank];
    anax_route route = {0};

    memset(hops, 0, LINK_RANKS);
    anax_machine_routes(network->machine, from->router, to->router, ANAX_ROUTES_SHORTEST, &route,
                        1);
    for (int hop = 0; hop < route.hops; hop++)
        hops[anax_machine_link(network->machine, route.links[hop])->rank - 1]++;
    if (from->group != to->group && network_always_detours(network, from->group, to->group)) {
        hops[0] += network->leg_hops[from->group] > 0;
        hops[2] = 2;
    } else if (from->group == to->group && network->routing == ANAX_ROUTING_VALIANT) {
        hops[0] *= 2;
        hops[1] *= 2;
    }
}
