/* A machine as the solver's resources, and which of them the traffic between two ranks uses.
 *
 * Traffic is a fluid that spreads over all its routes. The global links between two groups fill
 * evenly, so they are one resource. Minimal routing meets every local link by itself. The other
 * routings can take any link, and so meet pools of them: those of a router, of a group and of the
 * machine. A pool that the job's ranks could never fill is left out. */
#ifndef ANAX_TOOLS_SIM_NETWORK_H
#define ANAX_TOOLS_SIM_NETWORK_H

#include "tools/sim/solver.h"

#include <anax/tools/sim.h>

enum { PARAMETERS = ANAX_HOST_LATENCY + 1, LINK_RANKS = 3 };
enum direction { OUTWARD, INWARD, DIRECTIONS };

/* What a resource stands for. */
struct part {
    enum {
        PART_PROCESS, /* of the rank `index` */
        PART_NIC,     /* of the node `index` */
        PART_MEMORY,  /* likewise */
        PART_LINK,
        PART_BUNDLE, /* from group `index / groups` to group `index % groups` */
        PART_ROUTER,
        PART_GROUP_LOCAL,
        PART_GROUP_GLOBAL,
        PART_ALL_LOCAL,
        PART_ALL_GLOBAL
    } kind;
    enum direction direction;
    int index;
};

/* Where a rank is. Its resources may be NO_INDEX. */
struct seat {
    int node, router, group;
    uint32_t process[DIRECTIONS], nic[DIRECTIONS], memory;
};

/* The part of some traffic that crosses a link. */
struct share {
    int link;
    float part;
};

struct spread {
    uint32_t first, count; /* in `shares` */
    bool is_cut;
};

struct network {
    struct solver *solver;
    struct heap *heap;
    const anax_machine *machine;
    anax_routing routing;
    double figures[PARAMETERS];
    int groups, nodes_used, groups_used;
    struct seat *seats;
    double *link_rates;   /* after the faults */
    double *bundle_rates; /* by pair of groups */
    double *leg_hops;     /* by group: the mean between two of its routers */

    VECTOR(struct part) parts; /* by resource */
    uint32_t *links, *bundles; /* 1 + the resource, or 0 until it is needed */
    uint32_t (*routers)[DIRECTIONS], (*group_global)[DIRECTIONS];
    uint32_t *group_local, all_local, all_global;

    struct index spread_index;
    VECTOR(struct spread) spreads;
    VECTOR(struct share) shares;
};

/* `setup` has been checked. */
void network_build(struct network *network, struct solver *solver, const anax_sim_setup *setup);

uint32_t network_add_part(struct network *network, struct part part, double capacity,
                          anax_parameter cause);

/* For ranks on different nodes: gives a new flow its resources. Returns false if the faults leave
 * no route. */
bool network_route(struct network *network, uint32_t flow, int from, int to);

/* Counts the links of each rank that set the latency between them. */
void network_hops(const struct network *network, int from, int to, uint8_t hops[LINK_RANKS]);

/* Whether all their traffic goes by way of a third group. */
bool network_always_detours(const struct network *network, int from_group, int to_group);

/* How minimal routes spread between two routers of a group. */
struct spread spread_within(struct network *network, int from, int to);

/* The same between a router and its group's links to or from another group, which has some. */
struct spread spread_to_gateways(struct network *network, int router, int other_group,
                                 enum direction direction);

/* ---- What the links carried ---- */

struct link_loads {
    double *bytes;            /* by link */
    double *direct, *detours; /* by pair of groups */
};

void link_loads_start(struct link_loads *loads, struct network *network, double *bytes);

/* `detoured` is the part of `bytes` that the solver sent by detours. */
void link_loads_add(struct link_loads *loads, struct network *network, int from, int to,
                    double bytes, double detoured);
void link_loads_finish(struct link_loads *loads, const struct network *network);

void describe_part(const struct network *network, struct part part, char *text, size_t room);

#endif
