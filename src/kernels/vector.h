/* The vector types that the loops are written in, and the few operations that an instruction set
 * must supply because the compiler's generic vectors lack them or make poor code of them.
 *
 * The file of an instruction set defines VECTOR_BYTES and TARGET (its function attribute), includes
 * this header, defines the operations below, and includes loops.h. */
#ifndef ANAX_KERNELS_VECTOR_H
#define ANAX_KERNELS_VECTOR_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#endif
#endif
#ifndef SANITIZED
#define SANITIZED 0
#endif

/* Inlining turns the format and operator arguments into constants, and so one source into many
 * loops. Builds that are not about speed are spared compiling all those copies. */
#if defined(__OPTIMIZE__) && !SANITIZED
#define INLINE static inline __attribute__((always_inline)) TARGET
#else
#define INLINE static inline TARGET
#endif

#define VECTOR_OF(T) T __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(int8_t) vec_i8;
typedef VECTOR_OF(int16_t) vec_i16;
typedef VECTOR_OF(int32_t) vec_i32;
typedef VECTOR_OF(int64_t) vec_i64;
typedef VECTOR_OF(uint8_t) vec_u8;
typedef VECTOR_OF(uint16_t) vec_u16;
typedef VECTOR_OF(uint32_t) vec_u32;
typedef VECTOR_OF(uint64_t) vec_u64;
typedef VECTOR_OF(float) vec_f32;
typedef VECTOR_OF(double) vec_f64;

/* Bits, whatever their lanes mean. Casts between vectors keep the bits. */
typedef vec_u32 vec;

/* The unit of work, because one vector of 16-bit floats widens to two of f32. */
typedef struct pair {
    vec a, b;
} pair;

enum { HALF_VECTOR_BYTES = VECTOR_BYTES / 2, PAIR_BYTES = 2 * VECTOR_BYTES };

/* Between any address and the low half of a vector. The load zeroes the high half. */
INLINE vec isa_load_half(const char *from);
INLINE void isa_store_half(char *to, vec v);

/* Stores past the cache, at a multiple of STREAM_ALIGNMENT. That is all that malloc promises, and
 * only one destination of a move can be aligned further. */
enum { STREAM_ALIGNMENT = 16 };
INLINE void isa_stream(char *to, pair p);

INLINE bool isa_any_nan_f32(pair p, pair q);
INLINE bool isa_any_nan_f64(pair p, pair q);

/* The 16-bit floats in the low half of `v`, as f32. */
INLINE vec isa_widen_f16(vec v);
INLINE vec isa_widen_bf16(vec v);

/* The f32 lanes of p.a and then p.b, rounded to nearest even. Any NaN is the canonical one. */
INLINE vec isa_narrow_f16(pair p);
INLINE vec isa_narrow_bf16(pair p);

/* The same, but p.a goes to the even lanes and p.b to the odd ones. */
INLINE vec isa_narrow_bf16_interleaved(pair p);

/* Rounds f32 lanes to nearest even, so that their high halves are bf16. */
INLINE vec round_to_bf16(vec v)
{
    return v + 0x7fff + (v >> 16 & 1);
}

#endif
