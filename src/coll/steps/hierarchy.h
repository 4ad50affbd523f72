/* The ranks in nested groups: by cache, then by NUMA node, then by host. A large domain is cut into
 * several groups, so no rank deals with more than a few others at any level. */
#ifndef ANAX_COLL_STEPS_HIERARCHY_H
#define ANAX_COLL_STEPS_HIERARCHY_H

#include "coll/steps/tree.h"

enum { LARGEST_GROUP = 8, MOST_TIERS = 16 };

/* This rank's group at one level. Each member below `lanes` goes on to the next level, where it
 * meets the same-numbered members of other groups. */
struct tier {
    int ranks[LARGEST_GROUP];
    int size, me;
    int lanes; /* the size of the level's smallest group; 0 at the top */
    bool is_local;
};

struct hierarchy {
    int tier_count; /* the levels that this rank reaches */
    struct tier tiers[MOST_TIERS];
    int towards[]; /* for each rank, the neighbour through which the tree of leaders reaches it */
};

/* Builds it on first use; free() frees it. The team is the whole communicator. */
anax_status hierarchy_of(const struct team *team, const struct hierarchy **hierarchy);

/* The tree in which each group hangs from its first member, turned so that `root` is on top. */
anax_status tree_of_leaders(const struct team *team, int root, struct tree *tree);

#endif
