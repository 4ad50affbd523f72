/* Up a binomial tree, and down again. */
#include "coll/barrier/barrier.h"
#include "coll/network/patterns.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    (void)arguments;
    struct tree tree;
    tree_binomial(team, 0, &tree);
    return tree_barrier(team, &tree);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){2 * p->steps, 2 * p->steps, 0};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return tree_up_ns(p) + tree_down_ns(p);
}

const struct algorithm barrier_binomial = {"binomial", run, cost, ns_across_hosts, .flags = 0};
