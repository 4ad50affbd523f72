/* Along a chain that ends at the root, in a pipeline. */
#include "coll/reduce/reduce.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    struct tree tree;
    tree_chain(team, arguments->root, &tree);
    return tree_reduce(team, &tree, &reduction, arguments->send, arguments->recv, arguments->count);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->peers, 2 * p->peers, 2 * (p->bytes + p->peers * p->chunk)};
}

const struct algorithm reduce_ring = {"ring", run, cost, ROUNDS_ONCE | STAYS_NEAR};
