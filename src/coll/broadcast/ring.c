/* Along a chain that starts at the root, in a pipeline. */
#include "coll/steps/ring.h"
#include "coll/broadcast/broadcast.h"
#include "coll/network/patterns.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct team ring = ring_of(team);
    struct tree tree;
    tree_chain(&ring, ring_member(team, arguments->root), &tree);
    return tree_broadcast(&ring, &tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}

const struct algorithm broadcast_ring = {"ring", run, cost_of_chain, chain_ns, .flags = STAYS_NEAR};
