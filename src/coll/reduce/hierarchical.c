/* Up the tree of leaders: within each cache, then each NUMA node, then each host. */
#include "coll/reduce/reduce.h"
#include "coll/steps/hierarchy.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    struct tree tree;
    TRY(tree_of_leaders(team, arguments->root, &tree));
    return tree_reduce(team, &tree, &reduction, arguments->send, arguments->recv, arguments->count);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->tiers, p->tiers * p->group,
                         p->tiers * (p->group - 1) * p->bytes + p->tiers * p->chunk};
}

const struct algorithm reduce_hierarchical = {"hierarchical", run, cost,
                                              .flags = ROUNDS_ONCE | STAYS_NEAR};
