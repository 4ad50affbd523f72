/* The sending half of a mailbox. */
#include "engine/mailbox.h"
#include "engine/remote.h"
#include "engine/virtual_channel.h"

/* A receiver on another host tells of room unasked, as long as it goes on taking. */
#define PATIENCE_BEFORE_ASKING (200 * MICROSECOND)

/* Where a payload goes in the ring, which it never wraps around. */
struct room {
    uint64_t start, end;
};

static ALWAYS_INLINE struct room room_for(const anax_channel *channel, size_t bytes)
{
    const uint64_t end = channel->outbox.ring_end, mask = channel->ring_bytes - 1;
    if (is_inline(bytes))
        return (struct room){end, end};
    const uint64_t start = (end & mask) + bytes > channel->ring_bytes ? (end | mask) + 1 : end;
    return (struct room){start, start + round_up(bytes, LINE_PAIR)};
}

/* Which posts must have been taken first depends only on the sizes posted, never on timing, so a
 * recording determines it. */
static ALWAYS_INLINE bool is_free(const anax_channel *channel, struct room room)
{
    const struct outbox *box = &channel->outbox;
    const uint64_t waiting = box->posted - box->known_taken;
    return waiting < ANAX_MAILBOX_DEPTH &&
           (room.start == room.end || waiting == 0 ||
            (uint32_t)room.end - box->ring_starts[box->known_taken % ANAX_MAILBOX_DEPTH] <=
                channel->ring_bytes);
}

static ALWAYS_INLINE bool find_room(anax_channel *channel, struct room room)
{
    if (LIKELY(is_free(channel, room)))
        return true;
    const uint64_t taken = load_acquire(&channel->out->taken);
    channel->outbox.known_taken = MAX(channel->outbox.known_taken, taken);
    return is_free(channel, room);
}

/* Gets free lines ready, so that the next post need not wait for them. */
static ALWAYS_INLINE void claim(const anax_channel *channel, void *start, size_t bytes)
{
    if (channel->lines_migrate)
        dirty_lines(start, bytes);
    else
        prefetch_to_write(start, bytes);
}

/* Programs repeat their calls, so the next payload is probably as large. */
static NOINLINE void claim_next_room(const anax_channel *channel, size_t bytes)
{
    const struct room room = room_for(channel, bytes);
    if (is_free(channel, room))
        claim(channel, channel->out->ring + (room.start & (channel->ring_bytes - 1)), bytes);
}

/* Returns the post's number. */
static ALWAYS_INLINE uint64_t book(struct outbox *box, struct room room)
{
    box->ring_starts[box->posted % ANAX_MAILBOX_DEPTH] = (uint32_t)room.start;
    box->ring_end = room.end;
    return ++box->posted;
}

static ALWAYS_INLINE void fill(anax_channel *channel, uint64_t key, uint64_t total,
                               const void *payload, size_t bytes, struct room room)
{
    struct outbox *box = &channel->outbox;
    struct cell *cell = &channel->out->cells[box->posted % ANAX_MAILBOX_DEPTH];
    const uint32_t offset = (uint32_t)(room.start & (channel->ring_bytes - 1));
    const uint64_t number = book(box, room);
    if (is_inline(bytes))
        copy_payload(cell->payload, payload, bytes);
    else
        ring_write(&box->writer, channel->out->ring + offset, payload, bytes);
    /* The receiver is polling this line, so all stores to it come together. */
    cell->key = key;
    cell->total = total;
    cell->bytes = (uint32_t)bytes;
    cell->offset = offset;
    store_release(&cell->number, number);
    /* A claim may write, so the next cell must be free, and its polled number be left alone. */
    if (number - box->known_taken < ANAX_MAILBOX_DEPTH)
        claim(channel, &channel->out->cells[number % ANAX_MAILBOX_DEPTH].key, 1);
    if (!is_inline(bytes) && bytes <= PREFETCHED_BYTES)
        claim_next_room(channel, bytes);
}

static anax_status await_remote_room(anax_channel *channel, uint64_t call, uint64_t taken)
{
    struct wait room = {&channel->out->taken, taken, channel->comm, call, .peer = channel->peer};
    TRY(await_at_most(&room, PATIENCE_BEFORE_ASKING));
    if (wait_is_met(&room))
        return ANAX_OK;
    TRY(link_ask_for_room(channel->link, channel->lane - FIRST_LANE, taken));
    return channel_await(channel, call, room.word, taken, ANAX_DEFAULT_TIMEOUT,
                         "room in a mailbox");
}

static NOINLINE anax_status post_remotely(struct task *task, uint64_t call, uint64_t key)
{
    anax_channel *channel = task->channel;
    struct outbox *box = &channel->outbox;
    for (bool is_posted = false; !is_posted;) {
        mailbox_lock(channel, &box->lock);
        const struct room room = room_for(channel, task->bytes);
        if (!find_room(channel, room)) {
            const uint64_t next = box->known_taken + 1;
            spin_unlock(&box->lock);
            TRY(await_remote_room(channel, call, next));
            continue;
        }
        const struct remote_post post = {channel->lane - FIRST_LANE,
                                         key,
                                         task->envelope.total,
                                         task->payload,
                                         task->bytes,
                                         room.start & (channel->ring_bytes - 1)};
        struct hurdle hurdle = {0};
        struct operation *operation = NULL;
        const anax_status status = link_post(channel->link, &post, &hurdle, &operation);
        is_posted = !hurdle.word;
        if (is_posted)
            task->number = book(box, room) - counter_origin;
        spin_unlock(&box->lock);
        TRY(remote_settle(channel->comm, call, channel->peer, status, &hurdle, operation));
    }
    return ANAX_OK;
}

static NOINLINE anax_status post_virtually(struct task *task, uint64_t call, uint64_t key)
{
    anax_channel *channel = task->channel;
    struct outbox *box = &channel->outbox;
    const counter *taken = &channel->twin->inbox.taken;
    for (;;) {
        box->known_taken = load_relaxed(taken);
        if (is_free(channel, room_for(channel, task->bytes)))
            break;
        TRY(channel_await(channel, call, taken, box->known_taken + 1, ANAX_DEFAULT_TIMEOUT,
                          "room in a mailbox"));
    }
    TRY(virtual_channel_post(channel, (struct letter){box->posted + 1, key, task->envelope.total,
                                                      task->bytes,
                                                      task->is_virtual ? NULL : task->payload}));
    task->number = book(box, room_for(channel, task->bytes)) - counter_origin;
    return ANAX_OK;
}

static anax_status run_post(struct task *task, anax_stream *within)
{
    anax_channel *channel = task->channel;
    struct outbox *box = &channel->outbox;
    const uint64_t call = call_within(within, channel->comm);
    TRY(comm_health(channel->comm, call));
    if (UNLIKELY(channel->link))
        return post_remotely(task, call, mailbox_key(channel, task->envelope.tag, within));
    if (UNLIKELY(channel->twin))
        return post_virtually(task, call, mailbox_key(channel, task->envelope.tag, within));
    for (;;) {
        mailbox_lock(channel, &box->lock);
        const struct room room = room_for(channel, task->bytes);
        if (find_room(channel, room)) {
            fill(channel, mailbox_key(channel, task->envelope.tag, within), task->envelope.total,
                 task->payload, task->bytes, room);
            task->number = box->posted - counter_origin;
            spin_unlock(&box->lock);
            bell_ring(channel->peer_bell);
            return ANAX_OK;
        }
        const uint64_t next = box->known_taken + 1;
        spin_unlock(&box->lock);
        TRY(channel_await(channel, call, &channel->out->taken, next, ANAX_DEFAULT_TIMEOUT,
                          "room in a mailbox"));
    }
}

static NOINLINE anax_status issue_post(anax_channel *channel, const anax_envelope *envelope,
                                       const void *payload, size_t bytes, anax_stream *stream,
                                       const char *site)
{
    static const struct task_type type = {ANAX_TASK_POST, .run = run_post};
    CHECK_TASK_AT("anax_post", stream, site, check_channel(channel, stream));
    CHECK_TASK_AT("anax_post", stream, site, check_payload_bytes(channel, bytes));
    struct task task = mail_task(channel, envelope, (void *)payload, bytes, site);
    CHECK_TASK_AT("anax_post", stream, site,
                  check_range("the payload", payload, bytes, &task.is_virtual));
    return task_issue(&type, &task, stream);
}

anax_status anax_post_at(anax_channel *channel, const anax_envelope *envelope, const void *payload,
                         size_t bytes, anax_stream *stream, const char *site)
{
    if (UNLIKELY(!is_quick_on(channel, stream) || !is_plain_payload(channel, payload, bytes)))
        return issue_post(channel, envelope, payload, bytes, stream, site);
    const anax_envelope label = envelope_or_zeros(envelope);
    const uint64_t key = mailbox_key(channel, label.tag, stream);
    mailbox_lock(channel, &channel->outbox.lock);
    const struct room room = room_for(channel, bytes);
    if (UNLIKELY(!find_room(channel, room))) {
        spin_unlock(&channel->outbox.lock);
        return issue_post(channel, envelope, payload, bytes, stream, site);
    }
    fill(channel, key, label.total, payload, bytes, room);
    const uint64_t number = channel->outbox.posted;
    spin_unlock(&channel->outbox.lock);
    bell_ring(channel->peer_bell);
    if (UNLIKELY(stream->pen))
        journal_quick_post(channel, envelope, payload, bytes, stream, site, number);
    return ANAX_OK;
}
