/* Along a chain that ends at the root, in a pipeline. */
#include "coll/steps/ring.h"
#include "coll/network/patterns.h"
#include "coll/reduce/reduce.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct team ring = ring_of(team);
    struct tree tree;
    tree_chain(&ring, ring_member(team, arguments->root), &tree);
    return tree_reduce(&ring, &tree, &reduction, arguments->send, arguments->recv,
                       arguments->count);
}

const struct algorithm reduce_ring = {"ring", run, cost_of_chain, chain_ns,
                                      .flags = ROUNDS_ONCE | STAYS_NEAR};
