/* The body of a move: blocks of four vectors, each folded over all sources in registers and then
 * stored to all destinations. Part of loops.h. */
#ifndef ANAX_KERNELS_BLOCKS_H
#define ANAX_KERNELS_BLOCKS_H

#include "kernels/arithmetic.h"
#include "kernels/formats.h"
#include "kernels/memory.h"

typedef struct block {
    pair p, q;
} block;

/* In the narrowest operands. */
INLINE size_t block_bytes(int format)
{
    return has_16_bit_floats(format) ? PAIR_BYTES : 2 * PAIR_BYTES;
}

INLINE pair load_and_widen(int format, const char *from)
{
    /* Without an f32 operand the order of lanes is free, and bf16 needs no shuffles. */
    if (format == ANAX_BF16) {
        const vec v = load(from, VECTOR_BYTES);
        return (pair){v << 16, v & 0xffff0000};
    }
    return (pair){widen(format, load(from, HALF_VECTOR_BYTES)),
                  widen(format, load(from + HALF_VECTOR_BYTES, HALF_VECTOR_BYTES))};
}

INLINE block load_block(int format, anax_source source, size_t at)
{
    const char *from = (const char *)source.address + at * scale_of(format, source.type);
    if (is_16_bit_float(format, source.type))
        return (block){load_and_widen(format, from), load_and_widen(format, from + VECTOR_BYTES)};
    return (block){load_pair(from), load_pair(from + PAIR_BYTES)};
}

INLINE void prefetch_block(int format, anax_source source, size_t at)
{
    const char *from = (const char *)source.address + at * scale_of(format, source.type);
    if (is_16_bit_float(format, source.type))
        prefetch_to_read(from, PAIR_BYTES);
    else
        prefetch_to_read(from, 2 * PAIR_BYTES);
}

INLINE pair narrow_block(int format, block x)
{
    if (format == ANAX_BF16)
        return (pair){isa_narrow_bf16_interleaved(x.p), isa_narrow_bf16_interleaved(x.q)};
    return (pair){narrow(format, x.p), narrow(format, x.q)};
}

/* Blocks are a multiple of STREAM_ALIGNMENT apart, so the answer is the same for all of a move. */
INLINE bool can_stream(int format, anax_destination destination, size_t at)
{
    const uintptr_t to = (uintptr_t)destination.address + at * scale_of(format, destination.type);
    return destination.flags & ANAX_COLD && to % STREAM_ALIGNMENT == 0;
}

INLINE void store_block(int format, anax_destination destination, size_t at, block x, bool stream)
{
    char *to = (char *)destination.address + at * scale_of(format, destination.type);
    if (is_16_bit_float(format, destination.type)) {
        store_pair(to, narrow_block(format, x), stream);
    } else {
        store_pair(to, x.p, stream);
        store_pair(to + PAIR_BYTES, x.q, stream);
    }
}

INLINE block combine_blocks(int format, anax_op op, block x, block y)
{
    return (block){combine(format, op, x.p, y.p), combine(format, op, x.q, y.q)};
}

/* No prefetching here: with many sources in the cache it costs more than it gains from memory. */
INLINE size_t general_blocks(int format, anax_op op, const anax_move_spec *shared, size_t at,
                             size_t end)
{
    const anax_move_spec spec = *shared; /* a copy, which the stores cannot alias */
    for (; end - at >= block_bytes(format); at += block_bytes(format)) {
        block x = load_block(format, spec.sources[0], at);
        for (int i = 1; i < spec.source_count; i++)
            x = combine_blocks(format, op, x, load_block(format, spec.sources[i], at));
        if (spec.divisor > 1)
            x = (block){divide(format, &spec, x.p), divide(format, &spec, x.q)};
        if (any_nan(format, x.p, x.q))
            x = (block){canonical_nans(format, x.p), canonical_nans(format, x.q)};
        int i = 0;
        do
            store_block(format, spec.destinations[i], at, x,
                        can_stream(format, spec.destinations[i], at));
        while (++i < spec.destination_count);
    }
    return at;
}

/* Two sources and one or two destinations, whose addresses all stay in registers. Stops before the
 * first block with a NaN, and leaves the rest to the general loop. */
INLINE size_t two_source_blocks(int format, anax_op op, const anax_move_spec *spec,
                                int destination_count, size_t at, size_t end)
{
    const anax_source left = spec->sources[0], right = spec->sources[1];
    const anax_destination first = spec->destinations[0];
    const anax_destination last = spec->destinations[destination_count - 1];
    const bool stream_first = can_stream(format, first, at);
    const bool stream_last = can_stream(format, last, at);
    for (; end - at >= block_bytes(format); at += block_bytes(format)) {
        if (end - at >= PREFETCH_DISTANCE + block_bytes(format)) {
            prefetch_block(format, left, at + PREFETCH_DISTANCE);
            prefetch_block(format, right, at + PREFETCH_DISTANCE);
        }
        const block x =
            combine_blocks(format, op, load_block(format, left, at), load_block(format, right, at));
        if (any_nan(format, x.p, x.q))
            break;
        store_block(format, first, at, x, stream_first);
        if (destination_count == 2)
            store_block(format, last, at, x, stream_last);
    }
    return at;
}

INLINE size_t move_blocks(int format, anax_op op, const anax_move_spec *spec, size_t at, size_t end)
{
    /* Only sums are common enough to earn the extra code. */
    if (op == ANAX_SUM && spec->source_count == 2 && spec->divisor <= 1) {
        if (spec->destination_count == 1)
            at = two_source_blocks(format, op, spec, 1, at, end);
        else if (spec->destination_count == 2)
            at = two_source_blocks(format, op, spec, 2, at, end);
    }
    return general_blocks(format, op, spec, at, end);
}

#endif
