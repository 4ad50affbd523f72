#include "operator/task.h"

#include "common/elements.h"
#include "operator/channel.h"
#include "operator/thread.h"
#include "runtime/notify.h"

#include <anax/window.h>

/* What a task's handles and numbers stand for. */
struct objects {
    const struct thread *thread;
    struct stream *stream;
    const struct channel *channel;
    struct reduction reduction;
    uint64_t notify;
    bool is_registered; /* the remote side of the move, which is then mapped here */
};

static anax_status find_channel(const struct task *task, struct objects *objects)
{
    TRY(HANDLE_FIND(KIND_CHANNEL, task->channel, &objects->channel));
    if (objects->channel->comm != objects->thread->comm)
        return REFUSE("the thread and the channel belong to different communicators");
    return ANAX_OK;
}

static anax_status resolve_remote(const char *name, const void *address, size_t bytes,
                                  struct objects *objects)
{
    const struct channel *channel = objects->channel;
    const size_t room = anax_window_bytes(channel->comm->view.window);
    const size_t offset = (uintptr_t)address - (uintptr_t)channel->peer_buffer;
    if (bytes == 0 || (offset <= room && bytes <= room - offset))
        return ANAX_OK;
    objects->is_registered =
        channel->is_open && shown_holds(&channel->peer_regions, address, bytes);
    if (objects->is_registered)
        return ANAX_OK;
    return REFUSE("`%s` (%zu bytes at offset %td) is outside rank %d's buffer of %zu bytes, which "
                  "HcclChannelGetHcclBuffer gives, and in no region that the channel shows",
                  name, bytes, (ptrdiff_t)offset, channel->peer, room);
}

static anax_status resolve_move(const struct task *task, struct objects *objects)
{
    size_t bytes = task->count;
    if (task->count && (!task->dst || !task->src))
        return FAIL(STATUS_NULL, "the argument `%s` is NULL", task->dst ? "src" : "dst");
    if (task->reduces) {
        TRY(reduction_of(task->type, task->op, BY_DATA_PLANE, objects->thread->comm->view.strict,
                         &objects->reduction));
        TRY(scale_count(task->count, anax_dtype_size(objects->reduction.type), &bytes));
    }
    if (task->movement == MOVE_LOCAL)
        return ANAX_OK;
    TRY(find_channel(task, objects));
    return task->movement == MOVE_WRITE ? resolve_remote("dst", task->dst, bytes, objects)
                                        : resolve_remote("src", task->src, bytes, objects);
}

static anax_status resolve_signal(const struct task *task, struct objects *objects)
{
    objects->notify = task->notify;
    if (task->owner == OF_RUNTIME)
        return notify_check(task->notify);
    if (task->owner == OF_CHANNEL) {
        TRY(find_channel(task, objects));
        return channel_check_notify(objects->channel, (uint32_t)task->notify,
                                    task->signal == SIGNAL_RECORD);
    }
    const struct thread *owner;
    TRY(HANDLE_FIND(KIND_THREAD, task->notify_thread, &owner));
    return thread_notify(owner, (uint32_t)task->notify, &objects->notify);
}

static anax_status resolve(const struct task *task, struct objects *objects)
{
    *objects = (struct objects){0};
    TRY(HANDLE_FIND(KIND_THREAD, task->thread, &objects->thread));
    TRY(thread_stream(objects->thread, &objects->stream));
    if (task->movement && task->signal)
        TRY(comm_check_350(objects->thread->comm));
    if (task->movement)
        TRY(resolve_move(task, objects));
    return task->signal ? resolve_signal(task, objects) : ANAX_OK;
}

static anax_status queue_move(const struct task *task, const struct objects *objects)
{
    anax_stream *stream = objects->stream->native;
    const anax_dtype type = objects->reduction.type;
    const anax_op op = objects->reduction.op;
    if (task->movement == MOVE_LOCAL || objects->is_registered)
        return task->reduces ? anax_local_reduce_at(task->dst, task->src, task->count, type, op,
                                                    stream, task->site)
                             : anax_copy_at(task->dst, task->src, task->count, stream, task->site);
    const bool writes = task->movement == MOVE_WRITE;
    anax_channel *channel = objects->channel->native;
    if (task->reduces)
        return (writes ? anax_write_reduce_at : anax_read_reduce_at)(
            channel, task->dst, task->src, task->count, type, op, stream, task->site);
    return (writes ? anax_write_at : anax_read_at)(channel, task->dst, task->src, task->count,
                                                   stream, task->site);
}

/* On a device a task is over before the next starts, so a record on any other thread or channel
 * also says that the data has landed. Anax promises that only after a flush. A flush also
 * keeps the communicator, and so its mapping of a registered region, until the move has run. */
static anax_status settle_move(const struct task *task, const struct objects *objects)
{
    if (task->movement != MOVE_WRITE && !objects->is_registered)
        return ANAX_OK;
    return anax_channel_flush_at(objects->channel->native, objects->stream->native, task->site);
}

static anax_status queue_signal(const struct task *task, const struct objects *objects)
{
    const uint32_t index = (uint32_t)objects->notify;
    if (task->owner == OF_CHANNEL)
        return task->signal == SIGNAL_RECORD
                   ? channel_record(objects->channel, index, objects->stream, task->site)
                   : channel_wait(objects->channel, index, task->seconds, objects->stream,
                                  task->site);
    return task->signal == SIGNAL_RECORD
               ? notify_record(objects->notify, objects->stream, task->site)
               : notify_wait(objects->notify, task->seconds, objects->stream, task->site);
}

anax_status task_check(const struct task *task)
{
    struct objects objects;
    return resolve(task, &objects);
}

anax_status task_queue(const struct task *task)
{
    struct objects objects;
    TRY(resolve(task, &objects));
    if (task->movement)
        TRY(queue_move(task, &objects));
    if (task->signal)
        TRY(queue_signal(task, &objects));
    return settle_move(task, &objects);
}
