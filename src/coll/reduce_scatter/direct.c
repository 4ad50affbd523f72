/* If all inputs are shareable, each owner reduces its block straight out of them, in one pass. */
#include "coll/reduce_scatter/reduce_scatter.h"
#include "coll/steps/fold.h"
#include "coll/steps/share.h"

struct block_offer {
    anax_ref block;
    uint64_t all_are_lent;
};

static void post_offers(const struct team *team, const void *send, const struct blocks *blocks,
                        bool *all_are_lent)
{
    struct block_offer offers[MOST_DIRECT];
    *all_are_lent = true;
    FOR_EACH_PEER (peer, team) {
        const size_t bytes = block_bytes(blocks, peer);
        offers[peer].block = lend(advance(send, block_at(blocks, peer)), bytes, team->stream);
        *all_are_lent &= bytes == 0 || is_lent(offers[peer].block);
    }
    FOR_EACH_PEER (peer, team) {
        offers[peer].all_are_lent = *all_are_lent;
        post_offer(team, peer, &offers[peer]);
    }
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    if (!team->is_local)
        return reduce_scatter_eager.run(team, arguments);
    const struct reduction reduction = reduction_of(team, arguments);
    const struct blocks blocks = send_blocks(team, arguments);
    struct block_offer offers[MOST_DIRECT];
    bool all_are_lent;
    post_offers(team, arguments->send, &blocks, &all_are_lent);
    FOR_EACH_PEER (peer, team) {
        TRY(take_offer(team, peer, &offers[peer]));
        all_are_lent &= offers[peer].all_are_lent != 0;
    }
    if (!all_are_lent)
        return fold_blocks(team, &reduction, arguments->send, &blocks, team->size, arguments->recv);

    const size_t bytes = block_bytes(&blocks, team->me);
    if (bytes) {
        anax_source sources[MOST_DIRECT];
        sources[team->me] =
            (anax_source){advance(arguments->send, block_at(&blocks, team->me)), reduction.type};
        FOR_EACH_PEER (peer, team)
            sources[peer] = (anax_source){
                borrow(team_rank(team, peer), offers[peer].block, bytes, team->stream),
                reduction.type};
        const anax_destination result = {arguments->recv, reduction.type, team->cold};
        const anax_move_spec move = move_of(bytes >> blocks.shift, sources, team->size, &result, 1,
                                            reduction.op, reduction.divisor);
        anax_move(&move, team->stream);
    }
    return meet_all(team);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){3, 4 * p->peers, 3 * p->peers * p->block / 2};
}

const struct algorithm reduce_scatter_direct = {"direct", run, cost,
                                                .flags = KEEPS_ORDER | ROUNDS_ONCE};
