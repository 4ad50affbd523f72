#include "base/bell.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAP MILLISECOND

/* futex_waitv came with Linux 5.16. Declared here so that older headers build the same library. */
enum { SYSCALL_FUTEX_WAITV = 449, WAITER_32_BITS = 2 };

struct futex_waiter {
    uint64_t value, address;
    uint32_t flags, reserved;
};

static atomic_bool lacks_waitv;

void bell_wake(struct bell *bell)
{
    uint32_t state = atomic_load(&bell->state);
    if ((state & 1) && atomic_compare_exchange_strong(&bell->state, &state, state + 1))
        syscall(SYS_futex, &bell->state, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void bell_arm(struct bell_set *set, struct bell *bell)
{
    for (int i = 0; i < set->count; i++)
        if (set->bells[i] == bell)
            return;
    if (set->count == MOST_BELLS) {
        set->has_overflowed = true;
        return;
    }
    set->bells[set->count] = bell;
    set->states[set->count++] = atomic_fetch_or(&bell->state, 1) | 1;
}

/* Whether every bell has stayed armed since this thread's last sleep. That another thread armed it
 * is not enough, since that may have been an instant ago. */
static bool is_settled(const struct bell_set *set)
{
    static _Thread_local struct bell_set last;
    bool is_same = set->count == last.count;
    for (int i = 0; is_same && i < set->count; i++) {
        int at = 0;
        while (at < last.count && last.bells[at] != set->bells[i])
            at++;
        is_same = at < last.count && last.states[at] == set->states[i];
    }
    last = *set;
    return is_same;
}

static bool sleep_on_all(const struct bell_set *set, uint64_t until)
{
    struct futex_waiter waiters[MOST_BELLS];
    for (int i = 0; i < set->count; i++)
        waiters[i] =
            (struct futex_waiter){set->states[i], (uintptr_t)set->bells[i], WAITER_32_BITS, 0};
    const struct timespec end = to_timespec(until);
    return syscall(SYSCALL_FUTEX_WAITV, waiters, set->count, 0, until == NEVER ? NULL : &end,
                   CLOCK_MONOTONIC) >= 0 ||
           (errno != ENOSYS && errno != EPERM);
}

void bell_sleep(const struct bell_set *set, uint64_t now, uint64_t until)
{
    if (!is_settled(set) || set->has_overflowed)
        until = MIN(until, now + NAP);
    if (set->count > 1) {
        if (!load_relaxed(&lacks_waitv) && sleep_on_all(set, until))
            return;
        store_relaxed(&lacks_waitv, true);
        until = MIN(until, now + NAP);
    }
    const int last = set->count - 1;
    const struct timespec end = to_timespec(until);
    syscall(SYS_futex, set->bells[last], FUTEX_WAIT_BITSET, set->states[last],
            until == NEVER ? NULL : &end, NULL, FUTEX_BITSET_MATCH_ANY);
}
