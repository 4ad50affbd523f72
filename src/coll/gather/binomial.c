/* Each rank collects the blocks of its subtree, a stripe at a time, and passes them up together. */
#include "coll/gather/gather.h"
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
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    struct tree tree;
    tree_binomial(team, arguments->root, &tree);
    struct chunk stripe;
    for (size_t index = 0; (stripe = chunk_of(bytes, team_stripe(team), index)).exists; index++)
        TRY(gather_stripe(team, arguments, &tree, stripe));
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, p->steps + p->ranks / 4 + 1, 3 * p->bytes};
}

const struct algorithm gather_binomial = {"binomial", run, cost, 0};
