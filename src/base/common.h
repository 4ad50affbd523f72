/* Small things that every file uses. */
#ifndef ANAX_BASE_COMMON_H
#define ANAX_BASE_COMMON_H

#include <anax/types.h>
#include <stdbool.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
#define PAGE_BYTES ((size_t)4096)

/* Prefetchers fetch cache lines in pairs, so what two cores write is kept this far apart. */
#define LINE_PAIR 128

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define NOINLINE __attribute__((noinline))
/* Inlines all that a function calls; across files too, where the build optimises at link time. */
#define FLATTEN __attribute__((flatten))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Returns from the calling function if `expression` is not ANAX_OK. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        const anax_status tried = (expression);                                                    \
        if (UNLIKELY(tried != ANAX_OK))                                                            \
            return tried;                                                                          \
    } while (0)

static inline size_t divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t round_up(size_t value, size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

/* `value` is not zero. */
static inline int floor_log2(uint64_t value)
{
    return 63 - __builtin_clzll(value);
}

static inline int ceil_log2(uint64_t value)
{
    return value <= 1 ? 0 : floor_log2(value - 1) + 1;
}

static inline bool ranges_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return a_bytes && b_bytes &&
           ((uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes);
}

#endif
