/* Down the tree of leaders, so the data enters each host, NUMA node and cache once. */
#include "coll/broadcast/broadcast.h"
#include "coll/steps/hierarchy.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    struct tree tree;
    TRY(tree_of_leaders(team, arguments->root, &tree));
    return tree_broadcast(team, &tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->tiers, p->tiers * p->group,
                         p->tiers * (p->group - 1) * p->bytes + p->tiers * p->chunk};
}

const struct algorithm broadcast_hierarchical = {"hierarchical", run, cost, .flags = STAYS_NEAR};
