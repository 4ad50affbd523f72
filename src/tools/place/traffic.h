/* What a traffic object holds, and how one is put together. */
#ifndef ANAX_TOOLS_PLACE_TRAFFIC_H
#define ANAX_TOOLS_PLACE_TRAFFIC_H

#include "tools/readers/source.h"

#include <anax/tools/place.h>

/* Of one pair. No sum of such can overflow. */
#define MOST_BYTES 1e30

struct anax_traffic {
    int ranks;
    size_t count, capacity;
    anax_traffic_pair *pairs;
    anax_pattern pattern; /* complete; without dimensions if the traffic has no grid */
};

/* Adds a pair to a draft, which starts as zeros. The caller has checked the ranks. */
anax_status traffic_add(anax_traffic *draft, int from, int to, double bytes);

/* Hands over the draft if `status` is ANAX_OK, and frees it if not. */
anax_status traffic_finish(anax_traffic *draft, anax_status status, anax_traffic **traffic);

anax_status check_rank_count(int ranks);
anax_status check_bytes(double bytes);

/* Refuses a node that the machine lacks, and an order that does not have each rank once. */
anax_status check_slots(const anax_machine *machine, int ranks, const int *slot_nodes,
                        const int *order);

/* The node of each rank, which the caller frees. It checks the slots. */
anax_status find_rank_nodes(const anax_machine *machine, int ranks, const int *slot_nodes,
                            const int *order, int **rank_nodes);

/* The public functions, for a source that is open. */
anax_status read_traffic(struct source *source, int ranks, anax_traffic **traffic);
anax_status read_order(struct source *source, const anax_machine *machine, int ranks,
                       const int *slot_nodes, int *order);

#endif
