/* How the operands of each format lie in memory. Part of loops.h. */
#ifndef ANAX_KERNELS_FORMATS_H
#define ANAX_KERNELS_FORMATS_H

#include "kernels/isa.h"
#include "kernels/vector.h"

INLINE bool is_mixture(int format)
{
    return format == FORMAT_F16_F32 || format == FORMAT_BF16_F32;
}

INLINE bool has_16_bit_floats(int format)
{
    return format == ANAX_F16 || format == ANAX_BF16 || is_mixture(format);
}

/* These two look at an operand's type only in a mixture, so elsewhere they are constants. */
INLINE bool is_16_bit_float(int format, anax_dtype type)
{
    return is_mixture(format) ? type != ANAX_F32 : has_16_bit_floats(format);
}

/* The bytes of an operand for each byte of the narrowest one. */
INLINE size_t scale_of(int format, anax_dtype type)
{
    return is_mixture(format) && type == ANAX_F32 ? 2 : 1;
}

INLINE vec widen(int format, vec v)
{
    return format == ANAX_F16 || format == FORMAT_F16_F32 ? isa_widen_f16(v) : isa_widen_bf16(v);
}

INLINE vec narrow(int format, pair p)
{
    return format == ANAX_F16 || format == FORMAT_F16_F32 ? isa_narrow_f16(p) : isa_narrow_bf16(p);
}

#endif
