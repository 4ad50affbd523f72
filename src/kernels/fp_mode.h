/* The thread's floating-point mode. The default one rounds to nearest, keeps subnormals and traps
 * nothing. Reading the mode is cheap; setting it is not.
 *
 * Compilers move arithmetic across these calls, so keep it behind a function pointer. */
#ifndef ANAX_KERNELS_FP_MODE_H
#define ANAX_KERNELS_FP_MODE_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)

typedef uint32_t fp_mode; /* MXCSR */
enum { FP_MODE_DEFAULT = 0x1f80, FP_MODE_STATUS_FLAGS = 0x3f };

static inline fp_mode fp_mode_get(void)
{
    fp_mode mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode));
    return mode;
}

static inline void fp_mode_set(fp_mode mode)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory");
}

#elif defined(__aarch64__)

typedef uint64_t fp_mode; /* FPCR */
enum { FP_MODE_DEFAULT = 0, FP_MODE_STATUS_FLAGS = 0 };

static inline fp_mode fp_mode_get(void)
{
    fp_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void fp_mode_set(fp_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else
#error "Anax runs on x86-64 and AArch64"
#endif

static inline bool fp_mode_is_default(fp_mode mode)
{
    return (mode & ~(fp_mode)FP_MODE_STATUS_FLAGS) == FP_MODE_DEFAULT;
}

#endif
