/* Turning the traffic between ranks into bytes on each link. Within groups it is all put on the
 * minimal routes, whatever the routing. */
#include "tools/sim/network.h"

void link_loads_start(struct link_loads *loads, struct network *network, double *bytes)
{
    const size_t pairs = (size_t)network->groups * (size_t)network->groups;
    *loads = (struct link_loads){bytes, heap_allocate(network->heap, pairs, sizeof(double)),
                                 heap_allocate(network->heap, pairs, sizeof(double))};
}

static void add_spread(struct link_loads *loads, const struct network *network,
                       struct spread spread, double bytes)
{
    for (uint32_t i = spread.first; i < spread.first + spread.count; i++)
        loads->bytes[network->shares.items[i].link] += network->shares.items[i].part * bytes;
}

void link_loads_add(struct link_loads *loads, struct network *network, int from_rank, int to_rank,
                    double bytes, double detoured)
{
    const struct seat *from = &network->seats[from_rank], *to = &network->seats[to_rank];
    if (from->group == to->group) {
        add_spread(loads, network, spread_within(network, from->router, to->router), bytes);
        return;
    }
    if (network_always_detours(network, from->group, to->group))
        detoured = bytes;
    loads->direct[from->group * network->groups + to->group] += bytes - detoured;
    loads->detours[from->group * network->groups + to->group] += detoured;
    add_spread(loads, network, spread_to_gateways(network, from->router, to->group, OUTWARD),
               bytes);
    add_spread(loads, network, spread_to_gateways(network, to->router, from->group, INWARD), bytes);
}

/* Each third group takes a part in proportion to the slower of its two bundles. */
static void spread_detours(struct link_loads *loads, const struct network *network, int from,
                           int to)
{
    const int groups = network->groups;
    const double *rates = network->bundle_rates;
    double total = 0;
    for (int via = 0; via < groups; via++)
        total += MIN(rates[from * groups + via], rates[via * groups + to]);
    if (total == 0)
        loads->direct[from * groups + to] += loads->detours[from * groups + to];
    for (int via = 0; total > 0 && via < groups; via++) {
        const double bytes = loads->detours[from * groups + to] / total *
                             MIN(rates[from * groups + via], rates[via * groups + to]);
        loads->direct[from * groups + via] += bytes;
        loads->direct[via * groups + to] += bytes;
    }
}

void link_loads_finish(struct link_loads *loads, const struct network *network)
{
    const int groups = network->groups;
    for (int pair = 0; pair < groups * groups; pair++)
        if (loads->detours[pair] > 0)
            spread_detours(loads, network, pair / groups, pair % groups);
    for (int pair = 0; pair < groups * groups; pair++) {
        int first = 0;
        const int count =
            anax_machine_global_links(network->machine, pair / groups, pair % groups, &first);
        for (int i = first; i < first + count; i++)
            if (network->link_rates[i] > 0)
                loads->bytes[i] =
                    loads->direct[pair] * network->link_rates[i] / network->bundle_rates[pair];
    }
}
