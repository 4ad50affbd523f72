/* Up a binomial tree to rank 0, and down again. */
#include "coll/allreduce/allreduce.h"
#include "coll/network/patterns.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    struct tree tree;
    tree_binomial(team, 0, &tree);
    return tree_allreduce(team, &tree, arguments);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){2 * p->steps, 2 * p->steps, (2 * p->steps + 2) * p->bytes};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return tree_up_ns(p) + tree_down_ns(p);
}

const struct algorithm allreduce_binomial = {"binomial", run, cost, ns_across_hosts,
                                             .flags = ROUNDS_ONCE};
