/* Loads and stores of vectors, at any address. Part of loops.h. */
#ifndef ANAX_KERNELS_MEMORY_H
#define ANAX_KERNELS_MEMORY_H

#include "base/prefetch.h"
#include "kernels/isa.h"
#include "kernels/vector.h"

#include <string.h>

/* Sanitizers overlook some wide accesses and all non-temporal ones, but they intercept memcpy.
 * Hiding the size keeps the compiler from expanding the call. */
INLINE void visible_copy(void *to, const void *from, size_t bytes)
{
    __asm__("" : "+r"(bytes));
    memcpy(to, from, bytes);
}

typedef vec unaligned_vec __attribute__((aligned(1), may_alias));
typedef uint64_t unaligned_u64x2 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t unaligned_u64 __attribute__((aligned(1), may_alias));
typedef uint32_t unaligned_u32 __attribute__((aligned(1), may_alias));
typedef uint16_t unaligned_u16 __attribute__((aligned(1), may_alias));

/* Loads the low `bytes` of a vector, a power of two, and zeroes the rest. */
INLINE vec load(const char *from, size_t bytes)
{
    if (SANITIZED) {
        vec v = {0};
        visible_copy(&v, from, bytes);
        return v;
    }
    if (bytes == VECTOR_BYTES)
        return *(const unaligned_vec *)from;
    if (bytes == HALF_VECTOR_BYTES)
        return isa_load_half(from);
    if (bytes == 16)
        return (vec)(vec_u64){((const unaligned_u64 *)from)[0], ((const unaligned_u64 *)from)[1]};
    if (bytes == 8)
        return (vec)(vec_u64){*(const unaligned_u64 *)from};
    if (bytes == 4)
        return (vec){*(const unaligned_u32 *)from};
    return (vec){bytes == 2 ? *(const unaligned_u16 *)from : (uint8_t)*from};
}

INLINE void store(char *to, vec v, size_t bytes)
{
    if (SANITIZED)
        visible_copy(to, &v, bytes);
    else if (bytes == VECTOR_BYTES)
        *(unaligned_vec *)to = v;
    else if (bytes == HALF_VECTOR_BYTES)
        isa_store_half(to, v);
    else if (bytes == 16)
        *(unaligned_u64x2 *)to = (unaligned_u64x2){((vec_u64)v)[0], ((vec_u64)v)[1]};
    else if (bytes == 8)
        *(unaligned_u64 *)to = ((vec_u64)v)[0];
    else if (bytes == 4)
        *(unaligned_u32 *)to = v[0];
    else if (bytes == 2)
        *(unaligned_u16 *)to = (uint16_t)v[0];
    else
        *to = (char)v[0];
}

/* Hardware prefetchers start late and stop at each page, which shows when the lines come from
 * another core. Callers stay within their range, as what follows may be a peer's to write. */
enum { PREFETCH_DISTANCE = 512 };

INLINE pair load_pair(const char *from)
{
    return (pair){load(from, VECTOR_BYTES), load(from + VECTOR_BYTES, VECTOR_BYTES)};
}

INLINE void store_pair(char *to, pair p, bool stream)
{
    if (__builtin_expect(stream, 0) && !SANITIZED) {
        isa_stream(to, p);
    } else {
        store(to, p.a, VECTOR_BYTES);
        store(to + VECTOR_BYTES, p.b, VECTOR_BYTES);
    }
}

#endif
