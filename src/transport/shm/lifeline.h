/* Noticing at once that a rank on this host has died.
 *
 * Each rank listens on a socket that it never accepts from. The ranks just before it connect, and
 * the kernel hangs up on them when the socket closes, however its process ended. Unlike a pidfd,
 * this works across PID namespaces and on any kernel. */
#ifndef ANAX_TRANSPORT_SHM_LIFELINE_H
#define ANAX_TRANSPORT_SHM_LIFELINE_H

#include "boot/service.h"
#include "transport/shm/shm.h"

/* Two, so that a stopped rank cannot hide the death of the next. */
enum { RANKS_WATCHED = 2 };

struct lifeline {
    const struct transport *transport;
    const struct shm_card *cards;
    int listener;
    int distance; /* to the furthest rank that has been watched */
    struct lookout {
        struct watch watch;
        struct lifeline *lifeline;
        int rank;
    } lookouts[RANKS_WATCHED];
};

/* Call lifeline_close whatever this returns. */
anax_status lifeline_open(struct lifeline *lifeline, const struct token *name);

/* From now on a death fails the board. `cards` must outlive the lifeline. */
anax_status lifeline_watch(struct lifeline *lifeline, const struct transport *transport,
                           const struct shm_card *cards);

void lifeline_close(struct lifeline *lifeline);

#endif
