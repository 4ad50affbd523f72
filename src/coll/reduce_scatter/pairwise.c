/* In step s, each rank sends the block of the rank s places on, and adds what it gets to its own.
 */
#include "coll/reduce_scatter/reduce_scatter.h"

static anax_status reduce_chunk(const struct team *team, const struct reduction *reduction,
                                const void *send, const struct blocks *blocks, void *result,
                                size_t chunk_bytes, size_t index)
{
    const anax_dtype type = reduction->type, wide = dtype_accumulator(type);
    const struct chunk own = chunk_of(block_bytes(blocks, team->me), chunk_bytes, index);
    anax_source sources[] = {{advance(send, block_at(blocks, team->me) + own.at), type},
                             {NULL, type}};
    for (int step = 1; step < team->size; step++) {
        const int to = team_after(team, team->me, step), from = team_after(team, team->me, -step);
        const struct chunk given = chunk_of(block_bytes(blocks, to), chunk_bytes, index);
        if (given.exists)
            TRY(post_chunk(team, to, 0, advance(send, block_at(blocks, to) + given.at),
                           given.bytes));
        if (!own.exists)
            continue;
        const bool is_last = step == team->size - 1;
        const anax_destination sum = {is_last ? advance(result, own.at) : team->work,
                                      is_last ? type : wide, 0};
        const anax_move_spec move = move_of(own.bytes >> dtype_shift(type), sources, 2, &sum, 1,
                                            reduction->op, is_last ? reduction->divisor : 0);
        TRY(anax_take_move(team_channel(team, from), NULL, &move, team->stream));
        sources[0] = (anax_source){team->work, wide};
    }
    return ANAX_OK;
}

anax_status reduce_pairwise(const struct team *team, const struct reduction *reduction,
                            const void *send, const struct blocks *blocks, void *result)
{
    const size_t largest = largest_block(blocks, team->size);
    for (size_t index = 0; chunk_of(largest, team->post_limit, index).exists; index++)
        TRY(reduce_chunk(team, reduction, send, blocks, result, team->post_limit, index));
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct blocks blocks = send_blocks(team, arguments);
    return reduce_pairwise(team, &reduction, arguments->send, &blocks, arguments->recv);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->peers + 1, 2 * p->peers, 2 * p->peers * p->block};
}

const struct algorithm reduce_scatter_pairwise = {"pairwise", run, cost, .flags = ROUNDS_ONCE};
