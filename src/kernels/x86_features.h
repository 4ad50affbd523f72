/* What an x86-64 machine can run and how it behaves, as pure functions of what CPUID says. */
#ifndef ANAX_KERNELS_X86_FEATURES_H
#define ANAX_KERNELS_X86_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct x86_features {
    uint32_t leaf1_ecx; /* CPUID leaf 1 */
    uint32_t leaf7_ebx; /* CPUID leaf 7, subleaf 0 */
    uint32_t xcr0;      /* the registers that the operating system saves */
} x86_features;

enum {
    X86_LEAF1_FMA = 1 << 12,
    X86_LEAF1_OSXSAVE = 1 << 27,
    X86_LEAF1_AVX = 1 << 28,
    X86_LEAF1_F16C = 1 << 29,

    X86_LEAF7_AVX2 = 1 << 5,
    X86_LEAF7_AVX512F = 1 << 16,
    X86_LEAF7_AVX512DQ = 1 << 17,
    X86_LEAF7_AVX512BW = 1 << 30,

    X86_XCR0_YMM = 0x06,
    X86_XCR0_ZMM = 0xe0,
};
#define X86_LEAF7_AVX512VL (UINT32_C(1) << 31) /* too large for an enum */

static inline bool x86_has_all(uint32_t bits, uint32_t wanted)
{
    return (bits & wanted) == wanted;
}

static inline bool x86_runs_avx2(x86_features cpu)
{
    return x86_has_all(cpu.leaf1_ecx, X86_LEAF1_OSXSAVE | X86_LEAF1_AVX | X86_LEAF1_F16C) &&
           x86_has_all(cpu.leaf7_ebx, X86_LEAF7_AVX2) && x86_has_all(cpu.xcr0, X86_XCR0_YMM);
}

/* Everything that the target of avx512.c lets a compiler emit. AVX512F alone is not enough:
 * Knights Landing has it, but not DQ, BW or VL. */
static inline bool x86_runs_avx512(x86_features cpu)
{
    return x86_runs_avx2(cpu) && x86_has_all(cpu.leaf1_ecx, X86_LEAF1_FMA) &&
           x86_has_all(cpu.leaf7_ebx, X86_LEAF7_AVX512F | X86_LEAF7_AVX512DQ | X86_LEAF7_AVX512BW |
                                          X86_LEAF7_AVX512VL) &&
           x86_has_all(cpu.xcr0, X86_XCR0_ZMM);
}

/* AMD from Zen 3 on, which is family 0x19. */
static inline bool x86_migrates_lines(uint32_t leaf0_ebx, uint32_t leaf1_eax)
{
    enum { AMD = 0x68747541 }; /* "Auth" */
    const uint32_t base_family = leaf1_eax >> 8 & 0xf, extended_family = leaf1_eax >> 20 & 0xff;
    return leaf0_ebx == AMD && base_family + extended_family >= 0x19;
}

#endif
