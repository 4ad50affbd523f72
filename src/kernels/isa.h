/* What each instruction set provides, and which one is in use. */
#ifndef ANAX_KERNELS_ISA_H
#define ANAX_KERNELS_ISA_H

#include "kernels/kernels.h"

#include <stdatomic.h>

enum { KERNEL_LINE = 64 }; /* bytes in a cache line */

/* The format of a move is the anax_dtype of all its operands, or one of these mixtures. */
enum { FORMAT_F16_F32 = ANAX_F64 + 1, FORMAT_BF16_F32, FORMAT_COUNT };

/* Bytes in an element of the narrowest operands of a format. */
static const uint8_t narrowest_bytes[FORMAT_COUNT] = {
    [ANAX_I8] = 1,  [ANAX_I16] = 2, [ANAX_I32] = 4,       [ANAX_I64] = 8,        [ANAX_U8] = 1,
    [ANAX_U16] = 2, [ANAX_U32] = 4, [ANAX_U64] = 8,       [ANAX_F16] = 2,        [ANAX_BF16] = 2,
    [ANAX_F32] = 4, [ANAX_F64] = 8, [FORMAT_F16_F32] = 2, [FORMAT_BF16_F32] = 2,
};

/* The loops for one format and operator. `at` and `end` are byte offsets into the narrowest
 * operands; they count double in the f32 operands of a mixture. The loops ignore spec->count, need
 * the default floating-point mode, and leave cold stores unfenced. */
typedef struct kernel_loops {
    /* Moves as many whole blocks of vectors as fit, and returns where it stopped. */
    size_t (*blocks)(const anax_move_spec *spec, size_t at, size_t end);
    /* Moves all of a range that is not empty. Meant for short ones: it has no cold stores. */
    void (*edge)(const anax_move_spec *spec, size_t at, size_t end);
} kernel_loops;

typedef struct kernel_isa {
    const char *name;
    kernel_loops loops[FORMAT_COUNT][ANAX_BXOR + 1];
    /* to = left + right, by type: the edge of a small AllReduce, with nothing left to look up. */
    void (*short_sums[ANAX_F64 + 1])(void *to, const void *left, const void *right, size_t bytes);
    /* Copies more than KERNEL_LINE bytes. Leaves cold stores unfenced. */
    void (*copy)(char *to, const char *from, size_t bytes, bool cold);
} kernel_isa;

extern const kernel_isa kernel_isa_scalar;
#if defined(__x86_64__)
extern const kernel_isa kernel_isa_avx2, kernel_isa_avx512;
#elif defined(__aarch64__)
extern const kernel_isa kernel_isa_neon;
#endif

/* NULL until the first use. It points to constants, so relaxed accesses are enough. */
extern __attribute__((visibility("hidden"))) _Atomic(const kernel_isa *) kernel_isa_in_use;

__attribute__((cold)) const kernel_isa *kernel_isa_first_use(void);

static inline const kernel_isa *kernel_isa_get(void)
{
    const kernel_isa *isa = atomic_load_explicit(&kernel_isa_in_use, memory_order_relaxed);
    return isa ? isa : kernel_isa_first_use();
}

/* Lets a later release store publish cold stores. On AArch64 it does so anyway. */
static inline void kernel_fence_cold_stores(void)
{
#if defined(__x86_64__)
    __asm__ volatile("sfence" ::: "memory");
#endif
}

static inline size_t bytes_to_next_line(const void *address)
{
    return -(uintptr_t)address % KERNEL_LINE;
}

#endif
