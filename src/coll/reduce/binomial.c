/* Up a binomial tree. */
#include "coll/network/patterns.h"
#include "coll/reduce/reduce.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    struct tree tree;
    tree_binomial(team, arguments->root, &tree);
    return tree_reduce(team, &tree, &reduction, arguments->send, arguments->recv, arguments->count);
}

const struct algorithm reduce_binomial = {"binomial", run, cost_of_vector_on_tree, tree_up_ns,
                                          .flags = ROUNDS_ONCE};
