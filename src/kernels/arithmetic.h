/* Arithmetic on vectors, with the same bits on every instruction set. Part of loops.h. */
#ifndef ANAX_KERNELS_ARITHMETIC_H
#define ANAX_KERNELS_ARITHMETIC_H

#include "kernels/divide.h"
#include "kernels/isa.h"
#include "kernels/vector.h"

/* Every floating-point format but f64 is computed in f32. */
INLINE anax_dtype lane_type(int format)
{
    return format < ANAX_F16 || format == ANAX_F64 ? (anax_dtype)format : ANAX_F32;
}

/* `x operator y` on lanes of the given type. Integer sums and products only ever come here as
 * unsigned, so they wrap. */
#define LANEWISE(type, x, operator, y)                                                             \
    ((type) == ANAX_F32   ? (vec)((vec_f32)(x) operator(vec_f32)(y))                               \
     : (type) == ANAX_F64 ? (vec)((vec_f64)(x) operator(vec_f64)(y))                               \
     : (type) == ANAX_I8  ? (vec)((vec_i8)(x) operator(vec_i8)(y))                                 \
     : (type) == ANAX_I16 ? (vec)((vec_i16)(x) operator(vec_i16)(y))                               \
     : (type) == ANAX_I32 ? (vec)((vec_i32)(x) operator(vec_i32)(y))                               \
     : (type) == ANAX_I64 ? (vec)((vec_i64)(x) operator(vec_i64)(y))                               \
     : (type) == ANAX_U8  ? (vec)((vec_u8)(x) operator(vec_u8)(y))                                 \
     : (type) == ANAX_U16 ? (vec)((vec_u16)(x) operator(vec_u16)(y))                               \
     : (type) == ANAX_U32 ? (vec)((vec_u32)(x) operator(vec_u32)(y))                               \
                          : (vec)((vec_u64)(x) operator(vec_u64)(y)))

/* All ones in the lanes where x < y. */
INLINE vec less(anax_dtype type, vec x, vec y)
{
    return LANEWISE(type, x, <, y);
}

INLINE vec is_nan(anax_dtype type, vec x)
{
    return type == ANAX_F64 ? (vec)((vec_f64)x != (vec_f64)x) : (vec)((vec_f32)x != (vec_f32)x);
}

INLINE vec choose(vec mask, vec if_set, vec if_clear)
{
    return (mask & if_set) | (~mask & if_clear);
}

INLINE vec sign_bits(anax_dtype type)
{
    return type == ANAX_F64 ? (vec)((vec_u64){0} + (UINT64_C(1) << 63)) : (vec){0} + (1U << 31);
}

/* Where neither float is less, their bits are merged: that keeps a NaN, and makes -0 of -0 and +0.
 * The hardware's own minimum differs between architectures in just those cases. */
INLINE vec minimum(anax_dtype type, vec x, vec y)
{
    if (type < ANAX_F16)
        return choose(less(type, x, y), x, y);
    return (x & ~less(type, y, x)) | (y & ~less(type, x, y));
}

INLINE vec maximum(anax_dtype type, vec x, vec y)
{
    if (type < ANAX_F16)
        return choose(less(type, x, y), y, x);
    const vec sign = sign_bits(type);
    return minimum(type, x ^ sign, y ^ sign) ^ sign;
}

INLINE vec combine_vectors(anax_dtype type, anax_op op, vec x, vec y)
{
    switch (op) {
    case ANAX_PROD:
        return LANEWISE(type, x, *, y);
    case ANAX_MIN:
        return minimum(type, x, y);
    case ANAX_MAX:
        return maximum(type, x, y);
    case ANAX_BAND:
        return x & y;
    case ANAX_BOR:
        return x | y;
    case ANAX_BXOR:
        return x ^ y;
    default:
        return LANEWISE(type, x, +, y);
    }
}

INLINE pair combine(int format, anax_op op, pair p, pair q)
{
    const anax_dtype type = lane_type(format);
    return (pair){combine_vectors(type, op, p.a, q.a), combine_vectors(type, op, p.b, q.b)};
}

/* Integer types share loops, so their true type comes from the operands. */
INLINE pair divide(int format, const anax_move_spec *spec, pair p)
{
    const uint32_t divisor = spec->divisor;
    if (lane_type(format) == ANAX_F64)
        return (pair){(vec)((vec_f64)p.a / (double)divisor), (vec)((vec_f64)p.b / (double)divisor)};
    if (lane_type(format) == ANAX_F32 && __builtin_expect(divisor <= F32_EXACT_DIVISOR, 1))
        return (pair){(vec)((vec_f32)p.a / (float)divisor), (vec)((vec_f32)p.b / (float)divisor)};

    vec lanes[2] = {p.a, p.b};
    if (lane_type(format) == ANAX_F32)
        kernel_divide_f32(lanes, sizeof lanes, divisor);
    else
        kernel_divide_integers(lanes, sizeof lanes, spec->sources[0].type, divisor);
    return (pair){lanes[0], lanes[1]};
}

INLINE bool any_nan(int format, pair p, pair q)
{
    if (format < ANAX_F16)
        return false;
    return __builtin_expect(format == ANAX_F64 ? isa_any_nan_f64(p, q) : isa_any_nan_f32(p, q), 0);
}

/* Architectures disagree on the sign and payload of a NaN result, so all become the same one. */
INLINE pair canonical_nans(int format, pair p)
{
    const anax_dtype type = lane_type(format);
    const vec nan = type == ANAX_F64 ? (vec)((vec_u64){0} + UINT64_C(0x7ff8000000000000))
                                     : (vec){0} + 0x7fc00000;
    return (pair){choose(is_nan(type, p.a), nan, p.a), choose(is_nan(type, p.b), nan, p.b)};
}

#endif
