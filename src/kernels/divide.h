/* The divisions that vector units cannot do exactly. */
#ifndef ANAX_KERNELS_DIVIDE_H
#define ANAX_KERNELS_DIVIDE_H

#include <anax/types.h>

/* An f32 holds every divisor up to this one. */
enum { F32_EXACT_DIVISOR = 1 << 24 };

/* Divides `bytes` of integers in place, towards zero. The divisor is at least 2. */
void kernel_divide_integers(void *values, size_t bytes, anax_dtype type, uint32_t divisor);

/* Divides `bytes` of f32 in place, correctly rounded. The divisor is above F32_EXACT_DIVISOR. */
void kernel_divide_f32(void *values, size_t bytes, uint32_t divisor);

#endif
