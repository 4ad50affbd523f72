/* Where the ranks are in the network. It is the same on all ranks and never changes, so virtual
 * ranks share one. */
#ifndef ANAX_COLL_NETWORK_ATLAS_H
#define ANAX_COLL_NETWORK_ATLAS_H

#include "coll/network/ladder.h"

#include <anax/comm.h>

/* Which layers a ladder follows. Both follow caches, NUMA nodes and hosts. */
enum layering { BY_HOST, BY_GROUP };

/* How many domains a layer has, and how many ranks the largest and the smallest hold. */
struct census {
    int count, most, least;
};

struct atlas {
    int size;
    const int *host_of_rank;
    const int *order; /* by place: the ranks by group, chassis, router, host, NUMA node and cache */
    const int *places;           /* by rank */
    int *leaders;                /* the first rank of each host, in that order */
    struct census hosts, groups; /* one group, unless the groups are known */
    const struct ladder *ladders[2];
    const struct rung *host_rung; /* whose domains are the hosts */
    struct ladder built[2];
    int users;
};

anax_status atlas_create(const anax_comm *comm, bool knows_groups, struct atlas **atlas);

/* Accepts NULL. */
void atlas_destroy(struct atlas *atlas);

#endif
