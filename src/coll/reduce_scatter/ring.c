/* Each block goes round the ring, gathering contributions, and ends at its owner. */
#include "coll/steps/ring.h"
#include "coll/network/patterns.h"
#include "coll/reduce_scatter/reduce_scatter.h"
#include "coll/steps/exchange.h"

/* One stripe of every block: what fits in half the workspace. */
static anax_status reduce_stripe(const struct team *team, const struct reduction *reduction,
                                 const void *send, const struct blocks *blocks, void *result,
                                 size_t stripe)
{
    const size_t width = team->work_bytes / 2;
    int owner = team_after(team, team->me, -1), block = team_rank(team, owner);
    struct chunk piece = chunk_of(block_bytes(blocks, block), width, stripe);
    struct outgoing out = {team_after(team, team->me, 1),
                           advance(send, block_at(blocks, block) + piece.at), piece.bytes};
    for (int step = 1; step < team->size; step++) {
        owner = team_after(team, owner, -1);
        block = team_rank(team, owner);
        piece = chunk_of(block_bytes(blocks, block), width, stripe);
        const bool is_own = owner == team->me;
        char *sum = is_own ? advance(result, piece.at) : team->work + (size_t)(step % 2) * width;
        TRY(exchange(team, out,
                     (struct incoming){team_after(team, team->me, -1), sum, piece.bytes, 0,
                                       reduction, advance(send, block_at(blocks, block) + piece.at),
                                       is_own ? reduction->divisor : 0}));
        out.data = sum;
        out.bytes = piece.bytes;
    }
    return ANAX_OK;
}

anax_status reduce_round_ring(const struct team *team, const struct reduction *reduction,
                              const void *send, const struct blocks *blocks, void *result)
{
    const struct team ring = ring_of(team);
    const size_t largest = largest_block(blocks, team->size);
    for (size_t stripe = 0; chunk_of(largest, team->work_bytes / 2, stripe).exists; stripe++)
        TRY(reduce_stripe(&ring, reduction, send, blocks, result, stripe));
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct blocks blocks = send_blocks(team, arguments);
    return reduce_round_ring(team, &reduction, arguments->send, &blocks, arguments->recv);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->peers + 1, 2 * p->peers, 2 * p->peers * p->block};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    const uint64_t stripes = MAX(divide_up(p->block, p->work_bytes / 2), 1);
    return product(stripes, ring_ns(p, p->block / stripes, REDUCING));
}

const struct algorithm reduce_scatter_ring = {"ring", run, cost, ns_across_hosts,
                                              .flags = STAYS_NEAR};
