/* The thread that keeps a fabric moving while its rank computes or sleeps. */
#ifndef ANAX_TRANSPORT_NET_PROGRESS_H
#define ANAX_TRANSPORT_NET_PROGRESS_H

#include "base/atomics.h"

#include <pthread.h>

struct fabric;

/* The fabric's lock guards it. */
struct progress {
    pthread_t thread;
    int kick; /* an eventfd, or -1 while there is no thread */
    enum { PROGRESS_AWAKE, PROGRESS_NAPPING, PROGRESS_ASLEEP } state;
    bool was_visited; /* since the thread last looked */
    bool is_stopping;
};

anax_status progress_start(struct fabric *fabric);
void progress_stop(struct fabric *fabric);
void progress_kick(struct progress *progress);

/* The rank itself is at work on the fabric, so the thread keeps out of its way. */
static inline void progress_note_visit(struct progress *progress, bool leaves_work)
{
    progress->was_visited = true;
    if (UNLIKELY(leaves_work && progress->state == PROGRESS_ASLEEP))
        progress_kick(progress);
}

#endif
