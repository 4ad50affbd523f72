/* Each rank holds a run of blocks that starts at its own, and doubles it in every step. Blocks go
 * straight to their places, so no rotation is needed at the end. */
#include "coll/allgather/allgather.h"
#include "coll/steps/exchange.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks blocks = recv_blocks(team, arguments);
    char *recv = arguments->recv;
    place_own_block(team, arguments, &blocks);
    for (int held = 1; held < team->size; held *= 2) {
        const int to = team_after(team, team->me, -held), from = team_after(team, team->me, held);
        const size_t bytes = (size_t)MIN(held, team->size - held) * blocks.each;
        const size_t out_at = block_at(&blocks, team->me), in_at = block_at(&blocks, from);
        const size_t out = MIN(bytes, blocks.total - out_at), in = MIN(bytes, blocks.total - in_at);
        TRY(exchange(team, (struct outgoing){to, advance(recv, out_at), out},
                     (struct incoming){from, advance(recv, in_at), in, .flags = team->cold}));
        /* The rest of a run that wraps around the end. */
        TRY(exchange(
            team, (struct outgoing){out < bytes ? to : NOBODY, recv, bytes - out},
            (struct incoming){in < bytes ? from : NOBODY, recv, bytes - in, .flags = team->cold}));
    }
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, 3 * p->steps, 2 * p->bytes, p->peers * p->block, IN_PAIRS};
}

const struct algorithm allgather_bruck = {"bruck", run, cost, .flags = 0};
