#include "engine/scheduler.h"

#include <anax/stream.h>
#include <stdlib.h>

/* One recording of an event, shared by the event and by the queued tasks that name it. */
struct point {
    atomic_int users;
    counter is_reached;
    struct failure *failure;
    anax_status status; /* kept apart, in case there is no memory for the text */
    const struct queue *queue;
    uint64_t id;
};

struct anax_event {
    unsigned generation;
    spinlock lock;
    struct point *point; /* NULL until it is recorded */
};

static void point_release(struct point *point)
{
    if (point && atomic_fetch_sub(&point->users, 1) == 1) {
        free(point->failure);
        free(point);
    }
}

static struct point *point_of(anax_event *event)
{
    spin_lock(&event->lock);
    struct point *point = event->point;
    if (point)
        atomic_fetch_add(&point->users, 1);
    spin_unlock(&event->lock);
    return point;
}

static anax_status point_status(const struct point *point)
{
    if (point->failure)
        return failure_raise(point->failure);
    return point->status ? FAIL(point->status, "a task before the event failed") : ANAX_OK;
}

static void hold_point(struct task *task)
{
    atomic_fetch_add(&((struct point *)task->object)->users, 1);
}

static void drop_point(struct task *task)
{
    point_release(task->object);
}

static anax_status run_record(struct task *task, anax_stream *within)
{
    (void)within;
    struct point *point = task->object;
    task->number = 1;
    store_release(&point->is_reached, 1); /* publishes the stream's earlier tasks */
    bell_ring(&local_bell);
    return ANAX_OK;
}

static void skip_record(struct task *task, anax_status failure)
{
    struct point *point = task->object;
    point->status = failure;
    point->failure = malloc(sizeof *point->failure);
    if (point->failure)
        failure_capture(point->failure, failure);
    run_record(task, NULL);
}

static anax_status run_wait(struct task *task, anax_stream *within)
{
    (void)within;
    struct point *point = task->object;
    struct wait reached = wait_for_streams(&point->is_reached, 1, point->queue);
    task->number = 1;
    TRY(await(&reached));
    return point_status(point);
}

/* It still waits, so that a failed stream is not done before the work that it joins. */
static void skip_wait(struct task *task, anax_status failure)
{
    (void)failure;
    run_wait(task, NULL);
}

static anax_status check_event(const anax_event *event)
{
    REQUIRE(event);
    return check_generation(event->generation, "event");
}

anax_status anax_event_record_at(anax_event *event, anax_stream *stream, const char *site)
{
    static const struct task_type type = {ANAX_TASK_RECORD,   .flags = ANAX_TASK_ON_EVENT,
                                          .run = run_record,  .skip = skip_record,
                                          .hold = hold_point, .drop = drop_point};
    CHECK_TASK_AT("anax_event_record", stream, site, check_event(event));
    struct point *point = malloc(sizeof *point);
    CHECK_TASK_AT("anax_event_record", stream, site, point ? ANAX_OK : OUT_OF_MEMORY("an event"));
    *point = (struct point){1, .queue = stream ? stream->queue : NULL, .id = new_object_id()};
    struct task task = {.site = site, .object = point, .object_id = point->id};
    const anax_status status = task_issue(&type, &task, stream);
    if (status == ANAX_OK || !is_queue(stream)) {
        spin_lock(&event->lock);
        struct point *replaced = event->point;
        event->point = point;
        spin_unlock(&event->lock);
        point = replaced;
    }
    point_release(point);
    return status;
}

anax_status anax_event_wait_at(anax_event *event, anax_stream *stream, const char *site)
{
    static const struct task_type type = {ANAX_TASK_WAIT,     .flags = ANAX_TASK_ON_EVENT,
                                          .run = run_wait,    .skip = skip_wait,
                                          .hold = hold_point, .drop = drop_point};
    CHECK_TASK_AT("anax_event_wait", stream, site, check_event(event));
    struct point *point = point_of(event);
    if (!point)
        return ANAX_OK;
    struct task task = {.site = site, .object = point, .object_id = point->id, .value = 1};
    const anax_status status = task_issue(&type, &task, stream);
    point_release(point);
    return status;
}

anax_status anax_event_query(anax_event *event, int *reached)
{
    static const struct task_type type = {ANAX_TASK_WAIT,
                                          .flags = ANAX_TASK_ON_EVENT | ANAX_TASK_POLLED};
    TRY(check_event(event));
    REQUIRE(reached);
    struct point *point = point_of(event);
    *reached = !point || load_acquire(&point->is_reached);
    if (UNLIKELY(load_relaxed(&recorders)) && point && *reached)
        task_note(&(struct task){&type, .object_id = point->id, .value = 1}, NULL, ANAX_OK);
    const anax_status status = point && *reached ? point_status(point) : ANAX_OK;
    point_release(point);
    return status;
}

anax_status anax_event_create(anax_event **event)
{
    REQUIRE(event);
    anax_event *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("an event");
    process_notice_forks();
    made->generation = process_generation;
    *event = made;
    return ANAX_OK;
}

anax_status anax_event_destroy(anax_event *event)
{
    if (!event)
        return ANAX_OK;
    TRY(check_event(event));
    point_release(event->point);
    free(event);
    return ANAX_OK;
}
