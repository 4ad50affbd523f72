/* The memory orders that Anax uses, by name, and a lock for sections that never wait. */
#ifndef ANAX_BASE_ATOMICS_H
#define ANAX_BASE_ATOMICS_H

#include "base/common.h"

#include <sched.h>
#include <stdatomic.h>

#define load_relaxed(word) atomic_load_explicit(word, memory_order_relaxed)
#define load_acquire(word) atomic_load_explicit(word, memory_order_acquire)
#define store_relaxed(word, value) atomic_store_explicit(word, value, memory_order_relaxed)
#define store_release(word, value) atomic_store_explicit(word, value, memory_order_release)

typedef _Atomic uint64_t counter;

/* Keeps earlier loads, plain ones included, before later loads. */
static inline void fence_loads(void)
{
#ifdef __SANITIZE_THREAD__ /* it does not model fences, and GCC warns of that */
    atomic_signal_fence(memory_order_seq_cst);
#else
    atomic_thread_fence(memory_order_acquire);
#endif
}

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

typedef atomic_bool spinlock;

static inline void spin_lock(spinlock *lock)
{
    while (UNLIKELY(atomic_exchange_explicit(lock, true, memory_order_acquire)))
        sched_yield(); /* the holder may need this core */
}

static inline bool spin_try_lock(spinlock *lock)
{
    return !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void spin_unlock(spinlock *lock)
{
    store_release(lock, false);
}

#endif
