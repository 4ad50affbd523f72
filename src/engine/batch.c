/* Running batches. A post is one entry of its stream, and a recording sees it as the tasks that it
 * is made of: the copies, a record for each arrival notify and a flush for each peer. */
#include "engine/batch.h"

#include "base/prefetch.h"
#include "engine/channel.h"
#include "kernels/kernels.h"

#include <stdlib.h>

/* Scattered lines defeat the hardware's prefetchers, but the pieces say what comes. */
enum { LINE = 64, PIECES_AHEAD = 8 };

static ALWAYS_INLINE void copy_piece(const anax_piece *piece)
{
    if (piece->bytes == LINE)
        memcpy(piece->to, piece->from, LINE);
    else
        kernel_copy(piece->to, piece->from, piece->bytes, false);
}

static FLATTEN void copy_on_host(const anax_piece *pieces, size_t count)
{
    size_t i = 0;
    for (; i + PIECES_AHEAD < count; i++) {
        prefetch_to_read(pieces[i + PIECES_AHEAD].from, 1);
        prefetch_to_write(pieces[i + PIECES_AHEAD].to, 1);
        copy_piece(&pieces[i]);
    }
    for (; i < count; i++)
        copy_piece(&pieces[i]);
}

static bool is_there(const void *address)
{
    const struct region *region = region_find(address);
    return !region || !region->is_virtual;
}

static void copy_what_is_there(const anax_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_there(pieces[i].to) && is_there(pieces[i].from))
            copy_piece(&pieces[i]);
}

static anax_status copy_near_and_far(const anax_batch *batch, uint64_t call)
{
    TRY(batch_copy_remotely(batch, call));
    for (size_t i = 0; i < batch->piece_count; i++)
        if (!is_on_other_host(batch->comm, batch->pieces[i].peer))
            copy_piece(&batch->pieces[i]);
    return ANAX_OK;
}

static anax_status run_copies(struct task *task, anax_stream *within)
{
    const anax_batch *batch = CONTAINER_OF(task->pieces, anax_batch, pieces);
    const uint64_t call = call_within(within, batch->comm);
    /* After a failure, the memory of a peer may be in other use. */
    TRY(comm_health(batch->comm, call));
    if (batch->is_remote)
        return copy_near_and_far(batch, call);
    if (batch->is_virtual)
        copy_what_is_there(batch->pieces, batch->piece_count);
    else
        copy_on_host(batch->pieces, batch->piece_count);
    return ANAX_OK;
}

static anax_status notify_peers(const anax_batch *batch, anax_stream *within, const char *site)
{
    const anax_comm *comm = batch->comm;
    const bool is_for_all = batch->flags & ANAX_BATCH_NOTIFY_ALL;
    for (int i = 0; i < (is_for_all ? comm->size : batch->peer_count); i++) {
        const int peer = is_for_all ? (comm->rank + 1 + i) % comm->size : batch->peers[i];
        anax_channel *channel;
        TRY(anax_channel_get(batch->comm, peer, batch->lane, &channel));
        TRY(anax_channel_record_at(channel, batch->notify, within, site));
    }
    return ANAX_OK;
}

static anax_status finish_writes(const anax_batch *batch, anax_stream *within, const char *site)
{
    const bool flushes = !(batch->flags & ANAX_BATCH_NO_FLUSH);
    if (batch->is_remote && (!flushes || batch->peer_count > 1))
        TRY(batch_hasten(batch, flushes));
    for (int i = 0; flushes && i < batch->peer_count; i++) {
        anax_channel *channel;
        TRY(anax_channel_get(batch->comm, batch->peers[i], batch->lane, &channel));
        TRY(anax_channel_flush_at(channel, within, site));
    }
    return ANAX_OK;
}

static anax_status run_post(struct task *post, anax_stream *within)
{
    static const struct task_type type = {ANAX_TASK_BATCH, .run = run_copies};
    const anax_batch *batch = post->object;
    struct task copies = {&type,
                          post->site,
                          batch->comm,
                          .is_virtual = batch->is_virtual,
                          .pieces = batch->pieces,
                          .piece_count = batch->piece_count};
    anax_status status = task_run(&type, &copies, within);
    if (status == ANAX_OK && batch_notifies(batch))
        status = notify_peers(batch, within, post->site);
    if (status == ANAX_OK && !(batch->flags & ANAX_BATCH_READ))
        status = finish_writes(batch, within, post->site);
    if (LIKELY(status == ANAX_OK) || within)
        return status;
    return comm_fail(batch->comm, status); /* peers may be waiting for the rest */
}

void batch_retain(anax_batch *batch)
{
    atomic_fetch_add(&batch->users, 1);
}

void batch_release(anax_batch *batch)
{
    if (batch && atomic_fetch_sub(&batch->users, 1) == 1) {
        free(batch->windows);
        free(batch);
    }
}

static void hold_batch(struct task *task)
{
    batch_retain(task->object);
}

static void drop_batch(struct task *task)
{
    batch_release(task->object);
}

anax_status check_batch(const anax_batch *batch)
{
    REQUIRE(batch);
    TRY(check_generation(batch->generation, "batch"));
    for (size_t i = 0; i < batch->window_count; i++) {
        const struct region *region = region_find(batch->windows[i].address);
        if (!region || !region->is_window || region->id != batch->windows[i].id)
            return FAIL(ANAX_ERR_STATE, "a window that the batch names has been destroyed");
    }
    return ANAX_OK;
}

static anax_status check_lane(const anax_batch *batch, const anax_stream *stream)
{
    if (batch->lane == ANAX_LANE_COLLECTIVE && call_within(stream, batch->comm) == NOT_A_CALL)
        return FAIL(ANAX_ERR_STATE,
                    "the collective lane works only on the stream of a collective operator");
    return ANAX_OK;
}

static anax_status post(const char *name, anax_batch *batch, anax_stream *stream, const char *site)
{
    /* Like a flush, it names an object and has no description to copy. */
    static const struct task_type type = {ANAX_TASK_FLUSH, .is_unrecorded = true, .run = run_post,
                                          .hold = hold_batch, .drop = drop_batch};
    CHECK_TASK_AT(name, stream, site, check_lane(batch, stream));
    struct task task = {.site = site, .comm = batch->comm, .object = batch};
    return task_issue(&type, &task, stream);
}

anax_status anax_batch_post_at(anax_batch *batch, anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_batch_post", stream, site, check_batch(batch));
    return post("anax_batch_post", batch, stream, site);
}

anax_status anax_batch_issue_at(anax_comm *comm, const anax_batch_spec *spec, anax_stream *stream,
                                const char *site)
{
    anax_batch *batch;
    CHECK_TASK_AT("anax_batch_issue", stream, site, batch_from_items(comm, spec, &batch));
    const anax_status status = post("anax_batch_issue", batch, stream, site);
    batch_release(batch);
    return status;
}

static anax_status mark_window(anax_batch *batch, const void *address)
{
    const struct region *region = region_find(address);
    if (!region || !region->is_window)
        return ANAX_OK;
    for (size_t i = 0; i < batch->window_count; i++)
        if (batch->windows[i].address == region->base)
            return ANAX_OK;
    struct window_mark *marks = realloc(batch->windows, (batch->window_count + 1) * sizeof *marks);
    if (!marks)
        return OUT_OF_MEMORY("a batch");
    batch->windows = marks;
    marks[batch->window_count++] = (struct window_mark){region->base, region->id};
    return ANAX_OK;
}

static anax_status mark_windows(anax_batch *batch)
{
    for (size_t i = 0; i < batch->piece_count; i++) {
        TRY(mark_window(batch, batch->pieces[i].to));
        TRY(mark_window(batch, batch->pieces[i].from));
    }
    return ANAX_OK;
}

anax_status anax_batch_create(anax_comm *comm, const anax_batch_spec *spec, anax_batch **batch)
{
    REQUIRE(batch);
    anax_batch *made;
    TRY(error_in("anax_batch_create", batch_from_items(comm, spec, &made)));
    const anax_status status = mark_windows(made);
    if (status == ANAX_OK)
        *batch = made;
    else
        batch_release(made);
    return status;
}

anax_status anax_batch_destroy(anax_batch *batch)
{
    if (batch)
        TRY(check_generation(batch->generation, "batch"));
    batch_release(batch);
    return ANAX_OK;
}
