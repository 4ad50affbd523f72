#include "coll/steps/tree.h"

#include "coll/network/workspace.h"

void tree_binomial(const struct team *team, int root, struct tree *tree)
{
    const int place = team_after(team, team->me, -root);
    const int span = binomial_span(team->size, place);
    tree->parent = place ? team_after(team, team->me, -(place & -place)) : NOBODY;
    tree->child_count = 0;
    for (int distance = 1 << ceil_log2((uint64_t)span) >> 1; distance > 0; distance /= 2)
        tree->children[tree->child_count++] = team_after(team, team->me, distance);
}

void tree_chain(const struct team *team, int root, struct tree *tree)
{
    tree->parent = team->me == root ? NOBODY : team_after(team, team->me, -1);
    tree->children[0] = team_after(team, team->me, 1);
    tree->child_count = tree->children[0] != root;
}

anax_status tree_each_stripe(const struct team *all, const anax_arguments *arguments,
                             stripe_function visit)
{
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    struct team team;
    TRY(team_with_room(all, team_stripe_room(all, bytes), &team));
    struct tree tree;
    tree_binomial(all, arguments->root, &tree);
    struct chunk stripe;
    for (size_t index = 0; (stripe = chunk_of(bytes, team_stripe(&team), index)).exists; index++)
        TRY(visit(&team, arguments, &tree, stripe));
    return ANAX_OK;
}

anax_status tree_broadcast(const struct team *team, const struct tree *tree, void *buffer,
                           size_t bytes)
{
    const size_t chunk_bytes = team_chunk(team, bytes);
    const uint32_t flags = tree->child_count ? 0 : team->cold;
    struct chunk chunk;
    for (size_t index = 0; (chunk = chunk_of(bytes, chunk_bytes, index)).exists; index++) {
        char *data = advance(buffer, chunk.at);
        if (tree->parent != NOBODY)
            TRY(take_chunk(team, tree->parent, bytes, data, chunk.bytes, flags));
        for (int i = 0; i < tree->child_count; i++)
            TRY(post_chunk(team, tree->children[i], bytes, data, chunk.bytes));
    }
    return ANAX_OK;
}

static anax_status reduce_chunk(const struct team *team, const struct tree *tree,
                                const struct reduction *reduction, const void *own, void *result,
                                size_t count)
{
    const anax_dtype wide = dtype_accumulator(reduction->type);
    anax_source sources[] = {{own, reduction->type}, {NULL, wide}};
    for (int i = tree->child_count - 1; i >= 0; i--) { /* small subtrees are ready first */
        const bool is_last = i == 0 && tree->parent == NOBODY;
        const anax_destination destination =
            is_last ? (anax_destination){result, reduction->result_type, team->cold}
                    : (anax_destination){team->work, wide, 0};
        const anax_move_spec move = move_of(count, sources, 2, &destination, 1, reduction->op,
                                            is_last ? reduction->divisor : 0);
        TRY(anax_take_move(team_channel(team, tree->children[i]), NULL, &move, team->stream));
        sources[0] = (anax_source){team->work, wide};
    }
    if (tree->parent == NOBODY)
        return ANAX_OK;
    if (sources[0].type != wide) {
        convert(team, team->work, wide, own, reduction->type, count, 0);
        sources[0].address = team->work;
    }
    return post_chunk(team, tree->parent, 0, sources[0].address, dtype_bytes(wide, count));
}

anax_status tree_reduce(const struct team *team, const struct tree *tree,
                        const struct reduction *reduction, const void *send, void *result,
                        size_t count)
{
    const anax_dtype wide = dtype_accumulator(reduction->type);
    const size_t step = team_chunk(team, dtype_bytes(wide, count)) >> dtype_shift(wide);
    size_t at = 0;
    do {
        void *to = tree->parent == NOBODY ? advance(result, dtype_bytes(reduction->result_type, at))
                                          : NULL;
        TRY(reduce_chunk(team, tree, reduction, advance(send, dtype_bytes(reduction->type, at)), to,
                         MIN(step, count - at)));
    } while ((at += step) < count);
    return ANAX_OK;
}

anax_status tree_arrive(const struct team *team, const struct tree *tree)
{
    for (int i = tree->child_count - 1; i >= 0; i--)
        await_signal(team, tree->children[i]);
    return tree->parent == NOBODY ? ANAX_OK : signal_to(team, tree->parent);
}

anax_status tree_barrier(const struct team *team, const struct tree *tree)
{
    TRY(tree_arrive(team, tree));
    return tree_broadcast(team, tree, NULL, 0);
}

anax_status tree_allreduce(const struct team *team, const struct tree *tree,
                           const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    TRY(tree_reduce(team, tree, &reduction, arguments->send, arguments->recv, arguments->count));
    return tree_broadcast(team, tree, arguments->recv,
                          dtype_bytes(arguments->type, arguments->count));
}
