/* Who runs streams. Each stream has a fiber, which runs one entry at a time and parks when it must
 * wait. A thread that waits attends to the streams that it fed; workers take the rest. The streams
 * of virtual ranks belong to their world instead. */
#ifndef ANAX_ENGINE_SCHEDULER_H
#define ANAX_ENGINE_SCHEDULER_H

#include "base/fiber.h"
#include "engine/task.h"
#include "engine/wait.h"

struct entry {
    struct link link;
    struct task task;
};

/* LOCK_SCHEDULER guards it, apart from what only its driver touches. */
struct queue {
    anax_stream handle;
    unsigned generation;
    uint64_t id;
    struct world *world;           /* NULL for a real stream */
    const anax_comm *virtual_rank; /* that made it */

    struct link entries;
    counter submitted, completed;
    struct failure failure;
    bool is_detached;

    /* A pool's queue is never active, and has no need of the lock; see stream_pool.h. */
    bool is_pooled;
    struct link *_Atomic incoming; /* entries that its driver has yet to see, newest first */

    struct link link; /* among the active queues, while it has entries */
    bool is_driven;
    int calls;              /* of users' functions, begun and not ended */
    bool is_left_to_caller; /* who tends to wait for it at once */
    unsigned activations;
    uint64_t activated_at;
    uint64_t submitter, attendant; /* threads; 0 for none */

    /* The driver's. */
    struct fiber *fiber;
    struct entry *current;
    bool is_skipping;
    const struct wait *parked;
};

struct world {
    struct link active;
    uint64_t now;
    int size;
    struct queue **ranks; /* the queue that each runs on; NULL before its start and after its end */
    anax_recorder recorder;
    void *recorder_context;
};

struct thread {
    enum { CALLER, WORKER, VIRTUAL } role;
    uint64_t id;
    struct queue *running;
    const struct wait *wait; /* a caller's, while it drives queues */
    struct world *world;
    struct crew *crew; /* a worker's */
    bool is_attending;
};

/* A fiber may change threads whenever it waits, so ask again afterwards. */
struct thread *this_thread(void);

/* Queues with entries, in the process and in all worlds. */
extern atomic_int active_queues;

/* Streams of pools. */
extern atomic_int pooled_queues;

/* Whether a wait should give way to others. On a pool's stream its driver decides that. */
static inline bool scheduler_has_work(void)
{
    if (load_relaxed(&active_queues) > 0)
        return true;
    return UNLIKELY(load_relaxed(&pooled_queues)) && this_thread()->running;
}

/* Real time, or the world's. */
uint64_t scheduler_now(void);

/* Gives a new queue its fiber. */
anax_status scheduler_open(struct queue *queue);

/* Frees the queue once it is empty. The last one to be closed stops the workers. */
void scheduler_close(struct queue *queue);

void scheduler_submit(struct queue *queue, struct entry *entry);

/* Returns when the wait is over, or at its wake_at. */
void scheduler_wait(struct wait *wait);

/* Arms the bells that ring when the wait may be over. */
void scheduler_listen_for(struct bell_set *bells, const struct wait *wait);

/* Leaves this thread's streams to the workers. */
void scheduler_stop_attending(void);

/* Enclose a user's function, which may block: no caller is held up by one that it does not wait
 * for, and other streams get a worker. */
void scheduler_enter_call(void);
void scheduler_leave_call(void);

/* Runs a world's streams on this thread until all are empty. */
void scheduler_run_world(struct world *world);

/* In stream.c: the body of every stream's fiber. */
void queue_run_entries(struct fiber *fiber);

#endif
