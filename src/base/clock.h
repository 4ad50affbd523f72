/* Monotonic time, in nanoseconds. */
#ifndef ANAX_BASE_CLOCK_H
#define ANAX_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)
#define NEVER UINT64_MAX

static inline uint64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* A negative timeout, or one of decades, is none. */
static inline uint64_t deadline_after(uint64_t start, double seconds)
{
    return seconds < 0 || seconds > 1e9 ? NEVER : start + (uint64_t)(seconds * 1e9);
}

static inline struct timespec to_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

#endif
