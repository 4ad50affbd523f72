/* Allgather's algorithms, and the parts of them that allreduce builds on. */
#ifndef ANAX_COLL_ALLGATHER_ALLGATHER_H
#define ANAX_COLL_ALLGATHER_ALLGATHER_H

#include "coll/algorithm.h"
#include "coll/steps/deal.h"

extern const struct algorithm allgather_eager, allgather_direct, allgather_ring, allgather_pairwise,
    allgather_recursive_doubling, allgather_bruck;

/* Only members below `owners` have a block. */
static inline struct deal allgather_deal(const struct team *team, const void *own, void *recv,
                                         const struct blocks *blocks, int owners)
{
    const bool owns = team->me < owners;
    return (struct deal){
        side_of_whole(0, owns ? team->size : 0, own, owns ? block_bytes(blocks, team->me) : 0),
        side_of_blocks(owners, recv, blocks), SENDER_COPIES, .is_multicast = true};
}

/* Each member's block is in its place in `recv` already. */
anax_status gather_round_ring(const struct team *all, void *recv, const struct blocks *blocks);
anax_status gather_pairwise(const struct team *team, void *recv, const struct blocks *blocks);

#define place_own_block(team, arguments, blocks)                                                   \
    copy_bytes(team, advance((arguments)->recv, block_at(blocks, (team)->me)), (arguments)->send,  \
               block_bytes(blocks, (team)->me), 0)

#endif
