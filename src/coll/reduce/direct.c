/* All ranks share the work: each reduces one block. If every buffer is shareable, it reads the
 * inputs and writes the root's output in one pass. Otherwise the blocks go through mailboxes. */
#include "coll/network/patterns.h"
#include "coll/reduce/reduce.h"
#include "coll/steps/deal.h"
#include "coll/steps/fold.h"
#include "coll/steps/share.h"

static anax_status reduce_in_place(const struct team *team, const anax_arguments *arguments,
                                   const struct offer *offers, size_t vector_bytes)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct blocks blocks = blocks_split(vector_bytes, team->size);
    const size_t at = block_at(&blocks, team->me), bytes = block_bytes(&blocks, team->me);
    const int root = arguments->root;
    anax_source sources[MOST_DIRECT];
    sources[team->me] = (anax_source){advance(arguments->send, at), reduction.type};
    FOR_EACH_PEER (peer, team)
        sources[peer] =
            (anax_source){borrow(peer, ref_advance(offers[peer].readable, at), bytes, team->stream),
                          reduction.type};
    const anax_destination result = {
        team->me == root
            ? advance(arguments->recv, at)
            : borrow(root, ref_advance(offers[root].writable, at), bytes, team->stream),
        reduction.type, team->cold};
    const anax_move_spec move = move_of(bytes >> dtype_shift(reduction.type), sources, team->size,
                                        &result, 1, reduction.op, reduction.divisor);
    anax_move(&move, team->stream);
    return meet_all(team);
}

static anax_status reduce_by_mail(const struct team *all, const anax_arguments *arguments,
                                  size_t vector_bytes)
{
    const struct reduction reduction = reduction_of(all, arguments);
    const bool is_root = all->me == arguments->root;
    const size_t half = all->work_bytes / 2, step = half * (size_t)all->size;
    struct team team = *all;
    team.cold = is_root ? all->cold : 0;
    struct chunk piece;
    for (size_t index = 0; (piece = chunk_of(vector_bytes, step, index)).exists; index++) {
        const struct blocks blocks = blocks_split(piece.bytes, team.size);
        char *recv = is_root ? advance(arguments->recv, piece.at) : NULL;
        char *share = is_root ? advance(recv, block_at(&blocks, team.me)) : team.work + half;
        TRY(fold_blocks(&team, &reduction, advance(arguments->send, piece.at), &blocks, team.size,
                        share));
        const struct deal gather = {.out = side_of_whole(arguments->root, arguments->root + 1,
                                                         share, block_bytes(&blocks, team.me)),
                                    .in = side_of_blocks(is_root ? team.size : 0, recv, &blocks)};
        TRY(deal_eagerly(&team, &gather));
    }
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    if (!team->is_local)
        return reduce_by_mail(team, arguments, bytes);
    struct offer offers[MOST_DIRECT], *own = &offers[team->me];
    *own = (struct offer){
        lend(arguments->send, bytes, team->stream),
        lend(arguments->recv, team->me == arguments->root ? bytes : 0, team->stream)};
    bool all_lend = is_lent(own->readable);
    FOR_EACH_PEER (peer, team)
        post_offer(team, peer, own);
    FOR_EACH_PEER (peer, team) {
        TRY(take_offer(team, peer, &offers[peer]));
        all_lend &= is_lent(offers[peer].readable);
    }
    if (all_lend && is_lent(offers[arguments->root].writable))
        return reduce_in_place(team, arguments, offers, bytes);
    /* Two ranks gain nothing from sharing the work if every byte must be copied anyway. */
    return team->size == 2 ? reduce_eager.run(team, arguments)
                           : reduce_by_mail(team, arguments, bytes);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){3, 5 * p->peers, 3 * p->peers * p->block / 2};
}

/* The results pass through the workspace, a stripe at a time. */
static uint64_t ns_across_hosts(const struct problem *p)
{
    const uint64_t stripes = MAX(divide_up(p->block, p->work_bytes / 2), 1),
                   width = p->block / stripes;
    return product(stripes, all_pairs_ns(p, width, REDUCING) + to_root_ns(p, width, COPYING));
}

const struct algorithm reduce_direct = {"direct", run, cost, ns_across_hosts,
                                        .flags = KEEPS_ORDER | ROUNDS_ONCE};
