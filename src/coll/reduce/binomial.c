/* Up a binomial tree. */
#include "coll/reduce/reduce.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    struct tree tree;
    tree_binomial(team, arguments->root, &tree);
    return tree_reduce(team, &tree, &reduction, arguments->send, arguments->recv, arguments->count);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, p->steps + 1, p->steps * (p->bytes + p->chunk)};
}

const struct algorithm reduce_binomial = {"binomial", run, cost, ROUNDS_ONCE};
