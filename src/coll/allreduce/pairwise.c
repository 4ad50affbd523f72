/* A pairwise reduce-scatter, then a pairwise allgather. */
#include "coll/allgather/allgather.h"
#include "coll/allreduce/allreduce.h"
#include "coll/reduce_scatter/reduce_scatter.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct blocks blocks =
        blocks_split(dtype_bytes(arguments->type, arguments->count), team->size);
    TRY(reduce_pairwise(team, &reduction, arguments->send, &blocks,
                        advance(arguments->recv, block_at(&blocks, team->me))));
    return gather_pairwise(team, arguments->recv, &blocks);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){2 * p->peers, 4 * p->peers, 4 * p->peers * p->block};
}

const struct algorithm allreduce_pairwise = {"pairwise", run, cost, .flags = ROUNDS_ONCE};
