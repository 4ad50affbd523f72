/* Asking for cache lines ahead of their use. */
#ifndef ANAX_BASE_PREFETCH_H
#define ANAX_BASE_PREFETCH_H

#include <stddef.h>

static inline void prefetch_to_read(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)start + at);
}

/* Takes the lines from other cores, so that later stores need not wait for that. */
static inline void prefetch_to_write(void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64) {
#if defined(__x86_64__) /* compilers emit it only for newer CPUs; older ones ignore it */
        __asm__("prefetchw %a0" : : "p"((char *)start + at));
#else
        __builtin_prefetch((char *)start + at, 1);
#endif
    }
}

#endif
