/* Events: Anax's, with the time at which they were reached. */
#include "base/clock.h"
#include "common/handle.h"
#include "common/site.h"
#include "runtime/stream.h"

#include <acl/acl.h>
#include <anax/stream.h>
#include <stdlib.h>

struct event {
    anax_event *native;
    uint32_t handle;
    atomic_bool is_recorded;
    uint64_t changes;    /* records and resets so far */
    uint64_t reached_at; /* 0 until the latest record has run */
};

struct stamp {
    uint32_t event;
    uint64_t change;
};

/* For the times, and against an event's end while its stamp runs. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int run_stamp(void *arguments)
{
    const struct stamp *stamp = arguments;
    pthread_mutex_lock(&mutex);
    struct event *event = handle_peek(KIND_EVENT, stamp->event);
    if (event && event->changes == stamp->change)
        event->reached_at = clock_now();
    pthread_mutex_unlock(&mutex);
    return 0;
}

static struct stamp change(struct event *event, bool is_recorded)
{
    pthread_mutex_lock(&mutex);
    const struct stamp stamp = {event->handle, ++event->changes};
    event->reached_at = 0;
    atomic_store(&event->is_recorded, is_recorded);
    pthread_mutex_unlock(&mutex);
    return stamp;
}

static void event_free(struct event *event)
{
    pthread_mutex_lock(&mutex);
    handle_close(event->handle);
    pthread_mutex_unlock(&mutex);
    anax_event_destroy(event->native);
    free(event);
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    ACL_TRY(GIVE(event, NULL));
    struct event *made = calloc(1, sizeof *made);
    if (!made)
        return ACL_RESULT(OUT_OF_MEMORY("an event"));
    anax_status status = anax_event_create(&made->native);
    if (status == ANAX_OK)
        status = handle_open(KIND_EVENT, made, &made->handle);
    if (status == ANAX_OK)
        *event = handle_as_pointer(made->handle);
    else
        event_free(made);
    return ACL_RESULT(status);
}

aclError aclrtDestroyEvent(aclrtEvent event)
{
    struct event *found;
    ACL_TRY(HANDLE_FIND(KIND_EVENT, event, &found));
    event_free(found);
    return ACL_SUCCESS;
}

static anax_status find_both(aclrtEvent event_handle, aclrtStream stream_handle,
                             struct event **event, struct stream **stream)
{
    TRY(HANDLE_FIND(KIND_EVENT, event_handle, event));
    return stream_find(stream_handle, stream);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    struct event *found;
    struct stream *queue;
    ACL_TRY(find_both(event, stream, &found, &queue));
    const struct stamp stamp = change(found, true);
    const struct chore_spec spec = {run_stamp, &stamp, .head_bytes = sizeof stamp,
                                    .site = CALLER_SITE};
    ACL_TRY(stream_call(queue, &spec));
    return ACL_RESULT(anax_event_record_at(found->native, queue->native, spec.site));
}

/* Waits that were issued before keep their record, so there is nothing to queue. */
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    struct event *found;
    struct stream *queue;
    ACL_TRY(find_both(event, stream, &found, &queue));
    change(found, false);
    return ACL_SUCCESS;
}

static anax_status wait_for(struct event *event, anax_stream *stream, const char *site)
{
    return atomic_load(&event->is_recorded) ? anax_event_wait_at(event->native, stream, site)
                                            : ANAX_OK;
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    struct event *found;
    struct stream *queue;
    ACL_TRY(find_both(event, stream, &found, &queue));
    return ACL_RESULT(wait_for(found, queue->native, CALLER_SITE));
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    struct event *found;
    ACL_TRY(HANDLE_FIND(KIND_EVENT, event, &found));
    return ACL_RESULT(wait_for(found, NULL, CALLER_SITE));
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent)
{
    struct event *first, *second;
    ACL_TRY(HANDLE_FIND(KIND_EVENT, startEvent, &first));
    ACL_TRY(HANDLE_FIND(KIND_EVENT, endEvent, &second));
    pthread_mutex_lock(&mutex);
    const uint64_t start = first->reached_at, end = second->reached_at;
    pthread_mutex_unlock(&mutex);
    if (!start || !end)
        return ACL_RESULT(REFUSE("the %s event has not been reached; record and synchronise it",
                                 start ? "end" : "start"));
    return ACL_RESULT(GIVE(ms, (float)((double)(int64_t)(end - start) / (double)MILLISECOND)));
}
