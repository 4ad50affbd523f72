/* The sending half of a mailbox. */
#include "engine/mailbox.h"
#include "engine/operands.h"
#include "kernels/kernels.h"

/* Where the next payload goes, and how many posts must have been taken first. That depends only on
 * the sizes posted, never on timing, so a recording determines it. */
struct room {
    uint64_t start, end;
    uint64_t after;
};

static ALWAYS_INLINE struct room find_room(const struct outbox *box, size_t ring_bytes,
                                           size_t bytes)
{
    struct room room = {box->ring_end, box->ring_end, box->reclaimed};
    if (box->posted - room.after == ANAX_MAILBOX_DEPTH)
        room.after++;
    if (is_inline(bytes))
        return room;
    if ((room.start & (ring_bytes - 1)) + bytes > ring_bytes)
        room.start = (room.start | (ring_bytes - 1)) + 1;
    room.end = room.start + round_up(bytes, LINE_PAIR);
    while (room.after < box->posted &&
           room.end - box->ring_starts[room.after % ANAX_MAILBOX_DEPTH] > ring_bytes)
        room.after++;
    return room;
}

static ALWAYS_INLINE void fill(anax_channel *channel, struct task *task, uint64_t key,
                               const struct room *room, size_t ring_bytes)
{
    struct outbox *box = &channel->outbox;
    struct cell *cell = &channel->out->cells[box->posted % ANAX_MAILBOX_DEPTH];
    uint32_t offset = (uint32_t)(room->start & (ring_bytes - 1));
    if (UNLIKELY(task->is_virtual))
        offset = NO_DATA;
    else if (!is_inline(task->bytes))
        kernel_copy(channel->out->ring + offset, task->payload, task->bytes, false);
    else if (task->bytes)
        memcpy(cell->payload, task->payload, task->bytes);
    /* The receiver is polling this line, so all stores to it come together. */
    cell->key = key;
    cell->total = task->envelope.total;
    cell->bytes = (uint32_t)task->bytes;
    cell->offset = offset;
    store_release(&cell->number, box->posted + 1);

    box->ring_starts[box->posted++ % ANAX_MAILBOX_DEPTH] = room->start;
    box->ring_end = room->end;
    box->reclaimed = room->after;
    task->number = box->posted - counter_origin;
}

static ALWAYS_INLINE anax_status run_post(struct task *task, anax_stream *within)
{
    anax_channel *channel = task->channel;
    struct outbox *box = &channel->outbox;
    const size_t ring_bytes = POSTS_PER_RING * channel->comm->post_limit;
    const uint64_t call = call_within(within, channel->comm);
    TRY(comm_health(channel->comm, call));
    for (;;) {
        mailbox_lock(channel, &box->lock);
        const struct room room = find_room(box, ring_bytes, task->bytes);
        if (UNLIKELY(box->known_taken < room.after)) {
            const uint64_t taken = load_acquire(&channel->out->taken);
            box->known_taken = MAX(box->known_taken, taken);
        }
        const bool fits = box->known_taken >= room.after;
        if (LIKELY(fits))
            fill(channel, task, mailbox_key(channel, task, within), &room, ring_bytes);
        spin_unlock(&box->lock);
        if (LIKELY(fits))
            break;
        TRY(channel_await(channel, call, &channel->out->taken, room.after, ANAX_DEFAULT_TIMEOUT,
                          "room in a mailbox"));
    }
    bell_ring(channel->peer_bell);
    return ANAX_OK;
}

anax_status anax_post_at(anax_channel *channel, const anax_envelope *envelope, const void *payload,
                         size_t bytes, anax_stream *stream, const char *site)
{
    static const struct task_type type = {ANAX_TASK_POST, .run = run_post};
    CHECK_TASK("anax_post", stream, check_channel(channel, stream));
    CHECK_TASK("anax_post", stream, check_payload_bytes(channel, bytes));
    struct task task = mail_task(channel, envelope, (void *)payload, bytes, site);
    if (bytes)
        CHECK_TASK("anax_post", stream,
                   check_range("the payload", payload, bytes, &task.is_virtual));
    return task_issue(&type, &task, stream);
}
