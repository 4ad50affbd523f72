/* The tasks that order queues and threads. To a recording they are the records of notifies, and
 * waits that consume nothing. */
#include "server/server.h"

#include <stdio.h>

static void note_failure(struct server_queue *queue, anax_status failure)
{
    if (queue->failure.status == ANAX_OK)
        failure_capture(&queue->failure, failure);
}

/* For other streams of this process. Twice the usual time, so that a task which holds them up times
 * out first and gives the real cause. */
static anax_status await_others(anax_comm *comm, const counter *word, uint64_t value,
                                const char *awaited)
{
    const double timeout = comm->manners.timeout;
    struct wait wait = {word,
                        value,
                        comm,
                        NOT_A_CALL,
                        .peer = -1,
                        .timeout = timeout < 0 ? timeout : 2 * timeout,
                        .awaited = awaited};
    return await(&wait);
}

/* Records a wait whose number was not known until it ended. */
static void note_wait(const struct task_type *type, anax_comm *comm, uint64_t id, uint64_t value,
                      const char *site, anax_status status)
{
    if (UNLIKELY(load_relaxed(&recorders)) && value)
        task_note(
            &(struct task){type, site, comm, .number = value, .object_id = id, .value = value},
            NULL, status);
}

static const struct task_type ended_wait_type = {.kind = ANAX_TASK_WAIT};

/* ---- Rounds ---- */

static anax_status run_round_end(struct task *task, anax_stream *within)
{
    (void)within;
    struct work *work = task->object;
    task->number = task->value;
    store_release(&work->ended, task->value); /* publishes the round */
    bell_ring(&local_bell);
    return ANAX_OK;
}

static void skip_round_end(struct task *task, anax_status failure)
{
    struct work *work = task->object;
    note_failure(work->queue, failure);
    if (!load_relaxed(&work->first_failed))
        store_release(&work->first_failed, load_relaxed(&work->ended) + 1);
    run_round_end(task, NULL);
}

anax_status issue_round_end(struct work *work, const char *site)
{
    static const struct task_type type = {ANAX_TASK_RECORD, .run = run_round_end,
                                          .skip = skip_round_end};
    struct task task = {.site = site,
                        .object = work,
                        .object_id = work->id,
                        .value = load_relaxed(&work->committed) + 1};
    return task_issue(&type, &task, work->queue->stream);
}

static anax_status run_drop(struct task *task, anax_stream *within)
{
    (void)within;
    const struct work *work = task->object;
    skip_round_end(task, FAIL(ANAX_ERR_STATE,
                              "queue %d was finalized with rounds that were never committed",
                              work->queue->index));
    return ANAX_OK;
}

anax_status issue_drop(struct work *work)
{
    static const struct task_type type = {ANAX_TASK_RECORD, .is_unrecorded = true, .run = run_drop,
                                          .skip = skip_round_end};
    struct task task = {.object = work, .value = load_relaxed(&work->last)};
    return task_issue(&type, &task, work->queue->stream);
}

/* The round has ended. */
static anax_status round_status(const struct work *work, uint64_t round)
{
    const uint64_t first_failed = load_acquire(&work->first_failed);
    return UNLIKELY(first_failed && first_failed <= round) ? failure_raise(&work->queue->failure)
                                                           : ANAX_OK;
}

static anax_status run_round_wait(struct task *task, anax_stream *within)
{
    (void)within;
    struct work *work = task->object;
    TRY(await_others(task->comm, &work->committed, task->value,
                     "another thread to commit a round"));
    stream_pool_await(work->queue->server->pool, work->queue->index, task->comm, &work->ended,
                      task->value);
    return round_status(work, task->value);
}

anax_status await_round(struct work *work, uint64_t round, const char *site)
{
    static const struct task_type type = {ANAX_TASK_WAIT, .run = run_round_wait};
    struct task task = {.site = site,
                        .comm = work->queue->server->comm,
                        .object = work,
                        .object_id = work->id,
                        .value = round};
    return task_issue(&type, &task, NULL);
}

anax_status note_round_seen(struct work *work, uint64_t round)
{
    static const struct task_type type = {ANAX_TASK_WAIT, .flags = ANAX_TASK_POLLED};
    TRY(round_status(work, round));
    note_wait(&type, work->queue->server->comm, work->id, round, NULL, ANAX_OK);
    return ANAX_OK;
}

/* ---- Following ---- */

static anax_status run_follow(struct task *task, anax_stream *within)
{
    (void)within;
    const struct work *leader = task->object;
    TRY(await_others(task->comm, &leader->ended, task->value, "the rounds that a queue follows"));
    if (round_status(leader, task->value) == ANAX_OK)
        return ANAX_OK;
    return comm_fail(task->comm, FAIL(ANAX_ERR_ABORTED, "rank %d followed rounds that failed: %s",
                                      task->comm->rank, anax_last_error()));
}

static void hold_leader(struct task *task)
{
    atomic_fetch_add(&((struct work *)task->object)->queue->server->users, 1);
}

static void drop_leader(struct task *task)
{
    server_release(((struct work *)task->object)->queue->server);
}

anax_status issue_follow(struct server_queue *queue, struct work *leader, uint64_t round,
                         const char *site)
{
    static const struct task_type type = {ANAX_TASK_WAIT, .run = run_follow, .hold = hold_leader,
                                          .drop = drop_leader};
    struct task task = {.site = site,
                        .comm = queue->server->comm,
                        .object = leader,
                        .object_id = leader->id,
                        .value = round};
    return task_issue(&type, &task, queue->stream);
}

/* ---- Barriers, and a queue's end ---- */

static anax_status run_arrival(struct task *task, anax_stream *within)
{
    (void)within;
    struct server_queue *queue = task->object;
    task->number = load_relaxed(&queue->arrivals) + 1;
    store_release(&queue->arrivals, task->number); /* both publish the queue's earlier rounds */
    store_release(&queue->gate, task->value);
    bell_ring(&local_bell);
    return ANAX_OK;
}

static void skip_arrival(struct task *task, anax_status failure)
{
    note_failure(task->object, failure);
    run_arrival(task, NULL);
}

static const struct task_type arrival_type = {ANAX_TASK_RECORD, .run = run_arrival,
                                              .skip = skip_arrival};

static anax_status await_arrival(const struct server_queue *other, uint64_t barrier,
                                 const char *site)
{
    anax_comm *comm = other->server->comm;
    anax_status status = ANAX_OK;
    if (load_acquire(&other->gate) < barrier) {
        char awaited[80];
        snprintf(awaited, sizeof awaited, "queue %d of the server to reach barrier %llu",
                 other->index, (unsigned long long)barrier);
        status = await_others(comm, &other->gate, barrier, awaited);
    }
    const uint64_t arrivals = load_acquire(&other->arrivals); /* fewer if it has ended */
    note_wait(&ended_wait_type, comm, other->id, status ? barrier : MIN(barrier, arrivals), site,
              status);
    return status;
}

static anax_status run_barrier(struct task *task, anax_stream *within)
{
    const struct server_queue *queue = task->object;
    const anax_server *server = queue->server;
    struct task arrival = *task;
    arrival.type = &arrival_type;
    TRY(task_run(&arrival_type, &arrival, within));
    for (int i = 0; i < server->queue_count; i++)
        if (i != queue->index)
            TRY(await_arrival(&server->queues[i], task->value, task->site));
    /* A queue that has failed arrives too. */
    return comm_health(server->comm, NOT_A_CALL);
}

anax_status issue_barrier(struct server_queue *queue, const char *site)
{
    static const struct task_type type = {ANAX_TASK_WAIT, .is_unrecorded = true,
                                          .run = run_barrier};
    struct task task = {.site = site,
                        .comm = queue->server->comm,
                        .object = queue,
                        .object_id = queue->id,
                        .value = queue->barriers + 1};
    TRY(task_issue(&type, &task, queue->stream));
    queue->barriers++;
    return ANAX_OK;
}

anax_status issue_queue_end(struct server_queue *queue)
{
    struct task task = {.object = queue, .object_id = queue->id, .value = ALWAYS_OPEN};
    return task_issue(&arrival_type, &task, queue->stream);
}

anax_status await_queue_end(struct server_queue *queue)
{
    anax_server *server = queue->server;
    stream_pool_await(server->pool, queue->index, server->comm, &queue->gate, ALWAYS_OPEN);
    const anax_status status = queue->failure.status ? failure_raise(&queue->failure) : ANAX_OK;
    note_wait(&ended_wait_type, server->comm, queue->id, load_acquire(&queue->arrivals), NULL,
              status);
    return status;
}
