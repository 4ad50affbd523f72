#include "engine/wait.h"

#include "engine/scheduler.h"
#include "engine/stall.h"
#include "transport/net/fabric.h"

#include <math.h>

#define FIRST_CHECK MILLISECOND
#define LONGEST_BETWEEN_CHECKS (50 * MILLISECOND)
#define LONGEST_BETWEEN_HOOKS (4 * MILLISECOND)

/* How long a call that a failure has spared may go on stalling. */
#define GRACE (100 * MILLISECOND)

/* A waiter moves the fabric itself for this long after anything has happened. It yields only in the
 * second half: that may cost it a whole time slice, and most answers come in the first. */
#define POLL_TIME MILLISECOND
#define EAGER_POLL_TIME (POLL_TIME / 2)

/* A worker takes that time from a caller that computes. */
#define WORKER_POLL_TIME (50 * MICROSECOND)

/* A link also breaks when its peer has died or left, which the liveness links explain better. */
#define TIME_TO_EXPLAIN_BREAK (2 * SECOND)

/* Virtual time jumps ahead only when no rank can go on, so even "forever" must end. */
#define VIRTUAL_FOREVER 1e8

enum { QUICK_SPINS = 256 };

atomic_int crowded_communicators;
atomic_bool has_cpu_quota;
_Alignas(LINE_PAIR) struct bell local_bell;

bool spin_until(const counter *word, uint64_t value)
{
    if (load_relaxed(&crowded_communicators) || scheduler_has_work())
        return false;
    for (int i = 0; i < QUICK_SPINS; i++) {
        cpu_relax();
        if (load_acquire(word) >= value)
            return true;
    }
    return false;
}

static bool runs_hook(const anax_comm *comm)
{
    return comm && comm->manners.hook && this_thread()->role == CALLER;
}

static anax_status run_hook(anax_comm *comm)
{
    if (runs_hook(comm) && comm->manners.hook(comm->manners.hook_context))
        return comm_fail(
            comm, FAIL(ANAX_ERR_ABORTED, "rank %d was interrupted by its wait hook", comm->rank));
    return ANAX_OK;
}

/* Lets the other streams, or the other threads, have a turn. */
static void pause_between_polls(struct wait *wait, uint64_t now)
{
    if (scheduler_has_work()) {
        const uint64_t wake_at = wait->wake_at;
        wait->wake_at = this_thread()->running ? now : now + MICROSECOND;
        scheduler_wait(wait);
        wait->wake_at = wake_at;
    } else if (load_relaxed(&crowded_communicators) || now - wait->idle_since > EAGER_POLL_TIME) {
        sched_yield();
    }
}

/* Like scheduler_wait, but it also serves the communicator's fabric. */
static void wait_for_a_while(struct wait *wait)
{
    struct fabric *fabric = wait->comm ? wait->comm->transport->fabric : NULL;
    while (UNLIKELY(fabric)) {
        const bool has_moved = fabric_poll(fabric);
        if (wait_is_over(wait))
            return;
        const uint64_t now = clock_now();
        if (has_moved)
            wait->idle_since = now;
        if (now - wait->idle_since >=
            (this_thread()->role == WORKER ? WORKER_POLL_TIME : POLL_TIME)) {
            fabric_hand_over(fabric);
            break;
        }
        pause_between_polls(wait, now);
        if (now >= wait->wake_at)
            return;
    }
    scheduler_wait(wait);
}

static anax_status check_link(const struct wait *wait, uint64_t now)
{
    anax_comm *comm = wait->comm;
    struct fabric *fabric = comm->transport->fabric;
    const char *cause =
        fabric ? fabric_breakage(fabric, wait->peer, now - TIME_TO_EXPLAIN_BREAK) : NULL;
    if (!cause)
        return ANAX_OK;
    return comm_fail(comm, FAIL(ANAX_ERR_PEER,
                                "rank %d lost its connection to rank %d (%s); check the network "
                                "between their hosts",
                                comm->rank, wait->peer, cause));
}

/* Looks for a reason why the wait can never end. */
static anax_status look_into(const struct wait *wait, uint64_t now, uint64_t waited)
{
    anax_comm *comm = wait->comm;
    if (!comm)
        return ANAX_OK;
    store_relaxed(&comm->page->stalled_at, now);
    if (wait->peer >= 0) {
        TRY(stall_check_peer(wait, now, waited));
        TRY(check_link(wait, now));
    }
    if (waited >= GRACE && board_fails(comm->board, NOT_A_CALL))
        return comm_fail(comm, board_failure(comm->board, comm->size));
    return run_hook(comm);
}

static uint64_t next_check(const struct wait *wait, uint64_t now, uint64_t waited, bool is_virtual)
{
    if (!wait->comm || (is_virtual && waited))
        return NEVER;
    if (runs_hook(wait->comm))
        return now + (waited < GRACE ? FIRST_CHECK : LONGEST_BETWEEN_HOOKS);
    return now + MIN(MAX(waited, FIRST_CHECK), LONGEST_BETWEEN_CHECKS);
}

static anax_status wait_until_over(struct wait *wait)
{
    const bool is_virtual = this_thread()->role == VIRTUAL;
    const bool is_endless = wait->timeout < 0 && wait->awaited;
    const uint64_t start = scheduler_now();
    const uint64_t deadline =
        deadline_after(start, is_virtual && is_endless ? VIRTUAL_FOREVER : wait->timeout);
    wait->idle_since = start;
    for (uint64_t now = start;;) {
        wait->wake_at = MIN(deadline, next_check(wait, now, now - start, is_virtual));
        wait_for_a_while(wait);
        if (wait_is_met(wait))
            return ANAX_OK;
        if (wait->comm)
            TRY(comm_health(wait->comm, wait->call));
        now = scheduler_now();
        TRY(look_into(wait, now, now - start));
        if (now >= deadline && !wait_is_met(wait))
            return stall_time_out(wait, now, is_virtual);
    }
}

anax_status await(struct wait *wait)
{
    if (wait_is_met(wait))
        return ANAX_OK;
    const anax_status status = wait_until_over(wait);
    scheduler_stop_attending();
    return status;
}

anax_status await_at_most(struct wait *wait, uint64_t nanoseconds)
{
    wait->idle_since = scheduler_now();
    wait->wake_at = wait->idle_since + nanoseconds;
    wait_for_a_while(wait);
    scheduler_stop_attending();
    TRY(comm_health(wait->comm, wait->call));
    return run_hook(wait->comm);
}

anax_status wait_a_moment(anax_comm *comm, uint64_t call)
{
    static const counter never;
    return await_at_most(&(struct wait){&never, 1, comm, call, .peer = -1}, 0);
}

anax_status check_timeout(double timeout)
{
    if (isnan(timeout) || (timeout < 0 && timeout != ANAX_FOREVER))
        return REFUSE(
            "the timeout is %g, but must be seconds, ANAX_DEFAULT_TIMEOUT or ANAX_FOREVER",
            timeout);
    return ANAX_OK;
}
