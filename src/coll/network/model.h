/* What an algorithm costs across hosts. */
#ifndef ANAX_COLL_NETWORK_MODEL_H
#define ANAX_COLL_NETWORK_MODEL_H

#include "coll/algorithm.h"

struct anax_machine;

/* Whole numbers, so that all ranks choose alike. Rates are in bytes a microsecond. */
struct network {
    uint64_t latency_ns; /* from process to process */
    uint64_t message_ns; /* for which a post occupies its sender */
    uint64_t rank_rate, host_rate;
    uint64_t group_rate; /* from one group to one other */
};

/* Without a machine, which may be NULL, the figures are those of TCP on 10 Gb/s Ethernet, with half
 * of that between groups. */
struct network network_of(const struct anax_machine *machine);

struct load load_of(const struct algorithm *algorithm, const struct problem *problem);

/* The time of the part of a load that is on the network. */
uint64_t network_ns(const struct network *network, const struct load *load);

#endif
