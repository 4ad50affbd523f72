#include "coll/network/pieces.h"

/* A message costs about as much time as this many bytes. */
#define MESSAGE_BYTES (16 * KIB)

#define LARGEST_PIECE (256 * MIB)
#define LONG_BLOCK (32 * KIB)

static size_t square_root(size_t value)
{
    size_t root = 0;
    for (size_t bit = (size_t)1 << 31; bit; bit /= 2)
        if ((root + bit) * (root + bit) <= value)
            root += bit;
    return root;
}

/* Filling the pipeline costs the time of a piece, and each piece costs its messages. The sum is
 * least at the geometric mean. No piece is so small that it wastes the first posts between hosts,
 * or leaves a rank less than a page at the top. */
static size_t best_piece_bytes(const struct ladder *ladder, size_t bytes, size_t post_bytes)
{
    size_t messages = 0;
    uint64_t widest = 0;
    for (int i = 1; i <= ladder->top; i++) {
        const struct rung *rung = &ladder->rungs[i];
        messages += 2 * (size_t)(rung->radix - 1);
        if (!rung->is_local || i == ladder->top)
            widest = MAX(widest, rung->widest);
    }
    const size_t ranks = (size_t)ladder->rungs[0].domain_count;
    const size_t least = MAX(post_bytes * WHOLE / MAX(widest, 1), ranks * PAGE_BYTES);
    const size_t best = square_root(bytes) * square_root(messages * MESSAGE_BYTES);
    const size_t piece = MAX(best / least, 1) * least;
    return MIN(bytes < piece + piece / 2 ? bytes : piece, LARGEST_PIECE);
}

struct pieces pieces_plan(const struct ladder *ladder, const struct workload *workload,
                          size_t post_bytes)
{
    const size_t blocks = (size_t)workload->blocks,
                 block = workload->block_count << workload->shift;
    size_t piece = best_piece_bytes(ladder, block * blocks, post_bytes);
    if (workload->most_bytes)
        piece = MIN(piece, workload->most_bytes);
    const size_t stripe = MIN(MAX(piece / blocks, post_bytes), piece);
    const size_t width = stripe >= block ? block : round_up(stripe, 128);
    struct pieces pieces = {
        .block_count = workload->block_count,
        .blocks = workload->blocks,
        .width = MIN(width, block) >> workload->shift,
        .cells = (int)MIN(MAX(piece / MIN(stripe, block), 1), blocks),
        .is_reordered = blocks > 1 && (block >= LONG_BLOCK || width < block),
    };
    pieces.stripes = divide_up(pieces.block_count, pieces.width);
    pieces.count = pieces.stripes * divide_up(blocks, (size_t)pieces.cells);
    return pieces;
}
