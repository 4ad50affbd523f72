/* Bells: how a thread that sleeps on some condition is woken, across processes too.
 *
 * The sleeper arms the bell, looks at its condition again and sleeps. The other side changes the
 * condition and rings, which costs one load unless the bell is armed. There is no fence between
 * those two steps, since it would cost every message a cache miss. A ring can thus be lost in the
 * instant of arming, so each thread's first sleep after arming is kept short. */
#ifndef ANAX_BASE_BELL_H
#define ANAX_BASE_BELL_H

#include "base/atomics.h"

struct bell {
    _Atomic uint32_t state; /* odd while armed; each ring makes it even and new */
};

enum { MOST_BELLS = 16 };

/* The bells that one sleep listens to. Starts as zeros. */
struct bell_set {
    int count;
    bool has_overflowed; /* a bell was left out, so the sleep must be short */
    struct bell *bells[MOST_BELLS];
    uint32_t states[MOST_BELLS];
};

NOINLINE void bell_wake(struct bell *bell);

static inline void bell_ring(struct bell *bell)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(load_relaxed(&bell->state) & 1))
        bell_wake(bell);
}

void bell_arm(struct bell_set *set, struct bell *bell);

/* Returns when a bell rings, at `until`, or earlier. The bells may have been unmapped by now. */
void bell_sleep(const struct bell_set *set, uint64_t now, uint64_t until);

#endif
