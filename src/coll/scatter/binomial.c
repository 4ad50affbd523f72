/* Each rank gets the blocks of its subtree, a stripe at a time, and passes its children theirs. */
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
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    struct tree tree;
    tree_binomial(team, arguments->root, &tree);
    struct chunk stripe;
    for (size_t index = 0; (stripe = chunk_of(bytes, team_stripe(team), index)).exists; index++)
        TRY(scatter_stripe(team, arguments, &tree, stripe));
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, p->steps + p->ranks / 4 + 1, 3 * p->bytes};
}

const struct algorithm scatter_binomial = {"binomial", run, cost, 0};
