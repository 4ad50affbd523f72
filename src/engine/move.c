#include "engine/channel.h"
#include "engine/journal.h"
#include "engine/operands.h"
#include "engine/remote.h"
#include "engine/start.h"
#include "kernels/kernels.h"
#include "transport/shm/segment.h"

static anax_status run_move(struct task *task, anax_stream *within)
{
    /* After a failure, the memory of a peer may be in other use. */
    const anax_comm *comm = task->comm ? task->comm : within ? within->comm : NULL;
    if (comm)
        TRY(comm_health(comm, call_within(within, comm)));
    if (LIKELY(!task->is_virtual))
        kernel_move(task->move);
    return ANAX_OK;
}

static void for_window_at(const void *address, void (*action)(struct segment *segment))
{
    struct region *region = (struct region *)region_find(address);
    if (region && region->is_window && !region->is_virtual)
        action(segment_of(region));
}

static void for_windows_of(const anax_move_spec *move, void (*action)(struct segment *segment))
{
    for (int i = 0; move->count && i < move->source_count; i++)
        for_window_at(move->sources[i].address, action);
    for (int i = 0; move->count && i < move->destination_count; i++)
        for_window_at(move->destinations[i].address, action);
}

/* A queued move may name no communicator, so it keeps its windows mapped by itself. */
static void hold_windows(struct task *task)
{
    for_windows_of(task->move, segment_retain);
}

static void drop_windows(struct task *task)
{
    for_windows_of(task->move, segment_release);
}

static const struct task_type move_type = {ANAX_TASK_MOVE, .run = run_move, .hold = hold_windows,
                                           .drop = drop_windows};

static anax_status run_remote_move(struct task *task, anax_stream *within)
{
    const uint64_t call = call_within(within, task->comm);
    TRY(comm_health(task->comm, call));
    return remote_move(task->comm, call, task->move);
}

static const struct task_type remote_move_type = {ANAX_TASK_MOVE, .run = run_remote_move,
                                                  .hold = hold_windows, .drop = drop_windows};

/* A move that leaves the host needs the links of one rank, though it may name none. */
static anax_status route(struct task *task, const anax_stream *stream, const void **remote)
{
    anax_comm *comm = task->comm ? task->comm : stream && !stream->queue ? stream->comm : NULL;
    TRY(find_remote_operand(task->move, comm, remote));
    if (!*remote)
        return ANAX_OK;
    const struct region *window = region_find(*remote);
    if (comm && comm->transport->job == window->job) {
        task->comm = comm;
        return ANAX_OK;
    }
    if (task->channel)
        return REFUSE("the local operand is on another host");
    return comm_of_window(window, &task->comm);
}

static NOINLINE anax_status issue_move(const char *name, anax_channel *channel,
                                       const anax_move_spec *spec, anax_stream *stream,
                                       const char *site)
{
    struct task task = {
        .site = site, .comm = channel ? channel->comm : NULL, .channel = channel, .move = spec};
    CHECK_TASK_AT(name, stream, site, check_move(spec, NULL, &task.is_virtual));
    const void *remote;
    CHECK_TASK_AT(name, stream, site, route(&task, stream, &remote));
    return UNLIKELY(remote) ? task_issue(&remote_move_type, &task, stream)
                            : task_issue(&move_type, &task, stream);
}

anax_status anax_move_at(const anax_move_spec *spec, anax_stream *stream, const char *site)
{
    if (UNLIKELY(!is_quick(stream) || !plain_move_bytes(spec, 0)))
        return issue_move("anax_move", NULL, spec, stream, site);
    kernel_move(spec);
    if (UNLIKELY(stream->pen))
        journal_quick_move(spec, stream, site);
    return ANAX_OK;
}

static NOINLINE anax_status issue_copy(const char *name, anax_channel *channel, void *to,
                                       const void *from, size_t bytes, anax_stream *stream,
                                       const char *site)
{
    const anax_source source = {from, ANAX_U8};
    const anax_destination destination = {to, ANAX_U8, 0};
    const anax_move_spec spec = {sizeof spec, bytes, &source, &destination, 1, 1, ANAX_SUM, 0};
    return issue_move(name, channel, &spec, stream, site);
}

static anax_status issue_reduce(const char *name, anax_channel *channel, void *to, const void *from,
                                size_t count, anax_dtype type, anax_op op, anax_stream *stream,
                                const char *site)
{
    const anax_source sources[] = {{to, type}, {from, type}};
    const anax_destination destination = {to, type, 0};
    const anax_move_spec spec = {sizeof spec, count, sources, &destination, 2, 1, op, 0};
    return issue_move(name, channel, &spec, stream, site);
}

/* Its bounds are left to the check of the move. */
static anax_status check_remote(const anax_channel *channel, const void *address, size_t count,
                                const anax_stream *stream)
{
    TRY(check_channel(channel, stream));
    const struct region *region = region_find(address);
    if (count == 0 || (region && region->is_window && !region_holds(region, address, 0)))
        return ANAX_OK;
    if (!region || !region->is_window || region->job != channel->comm->transport->job)
        return REFUSE("the remote address %p is in no window of the channel's communicator",
                      address);
    if (region_part_of(region, address) != (size_t)channel->peer)
        return REFUSE("the remote address is in the window of rank %zu, but the channel leads to "
                      "rank %d",
                      region_part_of(region, address), channel->peer);
    return ANAX_OK;
}

anax_status anax_copy_at(void *to, const void *from, size_t bytes, anax_stream *stream,
                         const char *site)
{
    if (UNLIKELY(!is_quick(stream) || bytes - 1 >= MOST_BYTES || !are_apart(to, from, bytes) ||
                 !is_plain_range(to, bytes) || !is_plain_range(from, bytes)))
        return issue_copy("anax_copy", NULL, to, from, bytes, stream, site);
    kernel_copy(to, from, bytes, false);
    if (UNLIKELY(stream->pen))
        journal_quick_copy(to, from, bytes, stream, site);
    return ANAX_OK;
}

anax_status anax_local_reduce_at(void *to, const void *from, size_t count, anax_dtype type,
                                 anax_op op, anax_stream *stream, const char *site)
{
    return issue_reduce("anax_local_reduce", NULL, to, from, count, type, op, stream, site);
}

anax_status anax_read_at(anax_channel *channel, void *to, const void *from, size_t bytes,
                         anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_read", stream, site, check_remote(channel, from, bytes, stream));
    return issue_copy("anax_read", channel, to, from, bytes, stream, site);
}

anax_status anax_write_at(anax_channel *channel, void *to, const void *from, size_t bytes,
                          anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_write", stream, site, check_remote(channel, to, bytes, stream));
    return issue_copy("anax_write", channel, to, from, bytes, stream, site);
}

anax_status anax_read_reduce_at(anax_channel *channel, void *to, const void *from, size_t count,
                                anax_dtype type, anax_op op, anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_read_reduce", stream, site, check_remote(channel, from, count, stream));
    return issue_reduce("anax_read_reduce", channel, to, from, count, type, op, stream, site);
}

anax_status anax_write_reduce_at(anax_channel *channel, void *to, const void *from, size_t count,
                                 anax_dtype type, anax_op op, anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_write_reduce", stream, site, check_remote(channel, to, count, stream));
    return issue_reduce("anax_write_reduce", channel, to, from, count, type, op, stream, site);
}

anax_status anax_write_notify_at(anax_channel *channel, void *to, const void *from, size_t bytes,
                                 int index, anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_write_notify", stream, site, check_notify_index(index));
    CHECK_TASK_AT("anax_write_notify", stream, site, check_remote(channel, to, bytes, stream));
    TRY(issue_copy("anax_write_notify", channel, to, from, bytes, stream, site));
    return anax_channel_record_at(channel, index, stream, site);
}
