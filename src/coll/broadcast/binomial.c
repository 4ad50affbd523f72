/* Down a binomial tree. */
#include "coll/broadcast/broadcast.h"
#include "coll/network/patterns.h"
#include "coll/steps/tree.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    struct tree tree;
    tree_binomial(team, arguments->root, &tree);
    return tree_broadcast(team, &tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}

const struct algorithm broadcast_binomial = {"binomial", run, cost_of_vector_on_tree, tree_down_ns,
                                             .flags = 0};
