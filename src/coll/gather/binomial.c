/* Each rank collects the blocks of its subtree, a stripe at a time, and passes them up together. */
#include "coll/gather/gather.h"
#include "coll/network/patterns.h"
#include "coll/steps/tree.h"

static anax_status gather_stripe(const struct team *team, const anax_arguments *arguments,
                                 const struct tree *tree, struct chunk stripe)
{
    const int place = team_after(team, team->me, -arguments->root);
    copy_bytes(team, team->work, advance(arguments->send, stripe.at), stripe.bytes, 0);
    for (int i = tree->child_count - 1; i >= 0; i--) {
        const int child = tree->children[i], distance = team_after(team, child, -team->me);
        const size_t span = (size_t)binomial_span(team->size, place + distance);
        TRY(receive(team, (struct incoming){child, team->work + (size_t)distance * stripe.bytes,
                                            .bytes = span * stripe.bytes}));
    }
    if (tree->parent != NOBODY)
        return send_to(team, tree->parent, team->work,
                       (size_t)binomial_span(team->size, place) * stripe.bytes);
    const struct blocks blocks = recv_blocks(team, arguments);
    for (int i = 0; i < team->size; i++)
        copy_bytes(
            team,
            advance(arguments->recv, block_at(&blocks, team_after(team, team->me, i)) + stripe.at),
            team->work + (size_t)i * stripe.bytes, stripe.bytes, team->cold);
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    return tree_each_stripe(team, arguments, gather_stripe);
}

const struct algorithm gather_binomial = {"binomial", run, cost_of_blocks_on_tree,
                                          blocks_on_tree_ns, .flags = 0};
