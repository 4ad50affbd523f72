/* The kernels for any CPU. They use no intrinsics: the compiler lowers their vectors to whatever
 * the architecture's baseline has. */
#include "kernels/isa.h"

#include <string.h>

#define VECTOR_BYTES 16
#define TARGET
#include "kernels/arithmetic.h"
#include "kernels/vector.h"

enum {
    F32_INFINITY = 0x7f800000,
    F16_INFINITY = 0x7c00,
    F16_QUIET = 0x0200,
    F16_MIN_NORMAL = 0x0400,
    EXTRA_BITS = 23 - 10,          /* that f32 has in its significand, over f16 */
    EXTRA_BIAS = (127 - 15) << 23, /* and in its exponent */
};

INLINE vec isa_load_half(const char *from)
{
    uint64_t half;
    memcpy(&half, from, sizeof half);
    return (vec)(vec_u64){half};
}

INLINE void isa_store_half(char *to, vec v)
{
    const uint64_t half = ((vec_u64)v)[0];
    memcpy(to, &half, sizeof half);
}

/* Plain C cannot bypass the cache. */
INLINE void isa_stream(char *to, pair p)
{
    memcpy(to, &p.a, VECTOR_BYTES);
    memcpy(to + VECTOR_BYTES, &p.b, VECTOR_BYTES);
}

INLINE bool any_nan_of_type(anax_dtype type, pair p, pair q)
{
    const vec_u64 mask =
        (vec_u64)(is_nan(type, p.a) | is_nan(type, p.b) | is_nan(type, q.a) | is_nan(type, q.b));
    return mask[0] | mask[1];
}

INLINE bool isa_any_nan_f32(pair p, pair q)
{
    return any_nan_of_type(ANAX_F32, p, q);
}

INLINE bool isa_any_nan_f64(pair p, pair q)
{
    return any_nan_of_type(ANAX_F64, p, q);
}

INLINE vec isa_widen_bf16(vec v)
{
    return (vec)__builtin_shufflevector((vec_u16){0}, (vec_u16)v, 0, 8, 1, 9, 2, 10, 3, 11);
}

INLINE vec high_halves(vec a, vec b)
{
    return (vec)__builtin_shufflevector((vec_u16)a, (vec_u16)b, 1, 3, 5, 7, 9, 11, 13, 15);
}

INLINE vec isa_widen_f16(vec v)
{
    const vec bits = isa_widen_bf16(v) >> 16, magnitude = bits & 0x7fff;
    const vec subnormal = (vec)(__builtin_convertvector((vec_i32)magnitude, vec_f32) * 0x1p-24F);
    const vec normal = (magnitude << EXTRA_BITS) + EXTRA_BIAS;
    const vec finite = choose((vec)(magnitude < F16_MIN_NORMAL), subnormal, normal);
    return finite | ((vec)(magnitude >= F16_INFINITY) & F32_INFINITY) | (bits & 0x8000) << 16;
}

/* Leaves each f16 in the high half of its lane. */
static vec round_to_f16(vec v)
{
    const vec bits = v & 0x7fffffff;
    const vec_f32 magnitude = (vec_f32)bits;
    /* Next to one half, f32 values lie as far apart as f16 subnormals do, so the sum rounds. */
    const vec subnormal = (vec)(magnitude + 0.5F) & 0xffff;
    const vec almost_half_step = (1 << (EXTRA_BITS - 1)) - 1 + (bits >> EXTRA_BITS & 1);
    const vec normal = (bits - EXTRA_BIAS + almost_half_step) >> EXTRA_BITS;
    const vec finite = choose((vec)(magnitude < 0x1p-14F), subnormal, normal);
    const vec special = F16_INFINITY | (is_nan(ANAX_F32, v) & F16_QUIET);
    return choose((vec)(magnitude < 0x1p16F), finite, special) << 16 | (v & 0x80000000);
}

INLINE vec isa_narrow_f16(pair p)
{
    return high_halves(round_to_f16(p.a), round_to_f16(p.b));
}

INLINE vec isa_narrow_bf16(pair p)
{
    return high_halves(round_to_bf16(p.a), round_to_bf16(p.b));
}

INLINE vec isa_narrow_bf16_interleaved(pair p)
{
    return round_to_bf16(p.a) >> 16 | (round_to_bf16(p.b) & 0xffff0000);
}

#include "kernels/loops.h"

const kernel_isa kernel_isa_scalar = KERNEL_ISA("scalar");
