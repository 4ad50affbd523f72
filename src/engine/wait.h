/* Waiting: always for a counter to reach a value. A stream's fiber parks; a thread spins, yields
 * and sleeps, and drives its own streams meanwhile. */
#ifndef ANAX_ENGINE_WAIT_H
#define ANAX_ENGINE_WAIT_H

#include "base/clock.h"
#include "engine/comm.h"

struct queue;

struct wait {
    const counter *word;
    uint64_t value;
    anax_comm *comm;     /* whose failure ends the wait; may be NULL */
    uint64_t call;       /* of that communicator, or NOT_A_CALL */
    int peer;            /* the rank that moves the counter; -1 for a stream of this process */
    double timeout;      /* seconds, or ANAX_FOREVER */
    const char *awaited; /* completes "timed out waiting for ..." */
    const struct queue *target; /* the stream that it is for, if known; only ever compared */

    uint64_t wake_at;    /* when to look into why it takes so long */
    uint64_t idle_since; /* when anything last happened */
};

/* While either is set, a waiting thread gives up its CPU sooner. */
extern atomic_int crowded_communicators;
extern atomic_bool has_cpu_quota;

/* Rung whenever a counter between the streams of this process moves. */
extern struct bell local_bell;

/* For queued tasks, which have deadlines of their own. */
static inline struct wait wait_for_streams(const counter *word, uint64_t value,
                                           const struct queue *target)
{
    return (struct wait){
        .word = word, .value = value, .peer = -1, .timeout = ANAX_FOREVER, .target = target};
}

static inline bool wait_is_met(const struct wait *wait)
{
    return load_acquire(wait->word) >= wait->value;
}

static inline bool wait_is_over(const struct wait *wait)
{
    return wait_is_met(wait) || (wait->comm && board_fails(wait->comm->board, wait->call));
}

anax_status await(struct wait *wait);

/* Spins for a moment, if that can help. Most waits for a peer end within it. */
bool spin_until(const counter *word, uint64_t value);

/* Succeeds also if the time runs out. */
anax_status await_at_most(struct wait *wait, uint64_t nanoseconds);

/* Lets others run while the caller polls something else, and checks on the communicator. */
anax_status wait_a_moment(anax_comm *comm, uint64_t call);

anax_status check_timeout(double timeout);

#endif
