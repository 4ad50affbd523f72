/* Instantiates every loop for the including file's instruction set; see vector.h. */
#ifndef ANAX_KERNELS_LOOPS_H
#define ANAX_KERNELS_LOOPS_H

#include "kernels/blocks.h"
#include "kernels/edge.h"

#define DEFINE_LOOPS(name, format, op)                                                             \
    static TARGET size_t name##_blocks(const anax_move_spec *spec, size_t at, size_t end)          \
    {                                                                                              \
        return move_blocks(format, op, spec, at, end);                                             \
    }                                                                                              \
    static TARGET void name##_edge(const anax_move_spec *spec, size_t at, size_t end)              \
    {                                                                                              \
        move_edge(format, op, spec, at, end);                                                      \
    }

#define DEFINE_MIN_MAX(name, format)                                                               \
    DEFINE_LOOPS(name##_min, format, ANAX_MIN)                                                     \
    DEFINE_LOOPS(name##_max, format, ANAX_MAX)

#define DEFINE_ARITHMETIC(name, format)                                                            \
    DEFINE_LOOPS(name##_sum, format, ANAX_SUM)                                                     \
    DEFINE_LOOPS(name##_prod, format, ANAX_PROD)                                                   \
    DEFINE_MIN_MAX(name, format)

/* Signed integers borrow the unsigned sums and products, and all share the bitwise loops. */
DEFINE_MIN_MAX(i8, ANAX_I8)
DEFINE_MIN_MAX(i16, ANAX_I16)
DEFINE_MIN_MAX(i32, ANAX_I32)
DEFINE_MIN_MAX(i64, ANAX_I64)
DEFINE_ARITHMETIC(u8, ANAX_U8)
DEFINE_ARITHMETIC(u16, ANAX_U16)
DEFINE_ARITHMETIC(u32, ANAX_U32)
DEFINE_ARITHMETIC(u64, ANAX_U64)
DEFINE_ARITHMETIC(f16, ANAX_F16)
DEFINE_ARITHMETIC(bf16, ANAX_BF16)
DEFINE_ARITHMETIC(f32, ANAX_F32)
DEFINE_ARITHMETIC(f64, ANAX_F64)
DEFINE_ARITHMETIC(f16_f32, FORMAT_F16_F32)
DEFINE_ARITHMETIC(bf16_f32, FORMAT_BF16_F32)
DEFINE_LOOPS(bits_and, ANAX_U8, ANAX_BAND)
DEFINE_LOOPS(bits_or, ANAX_U8, ANAX_BOR)
DEFINE_LOOPS(bits_xor, ANAX_U8, ANAX_BXOR)

#define DEFINE_SHORT_SUM(name, type)                                                               \
    static TARGET void name##_short_sum(void *to, const void *left, const void *right,             \
                                        size_t bytes)                                              \
    {                                                                                              \
        short_sum(type, to, left, right, bytes);                                                   \
    }

DEFINE_SHORT_SUM(u8, ANAX_U8)
DEFINE_SHORT_SUM(u16, ANAX_U16)
DEFINE_SHORT_SUM(u32, ANAX_U32)
DEFINE_SHORT_SUM(u64, ANAX_U64)
DEFINE_SHORT_SUM(f16, ANAX_F16)
DEFINE_SHORT_SUM(bf16, ANAX_BF16)
DEFINE_SHORT_SUM(f32, ANAX_F32)
DEFINE_SHORT_SUM(f64, ANAX_F64)

static TARGET void copy_lines(char *to, const char *from, size_t bytes, bool cold)
{
    enum { STEP = 2 * PAIR_BYTES };
    size_t at = bytes_to_next_line(to);
    if (at > 0)
        memcpy(to, from, at);
    for (; bytes - at >= STEP; at += STEP) {
        if (bytes - at >= PREFETCH_DISTANCE + STEP) {
            prefetch_to_read(from + at + PREFETCH_DISTANCE, STEP);
            if (!cold)
                prefetch_to_write(to + at + PREFETCH_DISTANCE, STEP);
        }
        const pair p = load_pair(from + at), q = load_pair(from + at + PAIR_BYTES);
        store_pair(to + at, p, cold);
        store_pair(to + at + PAIR_BYTES, q, cold);
    }
    if (at < bytes)
        memcpy(to + at, from + at, bytes - at);
}

/* clang-format off */
#define LOOPS(name) {name##_blocks, name##_edge}

#define ARITHMETIC_LOOPS(name, wrapping)                                                           \
    [ANAX_SUM] = LOOPS(wrapping##_sum), [ANAX_PROD] = LOOPS(wrapping##_prod),                      \
    [ANAX_MIN] = LOOPS(name##_min), [ANAX_MAX] = LOOPS(name##_max)

#define FLOAT_LOOPS(name) {ARITHMETIC_LOOPS(name, name)}

#define INTEGER_LOOPS(name, wrapping)                                                              \
    {ARITHMETIC_LOOPS(name, wrapping),                                                             \
     [ANAX_BAND] = LOOPS(bits_and), [ANAX_BOR] = LOOPS(bits_or), [ANAX_BXOR] = LOOPS(bits_xor)}

/* The initializer of the including file's kernel_isa. */
#define KERNEL_ISA(isa_name)                                                                       \
    {                                                                                              \
        .name = (isa_name),                                                                        \
        .copy = copy_lines,                                                                        \
        .short_sums = {                                                                            \
            [ANAX_I8] = u8_short_sum,                [ANAX_U8] = u8_short_sum,                     \
            [ANAX_I16] = u16_short_sum,              [ANAX_U16] = u16_short_sum,                   \
            [ANAX_I32] = u32_short_sum,              [ANAX_U32] = u32_short_sum,                   \
            [ANAX_I64] = u64_short_sum,              [ANAX_U64] = u64_short_sum,                   \
            [ANAX_F16] = f16_short_sum,              [ANAX_BF16] = bf16_short_sum,                 \
            [ANAX_F32] = f32_short_sum,              [ANAX_F64] = f64_short_sum,                   \
        },                                                                                         \
        .loops = {                                                                                 \
            [ANAX_I8] = INTEGER_LOOPS(i8, u8),       [ANAX_U8] = INTEGER_LOOPS(u8, u8),            \
            [ANAX_I16] = INTEGER_LOOPS(i16, u16),    [ANAX_U16] = INTEGER_LOOPS(u16, u16),         \
            [ANAX_I32] = INTEGER_LOOPS(i32, u32),    [ANAX_U32] = INTEGER_LOOPS(u32, u32),         \
            [ANAX_I64] = INTEGER_LOOPS(i64, u64),    [ANAX_U64] = INTEGER_LOOPS(u64, u64),         \
            [ANAX_F16] = FLOAT_LOOPS(f16),           [ANAX_BF16] = FLOAT_LOOPS(bf16),              \
            [ANAX_F32] = FLOAT_LOOPS(f32),           [ANAX_F64] = FLOAT_LOOPS(f64),                \
            [FORMAT_F16_F32] = FLOAT_LOOPS(f16_f32), [FORMAT_BF16_F32] = FLOAT_LOOPS(bf16_f32),    \
        },                                                                                         \
    }
/* clang-format on */

#endif
