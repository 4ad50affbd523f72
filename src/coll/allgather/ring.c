/* Each block is passed on from neighbour to neighbour. */
#include "coll/steps/ring.h"
#include "coll/allgather/allgather.h"
#include "coll/network/patterns.h"
#include "coll/steps/exchange.h"

anax_status gather_round_ring(const struct team *all, void *recv, const struct blocks *blocks)
{
    const struct team ring = ring_of(all), *team = &ring;
    const int next = team_after(team, team->me, 1), previous = team_after(team, team->me, -1);
    for (int step = 0; step < team->size - 1; step++) {
        const int leaving = team_rank(team, team_after(team, team->me, -step));
        const int arriving = team_rank(team, team_after(team, previous, -step));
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

static uint64_t ns_across_hosts(const struct problem *p)
{
    return copy_ns(p, p->block) + ring_ns(p, p->block, COPYING);
}

const struct algorithm allgather_ring = {"ring", run, cost, ns_across_hosts, .flags = STAYS_NEAR};
