/* Each rank gets the blocks of its subtree, a stripe at a time, and passes its children theirs. */
#include "coll/network/patterns.h"
#include "coll/scatter/scatter.h"
#include "coll/steps/tree.h"

static anax_status scatter_stripe(const struct team *team, const anax_arguments *arguments,
                                  const struct tree *tree, struct chunk stripe)
{
    const int place = team_after(team, team->me, -arguments->root);
    if (tree->parent == NOBODY) {
        const struct blocks blocks = send_blocks(team, arguments);
        for (int i = 0; i < team->size; i++)
            copy_bytes(team, team->work + (size_t)i * stripe.bytes,
                       advance(arguments->send,
                               block_at(&blocks, team_after(team, team->me, i)) + stripe.at),
                       stripe.bytes, 0);
    } else {
        const size_t span = (size_t)binomial_span(team->size, place);
        TRY(receive(team,
                    (struct incoming){tree->parent, team->work, .bytes = span * stripe.bytes}));
    }
    for (int i = 0; i < tree->child_count; i++) {
        const int child = tree->children[i], distance = team_after(team, child, -team->me);
        TRY(send_to(team, child, team->work + (size_t)distance * stripe.bytes,
                    (size_t)binomial_span(team->size, place + distance) * stripe.bytes));
    }
    /* The root's `send` must not be written, even with the same bytes. */
    const void *own =
        tree->parent == NOBODY
            ? advance(arguments->send,
                      dtype_bytes(arguments->type, arguments->count) * (size_t)team->me + stripe.at)
            : team->work;
    return copy_bytes(team, advance(arguments->recv, stripe.at), own, stripe.bytes, team->cold);
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    return tree_each_stripe(team, arguments, scatter_stripe);
}

const struct algorithm scatter_binomial = {"binomial", run, cost_of_blocks_on_tree,
                                           blocks_on_tree_ns, .flags = 0};
