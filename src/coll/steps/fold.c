#include "coll/steps/fold.h"

static void post_round(const struct team *team, const void *send, const struct blocks *blocks,
                       int owners, size_t chunk_bytes, size_t round)
{
    FOR_EACH_PEER (peer, team) {
        const size_t total = block_bytes(blocks, peer);
        const struct chunk chunk = chunk_of(total, chunk_bytes, round);
        if (peer < owners && chunk.exists)
            post_chunk(team, peer, total, advance(send, block_at(blocks, peer) + chunk.at),
                       chunk.bytes);
    }
}

static NOINLINE anax_status fold_in_chunks(const struct team *team,
                                           const struct reduction *reduction, const void *send,
                                           const struct blocks *blocks, int owners, void *result)
{
    const size_t total = block_bytes(blocks, team->me), largest = largest_block(blocks, team->size);
    const size_t chunk_bytes = team->post_limit;
    const char *own = advance(send, block_at(blocks, team->me));
    post_round(team, send, blocks, owners, chunk_bytes, 0);
    for (size_t round = 0;; round++) {
        const bool is_last = (round + 1) * chunk_bytes >= largest;
        if (!is_last)
            post_round(team, send, blocks, owners, chunk_bytes, round + 1);
        const struct chunk chunk = chunk_of(total, chunk_bytes, round);
        if (team->me < owners && chunk.exists)
            TRY(fold_from_all(team, reduction, total, chunk, own, result));
        if (is_last)
            return ANAX_OK;
    }
}

FLATTEN anax_status fold_blocks(const struct team *team, const struct reduction *reduction,
                                const void *send, const struct blocks *blocks, int owners,
                                void *result)
{
    const size_t each = blocks->each;
    if (blocks->counts || each > SMALLEST_CHUNK || each * (size_t)team->size != blocks->total ||
        owners != team->size)
        return fold_in_chunks(team, reduction, send, blocks, owners, result);
    FOR_EACH_PEER (peer, team)
        post_chunk(team, peer, each, advance(send, (size_t)peer * each), each);
    return fold_from_all(team, reduction, each, (struct chunk){true, 0, each},
                         advance(send, (size_t)team->me * each), result);
}
