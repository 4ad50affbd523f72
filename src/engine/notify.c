/* Notifies between the streams of one process. */
#include "base/settings.h"
#include "engine/scheduler.h"

#include <anax/stream.h>
#include <stdlib.h>

/* The count of a notify whose record was skipped. It ends every wait. */
#define BROKEN UINT64_MAX

struct anax_notify {
    unsigned generation;
    atomic_int users;
    uint64_t id;
    double timeout;
    counter count;
    uint64_t consumed;
    uint64_t sound_records; /* once it is broken */
    struct failure failure; /* likewise */
};

static void notify_release(anax_notify *notify)
{
    if (atomic_fetch_sub(&notify->users, 1) == 1)
        free(notify);
}

static void hold_notify(struct task *task)
{
    atomic_fetch_add(&((anax_notify *)task->object)->users, 1);
}

static void drop_notify(struct task *task)
{
    notify_release(task->object);
}

static anax_status run_record(struct task *task, anax_stream *within)
{
    (void)within;
    anax_notify *notify = task->object;
    const uint64_t count = load_acquire(&notify->count);
    if (count == BROKEN)
        return failure_raise(&notify->failure);
    task->number = count + 1;
    store_release(&notify->count, count + 1); /* publishes the stream's earlier tasks */
    bell_ring(&local_bell);
    return ANAX_OK;
}

static void skip_record(struct task *task, anax_status failure)
{
    anax_notify *notify = task->object;
    const uint64_t count = load_acquire(&notify->count);
    if (count == BROKEN)
        return;
    notify->sound_records = count;
    failure_capture(&notify->failure, failure);
    store_release(&notify->count, BROKEN);
    bell_ring(&local_bell);
}

static anax_status run_wait(struct task *task, anax_stream *within)
{
    anax_notify *notify = task->object;
    anax_comm *comm = within ? within->comm : NULL;
    const double usual = comm ? comm->manners.timeout : notify->timeout;
    task->number = task->consumes ? notify->consumed + 1 : task->value;
    struct wait recorded = {&notify->count,
                            task->number,
                            comm,
                            call_within(within, comm),
                            .peer = -1,
                            .timeout = task->timeout == 0 ? usual : task->timeout,
                            .awaited = "another stream to record a notify"};
    TRY(await(&recorded));
    if (load_acquire(&notify->count) == BROKEN && task->number > notify->sound_records)
        return failure_raise(&notify->failure);
    if (task->consumes)
        notify->consumed++;
    return ANAX_OK;
}

static anax_status check_notify(const anax_notify *notify)
{
    REQUIRE(notify);
    return check_generation(notify->generation, "notify");
}

anax_status anax_notify_record_at(anax_notify *notify, anax_stream *stream, const char *site)
{
    static const struct task_type type = {ANAX_TASK_RECORD, .run = run_record, .skip = skip_record,
                                          .hold = hold_notify, .drop = drop_notify};
    CHECK_TASK_AT("anax_notify_record", stream, site, check_notify(notify));
    struct task task = {.site = site, .object = notify, .object_id = notify->id};
    return task_issue(&type, &task, stream);
}

static anax_status issue_wait(anax_notify *notify, struct task task, anax_stream *stream)
{
    static const struct task_type type = {ANAX_TASK_WAIT, .run = run_wait, .hold = hold_notify,
                                          .drop = drop_notify};
    CHECK_TASK_AT("anax_notify_wait", stream, task.site, check_notify(notify));
    CHECK_TASK_AT("anax_notify_wait", stream, task.site, check_timeout(task.timeout));
    task.object = notify;
    task.object_id = notify->id;
    return task_issue(&type, &task, stream);
}

anax_status anax_notify_wait_at(anax_notify *notify, double timeout, anax_stream *stream,
                                const char *site)
{
    return issue_wait(notify, (struct task){.site = site, .timeout = timeout, .consumes = true},
                      stream);
}

anax_status anax_notify_wait_until_at(anax_notify *notify, uint64_t value, double timeout,
                                      anax_stream *stream, const char *site)
{
    return issue_wait(notify, (struct task){.site = site, .timeout = timeout, .value = value},
                      stream);
}

anax_status anax_notify_create(anax_notify **notify)
{
    REQUIRE(notify);
    struct settings settings;
    TRY(settings_read(&settings));
    anax_notify *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a notify");
    process_notice_forks();
    *made = (anax_notify){process_generation, 1, new_object_id(), .timeout = settings.timeout};
    *notify = made;
    return ANAX_OK;
}

anax_status anax_notify_destroy(anax_notify *notify)
{
    if (!notify)
        return ANAX_OK;
    TRY(check_notify(notify));
    notify_release(notify);
    return ANAX_OK;
}
