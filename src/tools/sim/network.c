/* Making the resources. */
#include "tools/sim/network.h"

#include <math.h>

#define ALLOCATE(network, pointer, count)                                                          \
    ((pointer) = heap_allocate((network)->heap, (size_t)(count), sizeof *(pointer)))

uint32_t network_add_part(struct network *network, struct part part, double capacity,
                          anax_parameter cause)
{
    *VECTOR_ADD(network->heap, &network->parts) = part;
    return solver_add_resource(network->solver, capacity, (uint8_t)cause);
}

static uint32_t add_if_fillable(struct network *network, struct part part, double capacity,
                                anax_parameter cause, double most_traffic)
{
    return most_traffic > capacity ? network_add_part(network, part, capacity, cause) : NO_INDEX;
}

/* What the ranks of a router, of a group and of the job can send at most. */
struct supply {
    double *of_router, *of_group, total;
};

struct tenancy {
    int ranks, seated;
    int first_on_nic[ANAX_MAX_NICS];
};

/* The ranks of a node take its NICs in turn. */
static void seat_rank(struct network *network, int rank, int index, struct tenancy *tenancy,
                      struct supply *supply)
{
    const double *figures = network->figures;
    const anax_node *node = anax_machine_node(network->machine, index);
    const int nics = anax_machine_describe(network->machine)->shape.nics_per_node;
    const int turn = tenancy->seated++, nic = turn % nics;
    const int sharers = (tenancy->ranks - nic + nics - 1) / nics;
    const double wanted = sharers * figures[ANAX_PROCESS_RATE];
    struct seat *seat = &network->seats[rank];

    if (turn == nic)
        tenancy->first_on_nic[nic] = rank;
    *seat = network->seats[tenancy->first_on_nic[nic]];
    seat->node = index;
    seat->router = node->nic_routers[nic];
    seat->group = node->group;
    for (enum direction way = 0; way < DIRECTIONS; way++) {
        if (turn == nic)
            seat->nic[way] =
                add_if_fillable(network, (struct part){PART_NIC, way, index},
                                figures[ANAX_INJECTION_RATE], ANAX_INJECTION_RATE, wanted);
        seat->process[way] =
            add_if_fillable(network, (struct part){PART_PROCESS, way, rank},
                            figures[ANAX_PROCESS_RATE], ANAX_PROCESS_RATE,
                            seat->nic[way] == NO_INDEX ? INFINITY : figures[ANAX_INJECTION_RATE]);
    }
    const double fastest = MAX(figures[ANAX_COPY_RATE], figures[ANAX_REDUCE_RATE]);
    seat->memory = turn > 0 ? network->seats[tenancy->first_on_nic[0]].memory
                            : add_if_fillable(network, (struct part){PART_MEMORY, .index = index},
                                              figures[ANAX_HOST_RATE], ANAX_HOST_RATE,
                                              tenancy->ranks * fastest);

    const double rate = MIN(wanted, figures[ANAX_INJECTION_RATE]) / sharers;
    network->nodes_used += turn == 0;
    network->groups_used += supply->of_group[seat->group] == 0;
    supply->of_router[seat->router] += rate;
    supply->of_group[seat->group] += rate;
    supply->total += rate;
}

static void seat_ranks(struct network *network, const anax_sim_setup *setup, struct supply *supply)
{
    struct tenancy *tenancies;
    ALLOCATE(network, tenancies, anax_machine_describe(network->machine)->nodes);
    ALLOCATE(network, network->seats, setup->ranks);
    for (int rank = 0; rank < setup->ranks; rank++)
        tenancies[setup->node_of_rank[rank]].ranks++;
    for (int rank = 0; rank < setup->ranks; rank++) {
        const int node = setup->node_of_rank[rank];
        seat_rank(network, rank, node, &tenancies[node], supply);
    }
    heap_free(tenancies);
}

/* The rates of the links, added up. */
struct capacities {
    double (*of_router)[DIRECTIONS], (*global)[DIRECTIONS], *local;
    double all_local, all_global;
};

static void rate_links(struct network *network, const anax_sim_setup *setup,
                       struct capacities *sums)
{
    const anax_machine *machine = network->machine;
    const int links = anax_machine_describe(machine)->links;
    for (int i = 0; i < links; i++)
        network->link_rates[i] = anax_machine_link(machine, i)->rate;
    for (int i = 0; i < setup->fault_count; i++)
        network->link_rates[setup->faults[i].link] *= setup->faults[i].factor;
    for (int i = 0; i < links; i++) {
        const anax_link *link = anax_machine_link(machine, i);
        const int from = anax_machine_router(machine, link->from)->group;
        const int to = anax_machine_router(machine, link->to)->group;
        const double rate = network->link_rates[i];
        sums->of_router[link->from][OUTWARD] += rate;
        sums->of_router[link->to][INWARD] += rate;
        if (from == to) {
            sums->local[from] += rate;
            sums->all_local += rate;
            continue;
        }
        network->bundle_rates[from * network->groups + to] += rate;
        sums->global[from][OUTWARD] += rate;
        sums->global[to][INWARD] += rate;
        sums->all_global += rate;
    }
}

static double mean_leg_hops(const anax_machine *machine, const anax_group *group)
{
    int hops = 0;
    for (int i = 0; i < group->routers; i++)
        hops += anax_machine_hops(machine, group->first_router, group->first_router + i);
    return (double)hops / group->routers;
}

static void make_pools(struct network *network, const struct capacities *sums,
                       const struct supply *supply)
{
    const anax_machine *machine = network->machine;
    double longest_leg = 0;
    for (int router = 0; router < anax_machine_describe(machine)->routers; router++)
        for (enum direction way = 0; way < DIRECTIONS; way++)
            network->routers[router][way] = add_if_fillable(
                network, (struct part){PART_ROUTER, way, router}, sums->of_router[router][way],
                ANAX_RANK1_RATE, supply->of_router[router]);
    for (int group = 0; group < network->groups; group++) {
        const double leg = mean_leg_hops(machine, anax_machine_group(machine, group));
        network->leg_hops[group] = leg;
        longest_leg = MAX(longest_leg, leg);
        network->group_local[group] = add_if_fillable(
            network, (struct part){PART_GROUP_LOCAL, .index = group}, sums->local[group],
            ANAX_RANK1_RATE, leg > 0 ? 2 * MAX(leg, 1) * supply->of_group[group] : 0);
        for (enum direction way = 0; way < DIRECTIONS; way++)
            network->group_global[group][way] =
                add_if_fillable(network, (struct part){PART_GROUP_GLOBAL, way, group},
                                sums->global[group][way], ANAX_RANK3_RATE, supply->of_group[group]);
    }
    network->all_local =
        add_if_fillable(network, (struct part){.kind = PART_ALL_LOCAL}, sums->all_local,
                        ANAX_RANK1_RATE, 3 * longest_leg * supply->total);
    network->all_global = add_if_fillable(network, (struct part){.kind = PART_ALL_GLOBAL},
                                          sums->all_global, ANAX_RANK3_RATE, 2 * supply->total);
}

void network_build(struct network *network, struct solver *solver, const anax_sim_setup *setup)
{
    const anax_machine_info *info = anax_machine_describe(setup->machine);
    struct capacities sums = {0};
    struct supply supply = {0};

    *network = (struct network){solver, solver->heap, setup->machine, setup->routing,
                                .groups = info->groups};
    for (anax_parameter parameter = 0; parameter < (anax_parameter)PARAMETERS; parameter++)
        network->figures[parameter] = anax_machine_parameter(setup->machine, parameter, NULL);
    ALLOCATE(network, network->link_rates, info->links);
    ALLOCATE(network, network->links, info->links);
    ALLOCATE(network, network->bundle_rates, info->groups * info->groups);
    ALLOCATE(network, network->bundles, info->groups * info->groups);
    ALLOCATE(network, network->routers, info->routers);
    ALLOCATE(network, network->leg_hops, info->groups);
    ALLOCATE(network, network->group_local, info->groups);
    ALLOCATE(network, network->group_global, info->groups);
    ALLOCATE(network, sums.of_router, info->routers);
    ALLOCATE(network, sums.global, info->groups);
    ALLOCATE(network, sums.local, info->groups);
    ALLOCATE(network, supply.of_router, info->routers);
    ALLOCATE(network, supply.of_group, info->groups);

    seat_ranks(network, setup, &supply);
    rate_links(network, setup, &sums);
    make_pools(network, &sums, &supply);
}

void describe_part(const struct network *network, struct part part, char *text, size_t room)
{
    const anax_machine *machine = network->machine;
    const char *way = part.direction == OUTWARD ? "out of" : "into";
    const anax_router *router = anax_machine_router(machine, part.index);

    switch (part.kind) {
    case PART_PROCESS:
        snprintf(text, room, "the traffic %s rank %d", way, part.index);
        break;
    case PART_NIC:
        snprintf(text, room, "the NIC %s %s", way, anax_machine_node(machine, part.index)->host);
        break;
    case PART_MEMORY:
        snprintf(text, room, "the memory of %s", anax_machine_node(machine, part.index)->host);
        break;
    case PART_LINK: {
        const anax_link *link = anax_machine_link(machine, part.index);
        router = anax_machine_router(machine, link->from);
        const anax_router *to = anax_machine_router(machine, link->to);
        snprintf(text, room, "the link from router %d,%d,%d to %d,%d,%d", router->x, router->y,
                 router->z, to->x, to->y, to->z);
        break;
    }
    case PART_BUNDLE:
        snprintf(text, room, "the links from group %d to group %d",
                 anax_machine_group(machine, part.index / network->groups)->x,
                 anax_machine_group(machine, part.index % network->groups)->x);
        break;
    case PART_ROUTER:
        snprintf(text, room, "the links %s router %d,%d,%d", way, router->x, router->y, router->z);
        break;
    case PART_GROUP_LOCAL:
        snprintf(text, room, "the links within group %d",
                 anax_machine_group(machine, part.index)->x);
        break;
    case PART_GROUP_GLOBAL:
        snprintf(text, room, "the global links %s group %d", way,
                 anax_machine_group(machine, part.index)->x);
        break;
    case PART_ALL_LOCAL:
        snprintf(text, room, "all links within groups");
        break;
    case PART_ALL_GLOBAL:
        snprintf(text, room, "all global links");
        break;
    }
}
