#include "engine/stream.h"

#include <anax/stream.h>
#include <stdlib.h>

static anax_status check_queue(const struct queue *queue)
{
    TRY(check_generation(queue->generation, "stream"));
    if (queue->world != this_thread()->world)
        return FAIL(ANAX_ERR_STATE, "real and virtual ranks cannot use each other's streams");
    return ANAX_OK;
}

static anax_status check_stream(const anax_stream *stream)
{
    REQUIRE(stream);
    if (!stream->queue)
        return FAIL(ANAX_ERR_STATE, "an operator's own stream only takes tasks");
    if (stream->queue == this_thread()->running)
        return FAIL(ANAX_ERR_STATE, "a task cannot wait for its own stream, or end it");
    return check_queue(stream->queue);
}

static const struct task_type submit_type = {ANAX_TASK_SUBMIT, .flags = ANAX_TASK_ON_STREAM};
static const struct task_type dequeue_type = {ANAX_TASK_DEQUEUE, .flags = ANAX_TASK_ON_STREAM};
static const struct task_type query_type = {ANAX_TASK_WAIT,
                                            .flags = ANAX_TASK_ON_STREAM | ANAX_TASK_POLLED};

static COLD void note_entry(const struct task_type *type, const struct queue *queue,
                            uint64_t number, const char *site)
{
    task_note(&(struct task){type, site, .number = number, .object_id = queue->id}, NULL, ANAX_OK);
}

anax_status queue_push(struct queue *queue, const struct task *task)
{
    TRY(check_queue(queue));
    if (task->comm)
        TRY(comm_health(task->comm, NOT_A_CALL));
    struct entry *entry = entry_create(task);
    if (!entry)
        return OUT_OF_MEMORY("a queued task");
    if (task->comm)
        atomic_fetch_add(&task->comm->queued, 1);
    if (task->type->hold)
        task->type->hold(&entry->task);
    if (UNLIKELY(load_relaxed(&recorders)) && !task->type->is_rank)
        note_entry(&submit_type, queue, load_acquire(&queue->submitted) + 1, task->site);
    scheduler_submit(queue, entry);
    return ANAX_OK;
}

static anax_status raise_failure(struct queue *queue, bool clear)
{
    process_lock(LOCK_SCHEDULER);
    const anax_status status = queue->failure.status ? failure_raise(&queue->failure) : ANAX_OK;
    if (clear)
        queue->failure.status = ANAX_OK;
    process_unlock(LOCK_SCHEDULER);
    return status;
}

static COLD void note_failure(struct queue *queue, anax_status status)
{
    process_lock(LOCK_SCHEDULER);
    failure_capture(&queue->failure, status);
    process_unlock(LOCK_SCHEDULER);
}

static COLD void skip(struct task *task, anax_status failure)
{
    if (task->type->skip)
        task->type->skip(task, failure);
    else if (task->comm) /* its peers would wait for this task */
        comm_fail(task->comm,
                  FAIL(ANAX_ERR_ABORTED, "rank %d skipped a task after its stream failed: %s",
                       task->comm->rank, anax_last_error()));
}

static void run_entry(struct queue *queue, struct task *task)
{
    if (UNLIKELY(load_relaxed(&recorders)) && !task->type->is_rank)
        note_entry(&dequeue_type, queue, load_relaxed(&queue->completed) + 1, task->site);
    anax_status status = queue->is_skipping ? raise_failure(queue, false) : ANAX_OK;
    if (status != ANAX_OK)
        skip(task, status);
    else if ((status = task_run(task->type, task, NULL)) != ANAX_OK)
        note_failure(queue, status);
    if (task->type->drop)
        task->type->drop(task);
    if (task->comm) /* the last use: anax_comm_destroy waits for this */
        atomic_fetch_add(&task->comm->unqueued, 1);
}

void queue_run_entries(struct fiber *fiber)
{
    for (;;) {
        struct queue *queue = this_thread()->running;
        run_entry(queue, &queue->current->task);
        free(queue->current);
        queue->current = NULL;
        fiber_suspend(fiber); /* it may serve another queue next */
    }
}

anax_status anax_stream_create(anax_stream **stream)
{
    REQUIRE(stream);
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return OUT_OF_MEMORY("a stream");
    const struct thread *thread = this_thread();
    queue->handle.queue = queue;
    queue->generation = process_generation;
    queue->id = new_object_id();
    queue->world = thread->world;
    queue->virtual_rank = thread->running ? thread->running->virtual_rank : NULL;
    list_init(&queue->entries);
    list_init(&queue->link);
    const anax_status status = scheduler_open(queue);
    if (status == ANAX_OK)
        *stream = &queue->handle;
    else
        free(queue);
    return status;
}

static anax_status run_synchronize(struct task *task, anax_stream *within)
{
    (void)within;
    struct queue *queue = task->object;
    struct wait drained = wait_for_streams(&queue->completed, task->number, queue);
    TRY(await(&drained));
    return raise_failure(queue, true);
}

anax_status anax_stream_synchronize(anax_stream *stream)
{
    static const struct task_type type = {ANAX_TASK_WAIT, .flags = ANAX_TASK_ON_STREAM,
                                          .run = run_synchronize};
    TRY(check_stream(stream));
    struct task task = {.number = load_acquire(&stream->queue->submitted),
                        .object = stream->queue,
                        .object_id = stream->queue->id};
    return task_issue(&type, &task, NULL);
}

anax_status anax_stream_query(anax_stream *stream, int *idle)
{
    TRY(check_stream(stream));
    REQUIRE(idle);
    const uint64_t submitted = load_acquire(&stream->queue->submitted);
    *idle = load_acquire(&stream->queue->completed) >= submitted;
    if (UNLIKELY(load_relaxed(&recorders)) && *idle)
        note_entry(&query_type, stream->queue, submitted, NULL);
    return raise_failure(stream->queue, false);
}

anax_status anax_stream_destroy(anax_stream *stream)
{
    if (!stream)
        return ANAX_OK;
    TRY(check_stream(stream));
    const anax_status status = anax_stream_synchronize(stream);
    scheduler_close(stream->queue);
    return status;
}

anax_status anax_stream_detach(anax_stream *stream)
{
    TRY(check_stream(stream));
    scheduler_close(stream->queue);
    return ANAX_OK;
}
