/* Choosing an algorithm: the user's, or else a tuning rule's, or else the cheapest by the model. */
#ifndef ANAX_COLL_SELECT_H
#define ANAX_COLL_SELECT_H

#include "coll/forcing.h"
#include "coll/network/model.h"
#include "coll/tuning.h"

/* How a communicator chooses. Its ranks have checked that they all have the same. */
struct policy {
    struct forcing forcing;
    struct tuning *tuning;
    bool is_deterministic;
};

/* Where its ranks are. */
struct placement {
    int ranks, caches, hosts;
    int cpus; /* that they share; 0 if each has its own */
    size_t post_limit, remote_limit, work_bytes;
    const struct atlas *atlas;
    struct network network;
};

enum { SIZE_CLASSES = 48, RECENT_BITS = 6 };

struct selector {
    struct policy policy;
    struct placement placement;
    /* Programs repeat their calls, so the last answer is kept, and so is the model's. */
    struct remembered {
        size_t count;
        anax_dtype type;
        struct choice choice;
    } last[COLLECTIVES];
    _Atomic unsigned char cheapest[COLLECTIVES][2][SIZE_CLASSES]; /* an index plus one, or 0 */
    _Atomic uint64_t recent[1 << RECENT_BITS]; /* across hosts: a call, and that in the low byte */
};

/* `count` is as in anax_comm_algorithm. Safe from any thread. A call that an operator makes
 * `is_nested`, and gets a built-in algorithm, so that a registered one can fall back on those. */
NOINLINE struct choice select_anew(struct selector *selector, anax_collective collective,
                                   size_t count, anax_dtype type, bool is_nested);

/* Only for the thread that makes the communicator's calls. */
static inline struct choice select_again(struct selector *selector, anax_collective collective,
                                         size_t count, anax_dtype type)
{
    struct remembered *last = &selector->last[collective];
    if (UNLIKELY(last->count != count || last->type != type || !is_chosen(last->choice)))
        *last =
            (struct remembered){count, type, select_anew(selector, collective, count, type, false)};
    return last->choice;
}

#endif
