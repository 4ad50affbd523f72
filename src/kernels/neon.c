/* The kernels for NEON, which every AArch64 CPU has. */
#include "kernels/isa.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define VECTOR_BYTES 16
#define TARGET
#include "kernels/vector.h"

INLINE vec isa_load_half(const char *from)
{
    return (vec)vcombine_u8(vld1_u8((const uint8_t *)from), vdup_n_u8(0));
}

INLINE void isa_store_half(char *to, vec v)
{
    vst1_u8((uint8_t *)to, vget_low_u8((uint8x16_t)v));
}

INLINE void isa_stream(char *to, pair p)
{
    __asm__("stnp %q1, %q2, %0" : "=Q"(*(char(*)[PAIR_BYTES])to) : "w"(p.a), "w"(p.b));
}

/* NEON's maximum passes a NaN on. */
INLINE bool isa_any_nan_f32(pair p, pair q)
{
    return __builtin_isnan(vmaxvq_f32(vmaxq_f32(vmaxq_f32((float32x4_t)p.a, (float32x4_t)p.b),
                                                vmaxq_f32((float32x4_t)q.a, (float32x4_t)q.b))));
}

INLINE bool isa_any_nan_f64(pair p, pair q)
{
    return __builtin_isnan(vmaxvq_f64(vmaxq_f64(vmaxq_f64((float64x2_t)p.a, (float64x2_t)p.b),
                                                vmaxq_f64((float64x2_t)q.a, (float64x2_t)q.b))));
}

INLINE vec isa_widen_f16(vec v)
{
    return (vec)vcvt_f32_f16(vget_low_f16((float16x8_t)v));
}

INLINE vec isa_widen_bf16(vec v)
{
    return (vec)vshll_n_u16(vget_low_u16((uint16x8_t)v), 16);
}

INLINE vec isa_narrow_f16(pair p)
{
    return (vec)vcvt_high_f16_f32(vcvt_f16_f32((float32x4_t)p.a), (float32x4_t)p.b);
}

/* Rounds all eight lanes at once, given the high and the low halves of their f32. A lane goes up
 * if its low half has the top bit set, after taking one off where a tie must go down. */
INLINE vec round_halves(uint16x8_t high, uint16x8_t low)
{
    const uint16x8_t is_even = vbicq_u16(vdupq_n_u16(1), high);
    return (vec)vsraq_n_u16(high, vqsubq_u16(low, is_even), 15);
}

INLINE vec isa_narrow_bf16(pair p)
{
    const uint16x8_t a = (uint16x8_t)p.a, b = (uint16x8_t)p.b;
    return round_halves(vuzp2q_u16(a, b), vuzp1q_u16(a, b));
}

INLINE vec isa_narrow_bf16_interleaved(pair p)
{
    const uint16x8_t a = (uint16x8_t)p.a, b = (uint16x8_t)p.b;
    return round_halves(vtrn2q_u16(a, b), vtrn1q_u16(a, b));
}

#include "kernels/loops.h"

const kernel_isa kernel_isa_neon = KERNEL_ISA("neon");
#endif
