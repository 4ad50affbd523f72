/* Every rank signals every other. */
#include "coll/barrier/barrier.h"
#include "coll/network/patterns.h"

static FLATTEN anax_status run(const struct team *team, const anax_arguments *arguments)
{
    (void)arguments;
    return meet_all(team);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){1, 2 * p->peers, 0};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return all_pairs_ns(p, 0, COPYING);
}

const struct algorithm barrier_eager = {"eager", run, cost, ns_across_hosts, .flags = 0};
