/* Each block is passed on from neighbour to neighbour. */
#include "coll/allgather/allgather.h"
#include "coll/steps/exchange.h"

anax_status gather_round_ring(const struct team *team, void *recv, const struct blocks *blocks)
{
    const int next = team_after(team, team->me, 1), previous = team_after(team, team->me, -1);
    for (int step = 0; step < team->size - 1; step++) {
        const int leaving = team_after(team, team->me, -step);
        const int arriving = team_after(team, leaving, -1);
        TRY(exchange(team,
                     (struct outgoing){next, advance(recv, block_at(blocks, leaving)),
                                       block_bytes(blocks, leaving)},
                     (struct incoming){previous, advance(recv, block_at(blocks, arriving)),
                                       block_bytes(blocks, arriving), .flags = team->cold}));
    }
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks blocks = recv_blocks(team, arguments);
    place_own_block(team, arguments, &blocks);
    return gather_round_ring(team, arguments->recv, &blocks);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->peers + 1, 2 * p->peers, 2 * p->peers * p->block};
}

const struct algorithm allgather_ring = {"ring", run, cost, STAYS_NEAR};
