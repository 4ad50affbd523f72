/* How long one step of an algorithm takes across hosts. It follows the simulator's model, in
 * closed form. */
#ifndef ANAX_COLL_NETWORK_MODEL_H
#define ANAX_COLL_NETWORK_MODEL_H

#include "base/common.h"

struct anax_machine;

/* How far a post travels. */
enum reach { TO_A_NEIGHBOUR, WITHIN_A_GROUP, BETWEEN_GROUPS, REACHES };

/* Whole numbers, so that all ranks choose alike. Rates are in bytes a microsecond. */
struct network {
    bool is_known;       /* the figures are a machine's */
    uint64_t latency_ns; /* from process to process, without the hops */
    uint64_t hops_ns[REACHES];
    uint64_t message_ns;  /* for which a post occupies its sender */
    uint64_t eager_bytes; /* a longer post first waits for a round trip over the hops */
    uint64_t rank_rate, host_rate;
    uint64_t group_rate; /* from one group to one other */
    uint64_t copy_rate, reduce_rate;
    uint64_t local_trip_ns, local_message_ns; /* within a host */
};

/* Without a machine, which may be NULL, the figures are those of TCP on 10 Gb/s Ethernet, with half
 * of that between groups, and `copy_rate` holds for reducing too. The last two are left at 0. */
struct network network_of(const struct anax_machine *machine, uint64_t copy_rate);

/* Ranks post to some peers at once, and take what comes. Long messages go in rounds of one chunk
 * for each peer, with the posts a round ahead of the takes. The figures are the busiest rank's. */
struct step {
    uint64_t rounds;            /* at least 1 */
    uint64_t posts, post_bytes; /* to other hosts in a round, and the size of one */
    enum reach reach;
    /* In all rounds: the most that leaves or enters a rank and a host, and that goes from one group
     * to another. */
    uint64_t rank_bytes, host_bytes, group_bytes;
    uint64_t local_messages; /* posts and takes within the host */
    uint64_t copied, reduced;
    bool is_unordered; /* takes are not in the order of arrival, so the first may need the last post
                        */
};

/* Until the last take ends. */
uint64_t step_ns(const struct network *network, const struct step *step);

/* What it adds to a pipeline of such steps, in which nothing waits for latency. */
uint64_t step_period_ns(const struct network *network, const struct step *step);

/* Until the first of its posts has arrived. */
uint64_t step_lead_ns(const struct network *network, const struct step *step);

/* From the start of a post until it arrives, but for its time on the wire. */
uint64_t step_trip_ns(const struct network *network, const struct step *step);

/* Products and times stop at this, so that sums of them cannot overflow. */
#define MODEL_MOST ((uint64_t)1 << 52)

static inline uint64_t product(uint64_t a, uint64_t b)
{
    uint64_t result;
    return __builtin_mul_overflow(a, b, &result) ? MODEL_MOST : MIN(result, MODEL_MOST);
}

static inline uint64_t transfer_ns(uint64_t bytes, uint64_t rate)
{
    return MIN(MIN(bytes, MODEL_MOST) * 1000 / rate, MODEL_MOST);
}

#endif
