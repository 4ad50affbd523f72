/* In step s, each rank sends its block s places on. */
#include "coll/allgather/allgather.h"
#include "coll/steps/exchange.h"

anax_status gather_pairwise(const struct team *team, void *recv, const struct blocks *blocks)
{
    const char *own = advance(recv, block_at(blocks, team->me));
    for (int step = 1; step < team->size; step++) {
        const int from = team_after(team, team->me, -step);
        TRY(exchange(
            team,
            (struct outgoing){team_after(team, team->me, step), own, block_bytes(blocks, team->me)},
            (struct incoming){from, advance(recv, block_at(blocks, from)),
                              block_bytes(blocks, from), .flags = team->cold}));
    }
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks blocks = recv_blocks(team, arguments);
    place_own_block(team, arguments, &blocks);
    return gather_pairwise(team, arguments->recv, &blocks);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->peers + 1, 2 * p->peers, 2 * p->peers * p->block};
}

const struct algorithm allgather_pairwise = {"pairwise", run, cost, .flags = 0};
