#include "runtime/stream.h"

#include "common/handle.h"
#include "common/site.h"
#include "runtime/device.h"

#include <acl/acl.h>
#include <anax/stream.h>
#include <stdlib.h>
#include <string.h>

struct chore {
    struct link link;
    struct stream *stream;
    int (*function)(void *arguments);
    max_align_t arguments[];
};

static struct {
    pthread_mutex_t mutex;
    struct link named;
    struct stream *_Atomic defaults[MOST_DEVICES];
} all = {.mutex = PTHREAD_MUTEX_INITIALIZER, .named = LIST_INIT(all.named)};

anax_status stream_create(int device, struct stream **stream)
{
    struct stream *made = malloc(sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("a stream");
    *made = (struct stream){.device = device,
                            .link = LIST_INIT(made->link),
                            .users = 1,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .chores = LIST_INIT(made->chores)};
    const anax_status status = anax_stream_create(&made->native);
    if (status == ANAX_OK)
        *stream = made;
    else
        free(made);
    return status;
}

static void release(struct stream *stream)
{
    if (atomic_fetch_sub(&stream->users, 1) != 1)
        return;
    anax_stream_destroy(stream->native);
    LIST_FOR_EACH (struct chore, chore, &stream->chores, link)
        free(chore);
    free(stream->cause);
    free(stream);
}

static COLD anax_status explain(struct stream *stream, anax_status status)
{
    pthread_mutex_lock(&stream->mutex);
    if (stream->cause)
        error_format("%s", stream->cause);
    free(stream->cause);
    stream->cause = NULL;
    pthread_mutex_unlock(&stream->mutex);
    return status == ANAX_ERR_TIMEOUT ? status : ANAX_ERR_ABORTED;
}

static anax_status synchronize(struct stream *stream)
{
    const anax_status status = anax_stream_synchronize(stream->native);
    return LIKELY(status == ANAX_OK) ? ANAX_OK : explain(stream, status);
}

anax_status stream_destroy(struct stream *stream)
{
    const anax_status status = synchronize(stream);
    release(stream);
    return status;
}

static anax_status create_named_locked(int device, struct stream **stream)
{
    TRY(stream_create(device, stream));
    const anax_status status = handle_open(KIND_STREAM, *stream, &(*stream)->handle);
    if (status == ANAX_OK)
        list_append(&all.named, &(*stream)->link);
    else
        release(*stream);
    return status;
}

static anax_status find_default(struct stream **stream)
{
    int device;
    TRY(device_current(0, &device));
    *stream = atomic_load(&all.defaults[device]);
    if (*stream)
        return ANAX_OK;
    pthread_mutex_lock(&all.mutex);
    *stream = atomic_load(&all.defaults[device]);
    const anax_status status = *stream ? ANAX_OK : create_named_locked(device, stream);
    if (status == ANAX_OK)
        atomic_store(&all.defaults[device], *stream);
    pthread_mutex_unlock(&all.mutex);
    return status;
}

anax_status stream_find(aclrtStream handle, struct stream **stream)
{
    return handle ? HANDLE_FIND(KIND_STREAM, handle, stream) : find_default(stream);
}

anax_status stream_find_native(aclrtStream handle, anax_stream **native)
{
    struct stream *stream;
    int device = 0;
    *native = NULL;
    if (!handle)
        TRY(device_current(NO_DEVICE, &device));
    if (device == NO_DEVICE)
        return ANAX_OK;
    TRY(stream_find(handle, &stream));
    *native = stream->native;
    return ANAX_OK;
}

static anax_status run_chore(void *context)
{
    struct chore *chore = context;
    struct stream *stream = chore->stream;
    pthread_mutex_lock(&stream->mutex);
    LIST_FOR_EACH (struct chore, earlier, &stream->chores, link) {
        list_remove(&earlier->link);
        if (earlier == chore)
            break;
        free(earlier); /* it was skipped after a failure */
    }
    pthread_mutex_unlock(&stream->mutex);
    const int result = caller_run(stream->device, chore->function, chore->arguments);
    free(chore);
    if (result == 0)
        return ANAX_OK;
    pthread_mutex_lock(&stream->mutex);
    free(stream->cause);
    stream->cause = strdup(anax_last_error());
    pthread_mutex_unlock(&stream->mutex);
    return ANAX_ERR_ABORTED;
}

anax_status stream_call(struct stream *stream, const struct chore_spec *spec)
{
    struct chore *chore = malloc(sizeof *chore + spec->head_bytes + spec->tail_bytes);
    if (!chore)
        return OUT_OF_MEMORY("a queued task");
    chore->stream = stream;
    chore->function = spec->function;
    if (spec->head_bytes)
        memcpy(chore->arguments, spec->head, spec->head_bytes);
    if (spec->tail_bytes)
        memcpy((char *)chore->arguments + spec->head_bytes, spec->tail, spec->tail_bytes);
    const anax_call_spec call = {sizeof call, run_chore, chore, .writes = &spec->written,
                                 .write_count = spec->written.bytes > 0};
    pthread_mutex_lock(&stream->mutex); /* keeps the list in the order of the queue */
    const anax_status status = anax_call_at(&call, stream->native, spec->site);
    if (status == ANAX_OK)
        list_append(&stream->chores, &chore->link);
    else
        free(chore);
    pthread_mutex_unlock(&stream->mutex);
    return status;
}

static void withdraw_locked(struct stream *stream)
{
    struct stream *expected = stream;
    atomic_compare_exchange_strong(&all.defaults[stream->device], &expected, NULL);
    handle_close(stream->handle);
    list_remove(&stream->link);
}

void streams_withdraw(int device, struct link *withdrawn)
{
    pthread_mutex_lock(&all.mutex);
    LIST_FOR_EACH (struct stream, stream, &all.named, link) {
        if (stream->device == device) {
            withdraw_locked(stream);
            list_append(withdrawn, &stream->link);
        }
    }
    pthread_mutex_unlock(&all.mutex);
}

static void keep_first(struct failure *first, anax_status status)
{
    if (status != ANAX_OK && first->status == ANAX_OK)
        failure_capture(first, status);
}

anax_status streams_end(struct link *withdrawn)
{
    struct failure first = {0};
    LIST_FOR_EACH (struct stream, stream, withdrawn, link)
        keep_first(&first, stream_destroy(stream));
    return first.status ? failure_raise(&first) : ANAX_OK;
}

aclError aclrtCreateStream(aclrtStream *stream)
{
    int device;
    struct stream *made;
    ACL_TRY(GIVE(stream, NULL));
    ACL_TRY(device_current(0, &device));
    pthread_mutex_lock(&all.mutex);
    const anax_status status = create_named_locked(device, &made);
    if (status == ANAX_OK)
        *stream = handle_as_pointer(made->handle);
    pthread_mutex_unlock(&all.mutex);
    return ACL_RESULT(status);
}

aclError aclrtDestroyStream(aclrtStream stream)
{
    struct stream *found;
    ACL_TRY(HANDLE_FIND(KIND_STREAM, stream, &found));
    const anax_status status = synchronize(found); /* a queued kernel may still name it */
    pthread_mutex_lock(&all.mutex);
    withdraw_locked(found);
    pthread_mutex_unlock(&all.mutex);
    release(found);
    return ACL_RESULT(status);
}

aclError aclrtSynchronizeStream(aclrtStream stream)
{
    struct stream *found;
    ACL_TRY(stream_find(stream, &found));
    return ACL_RESULT(synchronize(found));
}

static anax_status synchronize_within(struct stream *stream, int32_t milliseconds, const char *site)
{
    anax_notify *end;
    int is_idle;
    if (anax_stream_query(stream->native, &is_idle) != ANAX_OK || is_idle || milliseconds == -1)
        return synchronize(stream);
    TRY(anax_notify_create(&end));
    anax_status status = anax_notify_record_at(end, stream->native, site);
    if (status == ANAX_OK)
        status = anax_notify_wait_at(end, milliseconds * 1e-3 + 1e-9, NULL, site);
    anax_notify_destroy(end);
    if (status == ANAX_OK || anax_stream_query(stream->native, &is_idle) != ANAX_OK)
        return synchronize(stream);
    if (status == ANAX_ERR_TIMEOUT)
        return FAIL(status, "the stream is still busy after %d ms", milliseconds);
    return status;
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)
{
    struct stream *found;
    ACL_TRY(stream_find(stream, &found));
    if (timeout < -1)
        return ACL_RESULT(REFUSE("the timeout is %d, but must be milliseconds or -1", timeout));
    return ACL_RESULT(synchronize_within(found, timeout, CALLER_SITE));
}

/* Keeps the device's streams alive, since other threads may destroy them meanwhile. */
static struct stream **hold_streams(int device)
{
    size_t count = 0;
    pthread_mutex_lock(&all.mutex);
    LIST_FOR_EACH (struct stream, stream, &all.named, link)
        count++;
    struct stream **held = calloc(count + 1, sizeof(struct stream *)), **next = held;
    LIST_FOR_EACH (struct stream, stream, &all.named, link) {
        if (held && stream->device == device) {
            atomic_fetch_add(&stream->users, 1);
            *next++ = stream;
        }
    }
    pthread_mutex_unlock(&all.mutex);
    return held;
}

aclError aclrtSynchronizeDevice(void)
{
    int device;
    ACL_TRY(device_current(0, &device));
    struct stream **held = hold_streams(device);
    if (!held)
        return ACL_RESULT(OUT_OF_MEMORY("the list of streams"));
    struct failure first = {0};
    for (struct stream **stream = held; *stream; stream++) {
        keep_first(&first, synchronize(*stream));
        release(*stream);
    }
    free(held);
    return ACL_RESULT(first.status ? failure_raise(&first) : ANAX_OK);
}

HcclResult anax_hccl_stream(aclrtStream stream, struct anax_stream **native)
{
    HCCL_TRY(GIVE(native, NULL));
    return HCCL_RESULT(stream_find_native(stream, native));
}

static anax_status call_on(aclrtStream handle, int (*function)(void *arguments),
                           const void *arguments, size_t bytes, const char *site)
{
    struct stream *stream;
    NEED(function);
    if (bytes > (arguments ? GIB : 0))
        return REFUSE("the %zu bytes of arguments are NULL or over 1 GiB", bytes);
    TRY(stream_find(handle, &stream));
    return stream_call(
        stream, &(struct chore_spec){function, arguments, .head_bytes = bytes, .site = site});
}

HcclResult anax_hccl_stream_call(aclrtStream stream, int (*function)(void *arguments),
                                 const void *arguments, size_t bytes, const char *site)
{
    return HCCL_RESULT(call_on(stream, function, arguments, bytes, site));
}
