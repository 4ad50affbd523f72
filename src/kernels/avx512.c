/* The kernels for AVX-512. x86_runs_avx512() must check every feature that TARGET names. */
#include "kernels/isa.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define VECTOR_BYTES 64
#define TARGET __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl")))
#include "kernels/vector.h"

INLINE __m256i low_half(vec v)
{
    return _mm512_castsi512_si256((__m512i)v);
}

INLINE vec join_halves(__m256i low, __m256i high)
{
    return (vec)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

INLINE vec isa_load_half(const char *from)
{
    return join_halves(_mm256_loadu_si256((const void *)from), _mm256_setzero_si256());
}

INLINE void isa_store_half(char *to, vec v)
{
    _mm256_storeu_si256((void *)to, low_half(v));
}

INLINE void stream_quarters(char *to, __m512i v)
{
    __m128i *quarters = (void *)to;
    _mm_stream_si128(quarters + 0, _mm512_castsi512_si128(v));
    _mm_stream_si128(quarters + 1, _mm512_extracti32x4_epi32(v, 1));
    _mm_stream_si128(quarters + 2, _mm512_extracti32x4_epi32(v, 2));
    _mm_stream_si128(quarters + 3, _mm512_extracti32x4_epi32(v, 3));
}

INLINE void isa_stream(char *to, pair p)
{
    if ((uintptr_t)to % VECTOR_BYTES == 0) {
        _mm512_stream_si512((void *)to, (__m512i)p.a);
        _mm512_stream_si512((void *)(to + VECTOR_BYTES), (__m512i)p.b);
    } else {
        stream_quarters(to, (__m512i)p.a);
        stream_quarters(to + VECTOR_BYTES, (__m512i)p.b);
    }
}

INLINE bool isa_any_nan_f32(pair p, pair q)
{
    return _mm512_cmp_ps_mask((__m512)p.a, (__m512)p.b, _CMP_UNORD_Q) |
           _mm512_cmp_ps_mask((__m512)q.a, (__m512)q.b, _CMP_UNORD_Q);
}

INLINE bool isa_any_nan_f64(pair p, pair q)
{
    return _mm512_cmp_pd_mask((__m512d)p.a, (__m512d)p.b, _CMP_UNORD_Q) |
           _mm512_cmp_pd_mask((__m512d)q.a, (__m512d)q.b, _CMP_UNORD_Q);
}

INLINE vec isa_widen_f16(vec v)
{
    return (vec)_mm512_cvtph_ps(low_half(v));
}

INLINE vec isa_widen_bf16(vec v)
{
    return (vec)_mm512_cvtepu16_epi32(low_half(v)) << 16;
}

INLINE vec isa_narrow_f16(pair p)
{
    return join_halves(_mm512_maskz_cvtps_ph(0xffff, (__m512)p.a, _MM_FROUND_TO_NEAREST_INT),
                       _mm512_maskz_cvtps_ph(0xffff, (__m512)p.b, _MM_FROUND_TO_NEAREST_INT));
}

/* The conversion of AVX512-BF16 is of no use here: it flushes subnormals. */
INLINE vec isa_narrow_bf16(pair p)
{
    const __m512i packed = _mm512_packus_epi32((__m512i)(round_to_bf16(p.a) >> 16),
                                               (__m512i)(round_to_bf16(p.b) >> 16));
    return (vec)_mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), packed);
}

INLINE vec isa_narrow_bf16_interleaved(pair p)
{
    return round_to_bf16(p.a) >> 16 | (round_to_bf16(p.b) & 0xffff0000);
}

#include "kernels/loops.h"

const kernel_isa kernel_isa_avx512 = KERNEL_ISA("avx512");
#endif
