/* Where ranks sit inside this host, as hwloc reports it. */
#ifndef ANAX_TOPO_HOST_H
#define ANAX_TOPO_HOST_H

#include "topo/cpus.h"

/* Equal numbers mean the same last-level cache, or the same NUMA node. */
struct seat {
    int32_t cache, numa;
};

/* Seats the host's ranks, given the CPUs that each may run on. Ranks that may run in several
 * places are taken to spread over them in order. On a machine that is only described
 * (HWLOC_SYNTHETIC, HWLOC_XMLFILE) they may run anywhere. Without hwloc all seats are the same. */
void host_seat_ranks(const struct cpu_mask *const *masks, int count, struct seat *seats);

#endif
