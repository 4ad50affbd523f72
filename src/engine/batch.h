/* A batch whose items have been checked and turned into pieces. */
#ifndef ANAX_ENGINE_BATCH_H
#define ANAX_ENGINE_BATCH_H

#include "engine/task.h"

#include <anax/batch.h>

/* Tells whether a window is still there, without touching it. */
struct window_mark {
    const void *address;
    uint64_t id;
};

/* Nothing but `users` changes once it is made. */
struct anax_batch {
    atomic_int users;
    unsigned generation;
    anax_comm *comm;
    uint32_t flags;
    int lane, notify;
    bool is_virtual; /* some of its memory is not there */
    bool is_remote;  /* it needs the fabric */

    int *peers; /* that the pieces name, each once */
    int peer_count;
    struct window_mark *windows; /* only of a batch that is kept */
    size_t window_count;
    size_t piece_count;
    anax_piece pieces[];
};

static inline bool batch_notifies(const anax_batch *batch)
{
    return batch->flags & (ANAX_BATCH_NOTIFY | ANAX_BATCH_NOTIFY_ALL);
}

static inline bool is_on_other_host(const anax_comm *comm, int rank)
{
    const int *hosts = comm->roster->domain_of_rank[ANAX_LAYER_HOST];
    return hosts[rank] != hosts[comm->rank];
}

/* In batch_items.c. The result has one user. */
anax_status batch_from_items(anax_comm *comm, const anax_batch_spec *spec, anax_batch **batch);

/* In batch_remote.c. Afterwards the sources are free, and what was read is there. */
anax_status batch_copy_remotely(const anax_batch *batch, uint64_t call);

/* Sends what is still packed for its peers. With `will_flush` it asks them all to confirm, so that
 * the flushes take one round trip between them. */
anax_status batch_hasten(const anax_batch *batch, bool will_flush);

/* Whether it can still be posted. */
anax_status check_batch(const anax_batch *batch);

void batch_retain(anax_batch *batch);

/* NULL is allowed. */
void batch_release(anax_batch *batch);

#endif
