/* Short moves, and the heads and tails of long ones. Part of loops.h.
 *
 * A step covers any length from one piece to two, by putting its first piece in one vector and its
 * last piece in another. The two may overlap, even in place, as all loads come before any store. */
#ifndef ANAX_KERNELS_EDGE_H
#define ANAX_KERNELS_EDGE_H

#include "kernels/arithmetic.h"
#include "kernels/formats.h"
#include "kernels/memory.h"

/* Offsets of the two pieces, and the bytes in each, in the narrowest operands. */
typedef struct pieces {
    size_t first, last, bytes;
} pieces;

INLINE pair load_pieces(int format, anax_source source, pieces at)
{
    const char *from = source.address;
    const size_t scale = scale_of(format, source.type);
    const pair p = {load(from + at.first * scale, at.bytes * scale),
                    load(from + at.last * scale, at.bytes * scale)};
    if (is_16_bit_float(format, source.type))
        return (pair){widen(format, p.a), widen(format, p.b)};
    return p;
}

INLINE void store_pieces(int format, anax_destination destination, pieces at, pair p)
{
    char *to = destination.address;
    const size_t scale = scale_of(format, destination.type);
    if (is_16_bit_float(format, destination.type))
        p = (pair){narrow(format, (pair){p.a, p.a}), narrow(format, (pair){p.b, p.b})};
    store(to + at.first * scale, p.a, at.bytes * scale);
    store(to + at.last * scale, p.b, at.bytes * scale);
}

INLINE void move_pieces(int format, anax_op op, const anax_move_spec *spec, pieces at)
{
    pair p = load_pieces(format, spec->sources[0], at);
    for (int i = 1; i < spec->source_count; i++)
        p = combine(format, op, p, load_pieces(format, spec->sources[i], at));
    if (spec->divisor > 1)
        p = divide(format, spec, p);
    if (any_nan(format, p, p))
        p = canonical_nans(format, p);
    for (int i = 0; i < spec->destination_count; i++)
        store_pieces(format, spec->destinations[i], at, p);
}

/* In the narrowest operands. It widens to one vector. */
INLINE size_t largest_piece(int format)
{
    return has_16_bit_floats(format) ? HALF_VECTOR_BYTES : VECTOR_BYTES;
}

INLINE size_t piece_that_fits(int format, size_t bytes)
{
    size_t piece = largest_piece(format);
#pragma GCC unroll 8
    for (; piece > narrowest_bytes[format]; piece /= 2)
        if (piece <= bytes)
            break;
    return piece;
}

INLINE void move_edge(int format, anax_op op, const anax_move_spec *spec, size_t at, size_t end)
{
    do {
        const size_t piece = piece_that_fits(format, end - at);
        const size_t stop = end - at > 2 * piece ? at + 2 * piece : end;
        move_pieces(format, op, spec, (pieces){at, stop - piece, piece});
        at = stop;
    } while (at < end);
}

INLINE void add_pieces(anax_dtype type, void *to, const void *left, const void *right, pieces at)
{
    pair p = combine(type, ANAX_SUM, load_pieces(type, (anax_source){left, type}, at),
                     load_pieces(type, (anax_source){right, type}, at));
    if (any_nan(type, p, p))
        p = canonical_nans(type, p);
    store_pieces(type, (anax_destination){to, type, 0}, at, p);
}

/* Each size of piece has its own straight run of code. */
INLINE void short_sum(anax_dtype type, void *to, const void *left, const void *right, size_t end)
{
    const size_t largest = largest_piece(type);
    size_t at = 0;
    for (; end - at > 2 * largest; at += 2 * largest)
        add_pieces(type, to, left, right, (pieces){at, at + largest, largest});
#pragma GCC unroll 8
    for (size_t piece = largest; piece >= narrowest_bytes[type]; piece /= 2)
        if (end - at >= piece) {
            add_pieces(type, to, left, right, (pieces){at, end - piece, piece});
            return;
        }
}

#endif
