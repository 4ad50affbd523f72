/* The receiving half of a mailbox. */
#include "engine/mailbox.h"
#include "engine/remote.h"
#include "engine/signature.h"
#include "engine/virtual_channel.h"

#include <stdlib.h>

/* A take that passes over other tags would relieve their sender of all back-pressure. So with this
 * much set aside it pauses for their receiver. If that stays away, the allowance doubles, since the
 * wanted payload may lie just behind. */
#define FIRST_ALLOWANCE MIB
#define LAST_ALLOWANCE (256 * MIB)
#define PAUSE (50 * MILLISECOND)

/* The sender claims the lines of a shorter payload just as well. */
#define DIRTIED_FROM_BYTES KIB

static COLD anax_status refuse_letter(anax_channel *channel, const struct task *task,
                                      const struct letter *letter, uint64_t key)
{
    anax_comm *comm = channel->comm;
    if (channel->lane == ANAX_LANE_COLLECTIVE)
        TRY(signatures_compare(comm, channel->peer));
    const bool whole = letter->total != task->envelope.total;
    if (letter->key != key && !whole)
        return comm_fail(
            comm,
            FAIL(ANAX_ERR_MISMATCH,
                 "ranks disagree on the counts or on an earlier call: rank %d got a message from "
                 "rank %d that it does not expect; all ranks must make the same calls in one order",
                 comm->rank, channel->peer));
    return comm_fail(
        comm,
        FAIL(ANAX_ERR_MISMATCH,
             "ranks disagree on the count: rank %d sends %llu bytes, but rank %d expects %llu",
             channel->peer, (unsigned long long)(whole ? letter->total : letter->bytes), comm->rank,
             (unsigned long long)(whole ? task->envelope.total : task->bytes)));
}

struct filled_move {
    anax_move_spec spec;
    anax_source sources[ANAX_MAX_OPERANDS];
};

/* Copies a move that is not empty, and returns where the payload's address goes. */
static ALWAYS_INLINE const void **prepare_move(struct filled_move *filled,
                                               const anax_move_spec *spec)
{
    int payload = 0;
    for (int i = 0; i < spec->source_count; i++) {
        filled->sources[i].address = spec->sources[i].address;
        filled->sources[i].type = spec->sources[i].type;
        if (!spec->sources[i].address)
            payload = i;
    }
    filled->spec = *spec;
    filled->spec.sources = filled->sources;
    return &filled->sources[payload].address;
}

static void move_with_payload(const anax_move_spec *spec, const void *payload)
{
    struct filled_move filled;
    *prepare_move(&filled, spec) = payload;
    kernel_move(&filled.spec);
}

static anax_status deliver(anax_channel *channel, struct task *task, const struct letter *letter,
                           uint64_t key)
{
    if (UNLIKELY(letter->key != key || letter->total != task->envelope.total ||
                 letter->bytes != task->bytes))
        return refuse_letter(channel, task, letter, key);
    task->number = letter->number - counter_origin;
    if (task->bytes == 0 || UNLIKELY(task->is_virtual || !letter->data))
        return ANAX_OK;
    if (task->move)
        move_with_payload(task->move, letter->data);
    else
        kernel_copy(task->payload, letter->data, task->bytes, false);
    return ANAX_OK;
}

static ALWAYS_INLINE uint64_t next_number(const anax_channel *channel)
{
    return load_relaxed(&channel->inbox.taken) + 1;
}

static ALWAYS_INLINE struct cell *next_cell(const anax_channel *channel)
{
    return &channel->in->cells[load_relaxed(&channel->inbox.taken) % ANAX_MAILBOX_DEPTH];
}

/* It reaches the next post's number when that arrives. */
static const counter *arrival_word(const anax_channel *channel)
{
    return UNLIKELY(channel->twin) ? &channel->inbox.arrived : &next_cell(channel)->number;
}

static anax_status open_letter(anax_channel *channel, struct letter *letter)
{
    if (UNLIKELY(channel->twin)) {
        *letter = *virtual_channel_oldest(channel);
        return ANAX_OK;
    }
    const struct cell *cell = next_cell(channel);
    const size_t offset = cell->offset;
    *letter = (struct letter){next_number(channel), cell->key, cell->total, cell->bytes, NULL};
    if (UNLIKELY(offset + letter->bytes > channel->ring_bytes))
        return comm_fail(channel->comm,
                         FAIL(ANAX_ERR_PEER, "rank %d sent a malformed message", channel->peer));
    letter->data = is_inline(letter->bytes) ? cell->payload : channel->in->ring + offset;
    return ANAX_OK;
}

static ALWAYS_INLINE void free_cell(anax_channel *channel, const void *payload, size_t bytes)
{
    const uint64_t number = next_number(channel);
    if (bytes >= DIRTIED_FROM_BYTES && channel->lines_migrate)
        dirty_lines((void *)payload, bytes);
    store_relaxed(&channel->inbox.taken, number);
    /* Publishes that the payload has been read, so the sender may write over it. */
    store_release(&channel->in->taken, number);
    bell_ring(channel->peer_bell);
}

static void free_letter(anax_channel *channel, const struct letter *letter)
{
    if (UNLIKELY(channel->twin)) {
        store_relaxed(&channel->inbox.taken, letter->number);
        virtual_channel_drop_oldest(channel);
        return;
    }
    free_cell(channel, letter->data, letter->bytes);
    if (UNLIKELY(channel->link))
        link_note_take(channel->link, channel->lane - FIRST_LANE, letter->bytes);
}

static anax_status take_next(anax_channel *channel, struct task *task, uint64_t call, uint64_t key)
{
    struct letter letter;
    const counter *number = arrival_word(channel);
    if (load_acquire(number) < next_number(channel))
        TRY(channel_await(channel, call, number, next_number(channel), ANAX_DEFAULT_TIMEOUT,
                          "a message"));
    TRY(open_letter(channel, &letter));
    TRY(deliver(channel, task, &letter, key));
    free_letter(channel, &letter);
    return ANAX_OK;
}

static void note_change(struct inbox *box)
{
    if (box->set_aside_bytes == 0)
        box->doublings = 0;
    store_release(&box->changes, load_relaxed(&box->changes) + 1);
    bell_ring(&local_bell);
}

static size_t allowance(const struct inbox *box)
{
    return FIRST_ALLOWANCE << box->doublings;
}

static COLD anax_status set_aside(anax_channel *channel, const struct letter *letter)
{
    struct inbox *box = &channel->inbox;
    const size_t bytes = sizeof(struct kept_letter) + letter->bytes;
    struct kept_letter *kept = keep_letter(letter);
    if (!kept)
        return OUT_OF_MEMORY("a message that has not been received yet");
    list_append(&box->set_aside, &kept->link);
    box->set_aside_bytes += bytes;
    note_change(box);
    return ANAX_OK;
}

static anax_status try_take_locked(anax_channel *channel, struct task *task, bool *is_taken,
                                   bool *is_full)
{
    struct inbox *box = &channel->inbox;
    const uint64_t tag = task->envelope.tag;
    LIST_FOR_EACH (struct kept_letter, kept, &box->set_aside, link) {
        if (kept->letter.key != tag)
            continue;
        TRY(deliver(channel, task, &kept->letter, tag));
        box->set_aside_bytes -= sizeof *kept + kept->letter.bytes;
        list_remove(&kept->link);
        free(kept);
        note_change(box);
        *is_taken = true;
        return ANAX_OK;
    }
    while (!*is_taken && load_acquire(arrival_word(channel)) >= next_number(channel)) {
        struct letter letter;
        TRY(open_letter(channel, &letter));
        *is_taken = letter.key == tag;
        if (!*is_taken && box->set_aside_bytes >= allowance(box)) {
            *is_full = true;
            break;
        }
        TRY(*is_taken ? deliver(channel, task, &letter, tag) : set_aside(channel, &letter));
        free_letter(channel, &letter);
    }
    return ANAX_OK;
}

static COLD anax_status pause_for_receiver(anax_channel *channel, uint64_t call, uint64_t changes,
                                           size_t allowed)
{
    struct inbox *box = &channel->inbox;
    struct wait change = {&box->changes,
                          changes + 1,
                          channel->comm,
                          call,
                          .peer = -1,
                          .timeout = channel->comm->manners.timeout,
                          .awaited =
                              "the receives of 256 MiB of messages that came before this one"};
    if (allowed >= LAST_ALLOWANCE)
        return await(&change);
    TRY(await_at_most(&change, PAUSE));
    spin_lock(&box->lock);
    box->doublings += !wait_is_met(&change) && allowance(box) == allowed;
    spin_unlock(&box->lock);
    return ANAX_OK;
}

/* Several streams may be taking. If another one sets ours aside, the cell that we wait for has
 * arrived, so we look again. */
static anax_status take_tagged(anax_channel *channel, struct task *task, uint64_t call)
{
    struct inbox *box = &channel->inbox;
    for (;;) {
        bool is_taken = false, is_full = false;
        spin_lock(&box->lock);
        const anax_status status = try_take_locked(channel, task, &is_taken, &is_full);
        const counter *number = arrival_word(channel);
        const uint64_t next = next_number(channel), changes = load_relaxed(&box->changes);
        const size_t allowed = allowance(box);
        spin_unlock(&box->lock);
        if (is_taken || status != ANAX_OK)
            return status;
        TRY(is_full
                ? pause_for_receiver(channel, call, changes, allowed)
                : channel_await(channel, call, number, next, ANAX_DEFAULT_TIMEOUT, "a message"));
    }
}

static anax_status run_take(struct task *task, anax_stream *within)
{
    anax_channel *channel = task->channel;
    const uint64_t call = call_within(within, channel->comm);
    TRY(comm_health(channel->comm, call));
    if (channel->lane == ANAX_LANE_COLLECTIVE)
        return take_next(channel, task, call, mailbox_key(channel, task->envelope.tag, within));
    return take_tagged(channel, task, call);
}

/* The move has to wait for the network, which it must not do inside the mailbox. */
static anax_status run_take_then_move(struct task *task, anax_stream *within)
{
    struct task take = *task;
    take.move = NULL;
    take.payload = malloc(task->bytes);
    if (!take.payload)
        return OUT_OF_MEMORY("a payload");
    anax_status status = run_take(&take, within);
    task->number = take.number;
    if (status == ANAX_OK) {
        struct filled_move filled;
        *prepare_move(&filled, task->move) = take.payload;
        status = remote_move(task->comm, call_within(within, task->comm), &filled.spec);
    }
    free(take.payload);
    return status;
}

static const struct task_type take_type = {ANAX_TASK_TAKE, .run = run_take};
static const struct task_type take_then_move_type = {ANAX_TASK_TAKE, .run = run_take_then_move};

static anax_status check_take_operands(const anax_move_spec *spec, const anax_comm *comm,
                                       const void **remote)
{
    TRY(find_remote_operand(spec, comm, remote));
    if (*remote && region_find(*remote)->job != comm->transport->job)
        return REFUSE(
            "an operand on another host must be in a window of the channel's communicator");
    return ANAX_OK;
}

static NOINLINE anax_status issue_take(anax_channel *channel, const anax_envelope *envelope,
                                       void *payload, size_t bytes, anax_stream *stream,
                                       const char *site)
{
    CHECK_TASK_AT("anax_take", stream, site, check_channel(channel, stream));
    CHECK_TASK_AT("anax_take", stream, site, check_payload_bytes(channel, bytes));
    struct task task = mail_task(channel, envelope, payload, bytes, site);
    CHECK_TASK_AT("anax_take", stream, site,
                  check_range("the payload", payload, bytes, &task.is_virtual));
    return task_issue(&take_type, &task, stream);
}

static NOINLINE anax_status issue_take_move(anax_channel *channel, const anax_envelope *envelope,
                                            const anax_move_spec *spec, anax_stream *stream,
                                            const char *site)
{
    int payload_index = -1;
    CHECK_TASK_AT("anax_take_move", stream, site, check_channel(channel, stream));
    struct task task = mail_task(channel, envelope, NULL, 0, site);
    CHECK_TASK_AT("anax_take_move", stream, site,
                  check_move(spec, &payload_index, &task.is_virtual));
    task.move = spec;
    task.bytes = dtype_bytes(spec->sources[payload_index].type, spec->count);
    CHECK_TASK_AT("anax_take_move", stream, site, check_payload_bytes(channel, task.bytes));
    const void *remote;
    CHECK_TASK_AT("anax_take_move", stream, site,
                  check_take_operands(spec, channel->comm, &remote));
    return remote ? task_issue(&take_then_move_type, &task, stream)
                  : task_issue(&take_type, &task, stream);
}

/* The short cut: gives the payload, with the mailbox locked, if the expected post is the next one
 * and comes within a moment. */
static ALWAYS_INLINE const void *open_expected(anax_channel *channel, const anax_envelope *envelope,
                                               size_t bytes, const anax_stream *stream)
{
    const anax_envelope label = envelope_or_zeros(envelope);
    const uint64_t key = mailbox_key(channel, label.tag, stream), number = next_number(channel);
    const struct cell *cell = &channel->in->cells[(number - 1) % ANAX_MAILBOX_DEPTH];
    if (load_acquire(&cell->number) < number && !spin_until(&cell->number, number))
        return NULL;
    if (channel->lane != ANAX_LANE_COLLECTIVE) {
        spin_lock(&channel->inbox.lock);
        if (UNLIKELY(next_number(channel) != number || !list_empty(&channel->inbox.set_aside))) {
            spin_unlock(&channel->inbox.lock);
            return NULL;
        }
    }
    const size_t offset = cell->offset;
    if (UNLIKELY(cell->key != key || cell->total != label.total || cell->bytes != bytes ||
                 offset + bytes > channel->ring_bytes)) {
        spin_unlock(&channel->inbox.lock);
        return NULL;
    }
    if (is_inline(bytes))
        return cell->payload;
    prefetch_to_read(channel->in->ring + offset, MIN(bytes, PREFETCHED_BYTES / 2));
    return channel->in->ring + offset;
}

/* Returns the post's number. */
static ALWAYS_INLINE uint64_t close_expected(anax_channel *channel, const void *data, size_t bytes)
{
    const uint64_t number = next_number(channel);
    free_cell(channel, data, bytes);
    spin_unlock(&channel->inbox.lock);
    return number;
}

anax_status anax_take_at(anax_channel *channel, const anax_envelope *envelope, void *payload,
                         size_t bytes, anax_stream *stream, const char *site)
{
    const void *data = is_quick_on(channel, stream) && is_plain_payload(channel, payload, bytes)
                           ? open_expected(channel, envelope, bytes, stream)
                           : NULL;
    if (UNLIKELY(!data))
        return issue_take(channel, envelope, payload, bytes, stream, site);
    copy_payload(payload, data, bytes);
    const uint64_t number = close_expected(channel, data, bytes);
    if (UNLIKELY(stream->pen))
        journal_quick_take(channel, envelope, payload, bytes, stream, site, number);
    return ANAX_OK;
}

anax_status anax_take_move_at(anax_channel *channel, const anax_envelope *envelope,
                              const anax_move_spec *spec, anax_stream *stream, const char *site)
{
    const size_t bytes = is_quick_on(channel, stream) ? plain_move_bytes(spec, 1) : 0;
    if (UNLIKELY(bytes == 0 || bytes > channel->ring_bytes / POSTS_PER_RING))
        return issue_take_move(channel, envelope, spec, stream, site);
    struct filled_move filled; /* before the wait, where it costs nothing */
    const void **place = prepare_move(&filled, spec);
    *place = open_expected(channel, envelope, bytes, stream);
    if (UNLIKELY(!*place))
        return issue_take_move(channel, envelope, spec, stream, site);
    kernel_move(&filled.spec);
    const uint64_t number = close_expected(channel, *place, bytes);
    if (UNLIKELY(stream->pen))
        journal_quick_take_move(channel, envelope, spec, bytes, stream, site, number);
    return ANAX_OK;
}
