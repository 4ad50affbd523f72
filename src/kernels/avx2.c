/* The kernels for AVX2 with F16C. */
#include "kernels/isa.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTOR_BYTES 32
#define TARGET __attribute__((target("avx2,f16c")))
#include "kernels/vector.h"

INLINE __m128i low_half(vec v)
{
    return _mm256_castsi256_si128((__m256i)v);
}

INLINE vec isa_load_half(const char *from)
{
    return (vec)_mm256_zextsi128_si256(_mm_loadu_si128((const void *)from));
}

INLINE void isa_store_half(char *to, vec v)
{
    _mm_storeu_si128((void *)to, low_half(v));
}

INLINE void isa_stream(char *to, pair p)
{
    __m128i *quarters = (void *)to;
    _mm_stream_si128(quarters + 0, low_half(p.a));
    _mm_stream_si128(quarters + 1, _mm256_extracti128_si256((__m256i)p.a, 1));
    _mm_stream_si128(quarters + 2, low_half(p.b));
    _mm_stream_si128(quarters + 3, _mm256_extracti128_si256((__m256i)p.b, 1));
}

INLINE bool isa_any_nan_f32(pair p, pair q)
{
    return _mm256_movemask_ps(_mm256_or_ps(_mm256_cmp_ps((__m256)p.a, (__m256)p.b, _CMP_UNORD_Q),
                                           _mm256_cmp_ps((__m256)q.a, (__m256)q.b, _CMP_UNORD_Q)));
}

INLINE bool isa_any_nan_f64(pair p, pair q)
{
    return _mm256_movemask_pd(
        _mm256_or_pd(_mm256_cmp_pd((__m256d)p.a, (__m256d)p.b, _CMP_UNORD_Q),
                     _mm256_cmp_pd((__m256d)q.a, (__m256d)q.b, _CMP_UNORD_Q)));
}

INLINE vec isa_widen_f16(vec v)
{
    return (vec)_mm256_cvtph_ps(low_half(v));
}

/* The broadcast merges into the load, which leaves one shuffle within lanes. */
INLINE vec isa_widen_bf16(vec v)
{
    const __m256i spread =
        _mm256_setr_epi8(-1, -1, 0, 1, -1, -1, 2, 3, -1, -1, 4, 5, -1, -1, 6, 7, -1, -1, 8, 9, -1,
                         -1, 10, 11, -1, -1, 12, 13, -1, -1, 14, 15);
    return (vec)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(low_half(v)), spread);
}

INLINE vec isa_narrow_f16(pair p)
{
    return (vec)_mm256_set_m128i(_mm256_cvtps_ph((__m256)p.b, _MM_FROUND_TO_NEAREST_INT),
                                 _mm256_cvtps_ph((__m256)p.a, _MM_FROUND_TO_NEAREST_INT));
}

/* Rounds all sixteen lanes at once, given the high and the low halves of their f32. A lane goes up
 * if its low half has the top bit set, after taking one off where a tie must go down. */
INLINE __m256i round_halves(__m256i high, __m256i low)
{
    const __m256i is_even = _mm256_andnot_si256(high, _mm256_set1_epi16(1));
    const __m256i up = _mm256_cmpgt_epi16(_mm256_setzero_si256(), _mm256_subs_epu16(low, is_even));
    return _mm256_sub_epi16(high, up);
}

INLINE vec isa_narrow_bf16(pair p)
{
    const __m256i high = _mm256_packus_epi32((__m256i)(p.a >> 16), (__m256i)(p.b >> 16));
    const __m256i low = _mm256_packus_epi32((__m256i)(p.a & 0xffff), (__m256i)(p.b & 0xffff));
    return (vec)_mm256_permute4x64_epi64(round_halves(high, low), _MM_SHUFFLE(3, 1, 2, 0));
}

/* The lanes are swapped by a shuffle, not shifted, since widening already keeps the shifter busy.
 */
INLINE vec isa_narrow_bf16_interleaved(pair p)
{
    enum { ODD_LANES = 0xaa };
    const __m256i swap = _mm256_setr_epi8(2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13, 2,
                                          3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13);
    const __m256i even = (__m256i)p.a, odd = (__m256i)p.b;
    return (vec)round_halves(_mm256_blend_epi16(_mm256_shuffle_epi8(even, swap), odd, ODD_LANES),
                             _mm256_blend_epi16(even, _mm256_shuffle_epi8(odd, swap), ODD_LANES));
}

#include "kernels/loops.h"

const kernel_isa kernel_isa_avx2 = KERNEL_ISA("avx2");
#endif
