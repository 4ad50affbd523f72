/* Up the tree of leaders, and down again. */
#include "coll/barrier/barrier.h"
#include "coll/steps/hierarchy.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    (void)arguments;
    struct tree tree;
    TRY(tree_of_leaders(team, 0, &tree));
    return tree_barrier(team, &tree);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){2 * p->tiers, 2 * p->tiers * (p->group - 1), 0};
}

const struct algorithm barrier_hierarchical = {"hierarchical", run, cost, .flags = STAYS_NEAR};
