/* Every rank posts each block to its owner, who folds them as they come. */
#include "coll/network/patterns.h"
#include "coll/reduce_scatter/reduce_scatter.h"
#include "coll/steps/fold.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct blocks blocks = send_blocks(team, arguments);
    return fold_blocks(team, &reduction, arguments->send, &blocks, team->size, arguments->recv);
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return all_pairs_ns(p, p->block, REDUCING);
}

const struct algorithm reduce_scatter_eager = {"eager", run, cost_of_all_pairs, ns_across_hosts,
                                               .flags = KEEPS_ORDER | ROUNDS_ONCE};
