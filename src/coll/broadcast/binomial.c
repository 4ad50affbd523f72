/* Down a binomial tree. */
#include "coll/broadcast/broadcast.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    struct tree tree;
    tree_binomial(team, arguments->root, &tree);
    return tree_broadcast(team, &tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, p->steps + 1, p->steps * (p->bytes + p->chunk)};
}

const struct algorithm broadcast_binomial = {"binomial", run, cost, 0};
