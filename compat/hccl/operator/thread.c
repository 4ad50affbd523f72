#include "operator/thread.h"

#include "operator/engine.h"
#include "runtime/notify.h"

#include <hccl/hccl_res.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_THREADS = 4096, DEVICE_THREADS = 40, DEVICE_NOTIFIES = 64 };

struct threads {
    struct thread *newest;
    uint64_t count, notifies;
};

static void free_newest(struct threads *threads)
{
    struct thread *thread = threads->newest;
    threads->newest = thread->next;
    threads->count--;
    threads->notifies -= thread->notify_count;
    handle_close(thread->handle);
    if (thread->own)
        stream_destroy(thread->own); /* its failure has reached whatever depended on it */
    for (uint32_t i = 0; i < thread->notify_count; i++)
        notify_destroy(thread->notifies[i]);
    free(thread);
}

static void release_threads(void *data)
{
    struct threads *threads = data;
    while (threads->newest)
        free_newest(threads);
    free(threads);
}

static const struct part part = {sizeof(struct threads), release_threads, 0};

static anax_status check_room(const struct comm *comm, const struct threads *threads,
                              uint64_t more_threads, uint64_t more_notifies)
{
    const anax_hccl_generation strict = comm->view.strict;
    const uint64_t count = threads->count + more_threads;
    const uint64_t notifies = threads->notifies + more_notifies;
    if (strict && count > DEVICE_THREADS)
        return REFUSE("strict mode: that makes %" PRIu64 " threads, but a communicator of A%d has "
                      "at most %d",
                      count, strict, DEVICE_THREADS);
    if (strict && notifies > DEVICE_NOTIFIES)
        return REFUSE("strict mode: that makes %" PRIu64 " notifies, but the threads of a "
                      "communicator of A%d have at most %d",
                      notifies, strict, DEVICE_NOTIFIES);
    if (count > MOST_THREADS)
        return REFUSE("that makes %" PRIu64
                      " threads, but a communicator has at most %d; each call "
                      "makes new ones, so keep them in an engine context",
                      count, MOST_THREADS);
    return ANAX_OK;
}

static anax_status add_notifies(struct threads *threads, struct thread *thread, uint32_t count)
{
    while (thread->notify_count < count) {
        TRY(notify_create(&thread->notifies[thread->notify_count]));
        thread->notify_count++;
        threads->notifies++;
    }
    return ANAX_OK;
}

/* On failure the newest thread may be incomplete. */
static anax_status add_thread(struct comm *comm, struct threads *threads, aclrtStream borrowed,
                              uint32_t notifies, ThreadHandle *handle)
{
    struct thread *thread = malloc(sizeof *thread);
    if (!thread)
        return OUT_OF_MEMORY("a thread");
    *thread = (struct thread){.comm = comm, .borrowed = borrowed, .next = threads->newest};
    threads->newest = thread;
    threads->count++;
    if (!borrowed)
        TRY(stream_create(comm->view.device, &thread->own));
    TRY(add_notifies(threads, thread, notifies));
    TRY(handle_open(KIND_THREAD, thread, &thread->handle));
    *handle = thread->handle;
    return ANAX_OK;
}

static anax_status acquire_locked(struct comm *comm, aclrtStream borrowed, uint32_t count,
                                  uint32_t notifies, ThreadHandle *handles)
{
    struct threads *threads;
    TRY(comm_part_locked(comm, &part, (void **)&threads));
    for (struct thread *thread = threads->newest; borrowed && thread; thread = thread->next) {
        if (thread->borrowed == borrowed) {
            *handles = thread->handle;
            const uint32_t present = thread->notify_count;
            TRY(check_room(comm, threads, 0, MAX(notifies, present) - present));
            return add_notifies(threads, thread, notifies);
        }
    }
    TRY(check_room(comm, threads, count, (uint64_t)count * notifies));
    const struct thread *before = threads->newest;
    anax_status status = ANAX_OK;
    for (uint32_t i = 0; i < count && status == ANAX_OK; i++)
        status = add_thread(comm, threads, borrowed, notifies, &handles[i]);
    while (status != ANAX_OK && threads->newest != before)
        free_newest(threads);
    return status;
}

static anax_status acquire(HcclComm handle, CommEngine engine, aclrtStream borrowed, uint32_t count,
                           uint32_t notifies, ThreadHandle *threads)
{
    struct comm *comm;
    TRY(comm_find(handle, &comm));
    TRY(engine_normalise(&engine));
    NEED(threads);
    if (engine == COMM_ENGINE_AIV)
        return NOT_SUPPORTED("the AIV engine has no threads");
    if (count == 0)
        return REFUSE("threadNum is 0");
    if (notifies > NOTIFIES_PER_THREAD)
        return REFUSE("a thread has at most %d notifies, not %u", NOTIFIES_PER_THREAD, notifies);
    pthread_mutex_lock(&comm->mutex);
    const anax_status status = acquire_locked(comm, borrowed, count, notifies, threads);
    pthread_mutex_unlock(&comm->mutex);
    return status;
}

HcclResult HcclThreadAcquire(HcclComm comm, CommEngine engine, uint32_t threadNum,
                             uint32_t notifyNumPerThread, ThreadHandle *threads)
{
    return HCCL_RESULT(acquire(comm, engine, NULL, threadNum, notifyNumPerThread, threads));
}

HcclResult HcclThreadAcquireWithStream(HcclComm comm, CommEngine engine, aclrtStream stream,
                                       uint32_t notifyNum, ThreadHandle *thread)
{
    struct stream *found;
    HCCL_TRY(stream_find(stream, &found));
    return HCCL_RESULT(
        acquire(comm, engine, handle_as_pointer(found->handle), 1, notifyNum, thread));
}

anax_status thread_stream(const struct thread *thread, struct stream **stream)
{
    *stream = thread->own;
    return *stream ? ANAX_OK : stream_find(thread->borrowed, stream);
}

anax_status thread_notify(const struct thread *thread, uint32_t index, uint64_t *id)
{
    const uint32_t count = thread->notify_count;
    if (index >= count)
        return REFUSE("the notify is %u, but the thread was acquired with %u", index, count);
    *id = thread->notifies[index];
    return ANAX_OK;
}
