/* The threads that run streams in the background. All of this needs LOCK_SCHEDULER. */
#ifndef ANAX_ENGINE_WORKERS_H
#define ANAX_ENGINE_WORKERS_H

#include "base/bell.h"

#include <pthread.h>

enum { MOST_WORKERS = 64 };

struct crew {
    void *(*work)(void *crew);
    pthread_t threads[MOST_WORKERS];
    int count;
    int limit;           /* on those that are not inside a user's function */
    int busy;            /* running a stream */
    int in_call;         /* of those, inside a user's function */
    uint64_t naps_until; /* a worker will look for work by then, unasked */
    atomic_bool is_dismissed;
    struct bell bell;
};

/* No thread starts until the first summons. */
anax_status crew_create(void *(*work)(void *crew), struct crew **crew);

/* Wakes an idle worker, or else starts one if the limit allows. */
void crew_summon(struct crew *crew);

/* Without the lock: waits for the workers to end, and frees the crew. */
void crew_dismiss(struct crew *crew);

#endif
