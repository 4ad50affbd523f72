/* A server is a pool of streams. Committing a round issues it on its queue's stream like any other
 * task, followed by a record that says it has ended; so a recording needs to know nothing of
 * servers. */
#ifndef ANAX_SERVER_SERVER_H
#define ANAX_SERVER_SERVER_H

#include "engine/stream_pool.h"
#include "engine/task.h"
#include "server/handles.h"

#include <anax/channel.h>
#include <anax/server.h>

/* The `gate` of a queue that has ended. */
#define ALWAYS_OPEN UINT64_MAX

struct server_queue {
    /* The posting thread's. */
    _Alignas(LINE_PAIR) atomic_bool is_posting;
    atomic_bool is_finalized;
    uint64_t barriers;
    struct work_table works;

    /* Set once. */
    anax_server *server;
    anax_stream *stream;
    int index;
    uint64_t id; /* of `arrivals`, for recordings */

    /* The stream's. */
    _Alignas(LINE_PAIR) counter arrivals; /* at barriers, and at its end */
    counter gate;                         /* the same, until it ends */
    struct failure failure;               /* the first; never changed afterwards */
};

struct anax_server {
    unsigned generation;
    atomic_int users; /* its owner, and queued tasks that follow its work */
    anax_comm *comm;
    struct stream_pool *pool;
    anax_window *in, *out;
    bool owns_windows;
    atomic_int notifiers[ANAX_USER_LANES][ANAX_CHANNEL_NOTIFIES]; /* a queue's index + 1, or 0 */
    int queue_count;
    struct server_queue queues[];
};

/* ---- server.c ---- */

anax_status check_server(const anax_server *server);
void server_release(anax_server *server);

/* Enclose all posting. A queue that has been finalized cannot be entered. */
anax_status queue_enter(anax_server *server, int index, struct server_queue **queue);
void queue_leave(struct server_queue *queue);

/* ---- signals.c: the tasks that order queues and threads ---- */

/* These go on the queue's stream. */
anax_status issue_round_end(struct work *work, const char *site);
anax_status issue_drop(struct work *work);
anax_status issue_follow(struct server_queue *queue, struct work *leader, uint64_t round,
                         const char *site);
anax_status issue_barrier(struct server_queue *queue, const char *site);
anax_status issue_queue_end(struct server_queue *queue);

/* These are the calling thread's. Rounds are numbered as in struct work. */
anax_status await_round(struct work *work, uint64_t round, const char *site);
anax_status note_round_seen(struct work *work, uint64_t round);
anax_status await_queue_end(struct server_queue *queue);

#endif
