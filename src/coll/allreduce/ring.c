/* A reduce-scatter round the ring, then an allgather round it. */
#include "coll/steps/ring.h"
#include "coll/allgather/allgather.h"
#include "coll/allreduce/allreduce.h"
#include "coll/network/patterns.h"
#include "coll/reduce_scatter/reduce_scatter.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct blocks blocks =
        blocks_split(dtype_bytes(arguments->type, arguments->count), team->size);
    TRY(reduce_round_ring(team, &reduction, arguments->send, &blocks,
                          advance(arguments->recv, block_at(&blocks, team->me))));
    return gather_round_ring(team, arguments->recv, &blocks);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){2 * p->peers, 4 * p->peers, 4 * p->peers * p->block};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return reduce_scatter_ring.ns_across_hosts(p) + ring_ns(p, p->block, COPYING);
}

const struct algorithm allreduce_ring = {"ring", run, cost, ns_across_hosts, .flags = STAYS_NEAR};
