/* Along a chain that starts at the root, in a pipeline. */
#include "coll/broadcast/broadcast.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    struct tree tree;
    tree_chain(team, arguments->root, &tree);
    return tree_broadcast(team, &tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->peers, 2 * p->peers, 2 * (p->bytes + p->peers * p->chunk)};
}

const struct algorithm broadcast_ring = {"ring", run, cost, STAYS_NEAR};
