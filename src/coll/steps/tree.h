/* Broadcasting down a tree and reducing up it, in pipelined chunks. */
#ifndef ANAX_COLL_STEPS_TREE_H
#define ANAX_COLL_STEPS_TREE_H

#include "coll/steps/exchange.h"

enum { MOST_CHILDREN = 128 };

/* One member's place in a tree. */
struct tree {
    int parent; /* NOBODY at the root */
    int child_count;
    int children[MOST_CHILDREN]; /* the largest subtree first */
};

void tree_binomial(const struct team *team, int root, struct tree *tree);
void tree_chain(const struct team *team, int root, struct tree *tree);

/* In a binomial tree, how many members the subtree of the one `place` after the root holds. They
 * follow it directly. */
static inline int binomial_span(int size, int place)
{
    return place == 0 ? size : MIN(place & -place, size - place);
}

typedef anax_status (*stripe_function)(const struct team *team, const anax_arguments *arguments,
                                       const struct tree *tree, struct chunk stripe);

/* Gives `visit` the binomial tree, for each stripe of all blocks that the workspace holds. */
anax_status tree_each_stripe(const struct team *all, const anax_arguments *arguments,
                             stripe_function visit);

anax_status tree_broadcast(const struct team *team, const struct tree *tree, void *buffer,
                           size_t bytes);

/* Partial results travel in the accumulator's type, so it rounds once. */
anax_status tree_reduce(const struct team *team, const struct tree *tree,
                        const struct reduction *reduction, const void *send, void *result,
                        size_t count);

/* Returns at the root once every member has called it. */
anax_status tree_arrive(const struct team *team, const struct tree *tree);

/* Up and then down. */
anax_status tree_barrier(const struct team *team, const struct tree *tree);
anax_status tree_allreduce(const struct team *team, const struct tree *tree,
                           const anax_arguments *arguments);

#endif
