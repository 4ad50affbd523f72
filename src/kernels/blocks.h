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

INLINE pair narrow_block(int format, block x)
{
    if (format == ANAX_BF16)
        return (pair){isa_narrow_bf16_interleaved(x.p), isa_narrow_bf16_interleaved(x.q)};
    return (pair){narrow(format, x.p), narrow(format, x.q)};
}

INLINE void store_block(int format, anax_destination destination, size_t at, block x)
{
    char *to = (char *)destination.address + at * scale_of(format, destination.type);
    const bool stream = destination.flags & ANAX_COLD && (uintptr_t)to % STREAM_ALIGNMENT == 0;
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

INLINE block canonical_block(int format, block x)
{
    if (any_nan(format, x.p, x.q))
        return (block){canonical_nans(format, x.p), canonical_nans(format, x.q)};
    return x;
}

INLINE size_t any_blocks(int format, anax_op op, const anax_move_spec *shared, size_t at,
                         size_t end)
{
    const anax_move_spec spec = *shared; /* a copy, which the stores cannot alias */
    for (; end - at >= block_bytes(format); at += block_bytes(format)) {
        block x = load_block(format, spec.sources[0], at);
        for (int i = 1; i < spec.source_count; i++)
            x = combine_blocks(format, op, x, load_block(format, spec.sources[i], at));
        if (spec.divisor > 1)
            x = (block){divide(format, &spec, x.p), divide(format, &spec, x.q)};
        x = canonical_block(format, x);
        int i = 0;
        do
            store_block(format, spec.destinations[i], at, x);
        while (++i < spec.destination_count);
    }
    return at;
}

/* Two sources and one or two destinations, which all stay in registers. */
INLINE size_t two_source_blocks(int format, anax_op op, const anax_move_spec *spec,
                                int destination_count, size_t at, size_t end)
{
    const anax_source left = spec->sources[0], right = spec->sources[1];
    const anax_destination first = spec->destinations[0];
    const anax_destination last = spec->destinations[destination_count - 1];
    for (; end - at >= block_bytes(format); at += block_bytes(format)) {
        block x = load_block(format, left, at);
        x = canonical_block(format, combine_blocks(format, op, x, load_block(format, right, at)));
        store_block(format, first, at, x);
        if (destination_count == 2)
            store_block(format, last, at, x);
    }
    return at;
}

INLINE size_t move_blocks(int format, anax_op op, const anax_move_spec *spec, size_t at, size_t end)
{
    /* Only floating-point sums are common enough to earn the extra code. */
    if (format >= ANAX_F16 && op == ANAX_SUM && spec->source_count == 2 && spec->divisor <= 1) {
        if (spec->destination_count == 1)
            return two_source_blocks(format, op, spec, 1, at, end);
        if (spec->destination_count == 2)
            return two_source_blocks(format, op, spec, 2, at, end);
    }
    return any_blocks(format, op, spec, at, end);
}

#endif
