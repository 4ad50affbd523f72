/* What the engine asks of a link: posts, records, writes, reads and flushes. */
#include "base/dtype.h"
#include "transport/net/state.h"

/* How far a sender may run ahead, which bounds the buffers that a link holds. */
enum { MOST_UNCONFIRMED = SEQUENCE_WINDOW, MOST_WRITES_UNDER_WAY = 8 };

/* Evaluates a call under the fabric's lock. */
#define LOCKED(link, call) (enter(link), leave(link, call))

static void enter(struct peer_link *link)
{
    spin_lock(&link->fabric->lock);
}

static anax_status leave(struct peer_link *link, anax_status status)
{
    struct fabric *fabric = link->fabric;
    progress_note_visit(&fabric->progress, !list_empty(&link->busy));
    spin_unlock(&fabric->lock);
    return status;
}

static bool is_in_the_way(struct hurdle *hurdle, const counter *word, uint64_t value)
{
    if (load_acquire(word) >= value)
        return false;
    *hurdle = (struct hurdle){word, value};
    return true;
}

static bool is_too_far_ahead(struct peer_link *link, struct hurdle *hurdle)
{
    return (link->numbered > MOST_UNCONFIRMED &&
            is_in_the_way(hurdle, &link->confirmed, link->numbered - MOST_UNCONFIRMED)) ||
           (link->writes_begun > MOST_WRITES_UNDER_WAY &&
            is_in_the_way(hurdle, &link->writes_ended, link->writes_begun - MOST_WRITES_UNDER_WAY));
}

static void aim(struct operation *operation, const struct remote_memory *memory, size_t offset,
                size_t bytes)
{
    operation->transfer.bytes = bytes;
    operation->transfer.remote = (struct remote_memory){memory->address + offset, memory->key};
}

/* The caller's memory is never registered, so no registration can outlive it. */
static anax_status begin_write(struct peer_link *link, const struct remote_memory *memory,
                               size_t offset, const void *source, size_t bytes,
                               struct operation **awaited)
{
    struct fabric *fabric = link->fabric;
    const bool copies = fabric->traits.needs_registration;
    struct operation *operation;
    TRY(pool_take(copies ? &fabric->bulk : &fabric->bare, OPERATION_WRITE, link, &operation));
    if (copies) {
        memcpy(operation->transfer.buffer, source, bytes);
    } else {
        operation->transfer.buffer = (void *)source;
        operation->is_awaited = true;
        *awaited = operation;
    }
    aim(operation, memory, offset, bytes);
    packet_seal(link, 0);
    link->writes_begun++;
    backlog_append(link, operation, fabric->traits.has_completion_data);
    return ANAX_OK;
}

static anax_status post_locked(struct peer_link *link, const struct remote_post *post,
                               struct hurdle *hurdle, struct operation **operation)
{
    const struct post_label label = {post->key, post->total};
    const bool is_packed = item_span(sizeof label + post->bytes) <= packet_room(link->fabric);
    if (is_too_far_ahead(link, hurdle))
        return ANAX_OK;
    if (!is_packed) {
        const struct remote_memory *ring;
        TRY(access_find(link, (uint64_t)post->lane, hurdle, &ring));
        if (!ring)
            return ANAX_OK;
        TRY(begin_write(link, ring, post->offset, post->payload, post->bytes, operation));
    }
    const struct item item = {.kind = ITEM_POST,
                              .lane = (uint8_t)post->lane,
                              .bytes = (uint32_t)(sizeof label + (is_packed ? post->bytes : 0)),
                              .value = post->offset | post->bytes << 32};
    TRY(packet_reserve(link, item_span(item.bytes)));
    struct post_label *place = packet_add(link, item);
    *place = label;
    if (is_packed && post->bytes)
        memcpy(place + 1, post->payload, post->bytes);
    packet_seal(link, 0);
    link->last_needed = link->numbered;
    backlog_issue(link);
    return ANAX_OK;
}

anax_status link_post(struct peer_link *link, const struct remote_post *post, struct hurdle *hurdle,
                      struct operation **operation)
{
    return LOCKED(link, post_locked(link, post, hurdle, operation));
}

void link_note_take(struct peer_link *link, int lane_index, size_t bytes)
{
    struct lane *lane = &link->lanes[lane_index];
    enter(link);
    lane->untold_takes++;
    lane->untold_bytes += bytes;
    if ((lane->wanted && load_relaxed(&lane->in->taken) >= lane->wanted) ||
        lane->untold_takes > ANAX_MAILBOX_DEPTH / 2 || lane->untold_bytes >= REMOTE_RING_BYTES / 2)
        link_tell_of_room(link, lane_index);
    leave(link, ANAX_OK);
}

anax_status link_ask_for_room(struct peer_link *link, int lane, uint64_t taken)
{
    const struct item item = {.kind = ITEM_ASK_ROOM, .lane = (uint8_t)lane, .value = taken};
    return LOCKED(link, packet_send_item(link, item, NULL));
}

static anax_status record_locked(struct peer_link *link, struct item item, uint64_t key,
                                 struct hurdle *hurdle)
{
    if (is_too_far_ahead(link, hurdle))
        return ANAX_OK;
    TRY(packet_send_item(link, item, &key));
    link->last_needed = link->numbered;
    return ANAX_OK;
}

anax_status link_record(struct peer_link *link, int lane, int index, uint64_t number, uint64_t key,
                        struct hurdle *hurdle)
{
    const struct item item = {ITEM_RECORD, (uint8_t)lane, (uint8_t)index, 0, sizeof key, number};
    return LOCKED(link, record_locked(link, item, key, hurdle));
}

static bool has_unconfirmed_writes(const struct peer_link *link)
{
    return load_acquire(&link->confirmed) < link->last_write;
}

static anax_status flush_locked(struct peer_link *link, struct hurdle *hurdle)
{
    if (!has_unconfirmed_writes(link))
        return ANAX_OK;
    TRY(packet_reserve(link, 0));
    packet_seal(link, PACKET_WANTS_ANSWER);
    *hurdle = (struct hurdle){&link->confirmed, link->numbered};
    backlog_issue(link);
    return ANAX_OK;
}

anax_status link_flush(struct peer_link *link, struct hurdle *hurdle)
{
    return LOCKED(link, flush_locked(link, hurdle));
}

static const char *start_of(const struct peer_link *link, const struct remote_range *range)
{
    return region_part(range->window, link->rank) + range->offset;
}

static void cut_off(struct remote_range *range, size_t bytes)
{
    range->offset += bytes;
    range->bytes -= bytes;
    if (range->source)
        range->source += bytes;
    else
        range->destination += bytes;
}

/* The open packet, or the next, confirms them. */
static void note_written(struct peer_link *link, struct remote_range *range, size_t bytes)
{
    const char *from = start_of(link, range), *to = from + bytes;
    const bool extends = has_unconfirmed_writes(link);
    link->written_from = extends ? MIN(link->written_from, from) : from;
    link->written_to = extends ? MAX(link->written_to, to) : to;
    link->last_needed = link->last_write = link->numbered + 1;
    cut_off(range, bytes);
}

/* Makes room for an item that refers to a window, with so many bytes behind it. */
static anax_status reserve_in_window(struct peer_link *link, uint64_t name, size_t bytes)
{
    TRY(packet_reserve(link, item_span(0) + item_span(bytes)));
    if (link->open_window != name)
        packet_add(link, (struct item){.kind = ITEM_WINDOW, .value = name});
    link->open_window = name;
    return ANAX_OK;
}

static anax_status pack_write(struct peer_link *link, struct remote_range *range, uint64_t name)
{
    const size_t bytes = MIN(range->bytes, packet_room(link->fabric) - 2 * item_span(0));
    TRY(reserve_in_window(link, name, bytes));
    const struct item item = {range->reduces ? ITEM_REDUCE : ITEM_WRITE,
                              0,
                              (uint8_t)range->type,
                              (uint8_t)range->op,
                              (uint32_t)bytes,
                              range->offset};
    memcpy(packet_add(link, item), range->source, bytes);
    note_written(link, range, bytes);
    return ANAX_OK;
}

/* Like access_find, but RMA also has to wait for writes that it would overtake. */
static anax_status prepare_rma(struct peer_link *link, const struct remote_range *range,
                               uint64_t name, struct hurdle *hurdle,
                               const struct remote_memory **memory)
{
    const char *from = start_of(link, range);
    *memory = NULL;
    if (has_unconfirmed_writes(link) && from < link->written_to &&
        link->written_from < from + range->bytes)
        return flush_locked(link, hurdle);
    return access_find(link, name, hurdle, memory);
}

static anax_status name_window(const struct peer_link *link, const struct remote_range *range,
                               uint64_t *name)
{
    const struct exposed_window *window = window_of_region(link->fabric, range->window);
    if (!window)
        return FAIL(ANAX_ERR_STATE, "the window was destroyed while a task was using it");
    *name = window->name;
    return ANAX_OK;
}

static anax_status write_locked(struct peer_link *link, struct remote_range *range,
                                struct hurdle *hurdle, struct operation **operation)
{
    uint64_t name;
    const struct remote_memory *memory;
    TRY(name_window(link, range, &name));
    if (is_too_far_ahead(link, hurdle))
        return ANAX_OK;
    if (range->reduces || is_worth_packing(link->fabric, range->bytes))
        return pack_write(link, range, name);
    TRY(prepare_rma(link, range, name, hurdle, &memory));
    if (!memory) {
        if (!hurdle->word) /* nobody is left to see it, as on one host */
            cut_off(range, range->bytes);
        return ANAX_OK;
    }
    const size_t bytes = MIN(range->bytes, FABRIC_TRANSFER_BYTES);
    TRY(begin_write(link, memory, range->offset, range->source, bytes, operation));
    note_written(link, range, bytes);
    backlog_issue(link);
    return ANAX_OK;
}

anax_status link_write(struct peer_link *link, struct remote_range *range, struct hurdle *hurdle,
                       struct operation **operation)
{
    return LOCKED(link, write_locked(link, range, hurdle, operation));
}

static anax_status refuse_read(const struct peer_link *link)
{
    return FAIL(ANAX_ERR_PEER,
                "rank %d destroyed its window while rank %d, on another host, still reads it; "
                "synchronise before destroying",
                link->rank, link->fabric->transport->rank);
}

/* The request leaves with the packet, at the latest when somebody waits for it. */
static anax_status pack_fetch(struct peer_link *link, struct remote_range *range, uint64_t name,
                              struct operation **fetch)
{
    const uint64_t bytes = range->bytes;
    if (link->has_left)
        return refuse_read(link);
    TRY(reserve_in_window(link, name, sizeof bytes));
    TRY(pool_take(&link->fabric->bare, OPERATION_FETCH, link, fetch));
    const struct item item = {.kind = ITEM_FETCH, .bytes = sizeof bytes, .value = range->offset};
    memcpy(packet_add(link, item), &bytes, sizeof bytes);
    (*fetch)->destination = range->destination;
    (*fetch)->transfer.bytes = bytes;
    list_append(&link->fetches, &(*fetch)->link);
    cut_off(range, bytes);
    return ANAX_OK;
}

/* RMA goes through a buffer of ours, which may be abandoned. */
static anax_status read_locked(struct peer_link *link, struct remote_range *range,
                               struct hurdle *hurdle, struct operation **operation)
{
    struct fabric *fabric = link->fabric;
    uint64_t name;
    const struct remote_memory *memory;
    TRY(name_window(link, range, &name));
    if (is_worth_packing(fabric, range->bytes))
        return pack_fetch(link, range, name, operation);
    TRY(prepare_rma(link, range, name, hurdle, &memory));
    if (!memory)
        return hurdle->word ? ANAX_OK : refuse_read(link);
    const size_t bytes = MIN(range->bytes, FABRIC_TRANSFER_BYTES);
    TRY(pool_take(bytes <= fabric->traits.packet_bytes ? &fabric->packets : &fabric->bulk,
                  OPERATION_READ, link, operation));
    (*operation)->is_awaited = true;
    (*operation)->destination = range->destination;
    aim(*operation, memory, range->offset, bytes);
    backlog_append(link, *operation, false);
    link->owes_answer = true; /* a read completes nothing at its target, which would doze off */
    backlog_issue(link);
    cut_off(range, bytes);
    return ANAX_OK;
}

anax_status link_read(struct peer_link *link, struct remote_range *range, struct hurdle *hurdle,
                      struct operation **operation)
{
    return LOCKED(link, read_locked(link, range, hurdle, operation));
}

void link_push(struct peer_link *link)
{
    enter(link);
    packet_seal(link, 0);
    backlog_issue(link);
    leave(link, ANAX_OK);
}

const counter *operation_counter(const struct operation *operation)
{
    return &operation->is_done;
}

size_t operation_footprint(const struct operation *operation)
{
    return MAX(operation->pool->buffer_bytes, operation->transfer.bytes);
}

anax_status operation_end(struct operation *operation)
{
    struct peer_link *link = operation->peer_link;
    anax_status status = ANAX_OK;
    if (operation->kind != OPERATION_WRITE && operation->is_lost)
        status = refuse_read(link);
    else if (operation->kind == OPERATION_READ)
        memcpy(operation->destination, operation->transfer.buffer, operation->transfer.bytes);
    enter(link);
    pool_return(operation);
    return leave(link, status);
}

void operation_abandon(struct operation *operation)
{
    struct peer_link *link = operation->peer_link;
    enter(link);
    operation->destination = NULL;
    /* The provider would go on reading memory that the caller is about to reuse. */
    if (operation->kind == OPERATION_WRITE && !operation->is_lost &&
        !load_relaxed(&operation->is_done))
        link->fabric->is_frozen = true;
    leave(link, ANAX_OK);
}
