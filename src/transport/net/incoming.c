/* A link's way in: putting what arrives in order, and unpacking it. Nothing in it is trusted. */
#include "base/dtype.h"
#include "kernels/kernels.h"
#include "transport/net/state.h"

#include <stdlib.h>

/* One that came before its turn. */
struct early_packet {
    size_t bytes;
    uint64_t words[];
};

/* Stands for a write, which has nothing to unpack. */
static struct early_packet landed_write;

/* One packet, as it is being unpacked. */
struct unpacking {
    struct peer_link *link;
    const struct exposed_window *window; /* NULL if this rank has destroyed it */
};

static COLD anax_status malformed(const struct peer_link *link)
{
    return FAIL(ANAX_ERR_PEER, "rank %d sent a malformed packet", link->rank);
}

static anax_status unpack_post(struct peer_link *link, struct lane *lane, const struct item *item)
{
    const struct post_label *label = (const struct post_label *)(item + 1);
    const size_t offset = (uint32_t)item->value, bytes = item->value >> 32;
    const bool has_payload = item->bytes == sizeof *label + bytes;
    if (offset + bytes > REMOTE_RING_BYTES || (!has_payload && item->bytes != sizeof *label))
        return malformed(link);
    struct cell *cell = &lane->in->cells[lane->arrived++ % ANAX_MAILBOX_DEPTH];
    if (has_payload)
        memcpy(bytes <= sizeof cell->payload ? cell->payload : lane->in->ring + offset, label + 1,
               bytes);
    cell->key = label->key;
    cell->total = label->total;
    cell->bytes = (uint32_t)bytes;
    cell->offset = (uint32_t)offset;
    store_release(&cell->number, lane->arrived);
    return ANAX_OK;
}

static anax_status unpack_record(struct peer_link *link, struct lane *lane, const struct item *item)
{
    if (item->first >= ANAX_CHANNEL_NOTIFIES || item->bytes != sizeof(uint64_t))
        return malformed(link);
    struct port_notify *notify = &lane->in->notifies[item->first];
    store_release(&notify->keys[item->value % NOTIFY_KEYS], *(const uint64_t *)(item + 1));
    store_release(&notify->count, link->fabric->origin + item->value); /* publishes the writes */
    return ANAX_OK;
}

static anax_status unpack_for_lane(struct peer_link *link, const struct item *item)
{
    struct lane *lane;
    if (item->lane >= LANES)
        return malformed(link);
    TRY(lane_find(link, item->lane, &lane));
    if (item->kind == ITEM_POST)
        return unpack_post(link, lane, item);
    if (item->kind == ITEM_RECORD)
        return unpack_record(link, lane, item);
    if (item->kind == ITEM_ROOM) {
        store_release(&lane->out->taken, item->value);
        return ANAX_OK;
    }
    lane->wanted = MAX(lane->wanted, item->value);
    if (load_acquire(&lane->in->taken) >= item->value)
        link_tell_of_room(link, item->lane);
    return ANAX_OK;
}

static anax_status reduce_into(const struct peer_link *link, void *to, const struct item *item)
{
    const anax_dtype type = (anax_dtype)item->first;
    const anax_op op = (anax_op)item->second;
    if (item->first >= DTYPES || op == ANAX_AVG || check_op(type, op) != ANAX_OK ||
        (item->value | item->bytes) % dtype_bytes(type, 1))
        return malformed(link);
    const anax_source sources[] = {{to, type}, {item + 1, type}};
    const anax_destination destination = {to, type, 0};
    kernel_move(&(anax_move_spec){sizeof(anax_move_spec), item->bytes >> dtype_shift(type), sources,
                                  &destination, 2, 1, op, 0});
    return ANAX_OK;
}

static bool is_inside(const struct exposed_window *window, uint64_t offset, uint64_t bytes)
{
    return bytes <= window->region->bytes && offset <= window->region->bytes - bytes;
}

static anax_status unpack_write(const struct unpacking *unpacking, const struct item *item)
{
    const struct exposed_window *window = unpacking->window;
    if (!window)
        return ANAX_OK;
    if (!is_inside(window, item->value, item->bytes))
        return malformed(unpacking->link);
    char *to = own_part(unpacking->link->fabric, window) + item->value;
    if (item->kind == ITEM_REDUCE)
        return reduce_into(unpacking->link, to, item);
    memcpy(to, item + 1, item->bytes);
    return ANAX_OK;
}

/* The answers leave together, when this round of polling ends. */
static anax_status unpack_fetch(const struct unpacking *unpacking, const struct item *item)
{
    struct peer_link *link = unpacking->link;
    const struct exposed_window *window = unpacking->window;
    if (item->bytes != sizeof(uint64_t))
        return malformed(link);
    const uint64_t bytes = window ? *(const uint64_t *)(item + 1) : 0;
    if (!is_worth_packing(link->fabric, bytes) ||
        (window && !is_inside(window, item->value, bytes)))
        return malformed(link);
    TRY(packet_reserve(link, item_span(bytes)));
    void *place = packet_add(link, (struct item){.kind = ITEM_FETCHED, .bytes = (uint32_t)bytes});
    if (window)
        memcpy(place, own_part(link->fabric, window) + item->value, bytes);
    link->last_needed = link->numbered + 1;
    return ANAX_OK;
}

static void end_fetch(struct operation *fetch, bool is_lost)
{
    list_remove(&fetch->link);
    fetch->is_lost = is_lost;
    store_release(&fetch->is_done, 1); /* publishes the data */
}

static anax_status unpack_fetched(struct peer_link *link, const struct item *item)
{
    if (list_empty(&link->fetches))
        return link->has_left ? ANAX_OK : malformed(link);
    struct operation *fetch = CONTAINER_OF(link->fetches.next, struct operation, link);
    if (item->bytes && item->bytes != fetch->transfer.bytes)
        return malformed(link);
    if (fetch->destination)
        memcpy(fetch->destination, item + 1, item->bytes);
    end_fetch(fetch, item->bytes == 0);
    return ANAX_OK;
}

/* It needs nothing more from us, so nobody should wait for it to confirm anything. */
static void note_goodbye(struct peer_link *link)
{
    link->has_left = true;
    LIST_FOR_EACH (struct operation, fetch, &link->fetches, link) {
        end_fetch(fetch, true);
    }
    store_release(&link->confirmed, ALL_CONFIRMED);
    store_release(&link->returns, ALL_CONFIRMED);
    store_release(&link->answers, load_relaxed(&link->answers) + 1);
    link_mark_busy(link);
}

static anax_status unpack_item(struct unpacking *unpacking, const struct item *item)
{
    struct peer_link *link = unpacking->link;
    switch (item->kind) {
    case ITEM_WRITE:
    case ITEM_REDUCE:
        return unpack_write(unpacking, item);
    case ITEM_FETCH:
        return unpack_fetch(unpacking, item);
    case ITEM_FETCHED:
        return unpack_fetched(link, item);
    case ITEM_POST:
    case ITEM_RECORD:
    case ITEM_ROOM:
    case ITEM_ASK_ROOM:
        return unpack_for_lane(link, item);
    case ITEM_WINDOW:
        unpacking->window = window_named(link->fabric, item->value);
        return ANAX_OK;
    case ITEM_ASK_ACCESS:
        return access_grant(link, item->value);
    case ITEM_ACCESS:
        access_note(link, item);
        return ANAX_OK;
    case ITEM_RECALL:
        return access_return(link, item->value);
    case ITEM_RETURN:
        store_release(&link->returns, load_relaxed(&link->returns) + 1);
        return ANAX_OK;
    case ITEM_GOODBYE:
        note_goodbye(link);
        return ANAX_OK;
    default:
        return malformed(link);
    }
}

static anax_status unpack(struct peer_link *link, const struct packet_header *header, size_t bytes)
{
    struct unpacking unpacking = {link, NULL};
    for (size_t at = sizeof *header; at < bytes;) {
        const struct item *item = (const struct item *)((const char *)header + at);
        if (bytes - at < sizeof *item || bytes - at < item_span(item->bytes))
            return malformed(link);
        TRY(unpack_item(&unpacking, item));
        at += item_span(item->bytes);
    }
    return ANAX_OK;
}

/* The count moves only afterwards: what is sent meanwhile must not confirm the packet yet. */
static anax_status deal_with_next(struct peer_link *link, const struct packet_header *header,
                                  size_t bytes)
{
    if (header)
        TRY(unpack(link, header, bytes));
    link->received++;
    if ((header && (header->flags & PACKET_WANTS_ANSWER)) ||
        link->received - link->told >= SEQUENCE_WINDOW / 2) {
        link->owes_answer = true;
        link_mark_busy(link);
    }
    return ANAX_OK;
}

static void drop(struct early_packet **early)
{
    if (*early != &landed_write)
        free(*early);
    *early = NULL;
}

static anax_status catch_up(struct peer_link *link)
{
    struct early_packet **early;
    while (*(early = &link->early[(link->received + 1) % SEQUENCE_WINDOW])) {
        const void *packet = *early == &landed_write ? NULL : (*early)->words;
        TRY(deal_with_next(link, packet, (*early)->bytes));
        drop(early);
    }
    return ANAX_OK;
}

/* `ahead` is 0 for the next in the sequence. `packet` is NULL for a write. */
static anax_status sequence(struct peer_link *link, uint32_t ahead, const void *packet,
                            size_t bytes)
{
    if (ahead == 0) {
        TRY(deal_with_next(link, packet, bytes));
        return catch_up(link);
    }
    struct early_packet **early = &link->early[(link->received + 1 + ahead) % SEQUENCE_WINDOW];
    if (ahead >= SEQUENCE_WINDOW || *early)
        return malformed(link);
    if (!packet) {
        *early = &landed_write;
        return ANAX_OK;
    }
    *early = malloc(sizeof **early + bytes);
    if (!*early)
        return OUT_OF_MEMORY("a packet");
    (*early)->bytes = bytes;
    memcpy((*early)->words, packet, bytes);
    return ANAX_OK;
}

static anax_status accept_packet(struct fabric *fabric, const struct packet_header *header,
                                 size_t bytes)
{
    struct peer_link *link;
    TRY(link_find(fabric, (int)header->source, &link));
    const uint64_t confirmed = load_relaxed(&link->confirmed);
    const uint32_t gain = header->confirmed - (uint32_t)confirmed;
    if (gain <= SEQUENCE_WINDOW && confirmed + gain <= link->numbered) /* else it was overtaken */
        store_release(&link->confirmed, confirmed + gain);
    if (header->flags & PACKET_UNNUMBERED)
        return ANAX_OK;
    return sequence(link, header->number - (uint32_t)(link->received + 1), header, bytes);
}

static anax_status accept_write(struct fabric *fabric, int source, uint32_t data)
{
    struct peer_link *link;
    TRY(link_find(fabric, source, &link));
    return sequence(link, (data - (uint32_t)(link->received + 1)) % (1U << WRITE_NUMBER_BITS), NULL,
                    0);
}

void packet_arrived(struct fabric *fabric, const void *packet, size_t bytes)
{
    const struct packet_header *header = packet;
    if (bytes < sizeof *header || bytes > fabric->traits.packet_bytes ||
        header->key != fabric->key || header->source >= (uint32_t)fabric->transport->size)
        return; /* a stranger's */
    const anax_status status = accept_packet(fabric, header, bytes);
    if (status != ANAX_OK)
        fabric_fail(fabric, status);
}

void write_arrived(struct fabric *fabric, uint32_t data)
{
    const int source = (int)(data >> WRITE_NUMBER_BITS);
    /* Only a peer that we have given a key can write, and we have a link to that. */
    if (source >= fabric->transport->size || !load_relaxed(&fabric->links[source]))
        return;
    const anax_status status = accept_write(fabric, source, data);
    if (status != ANAX_OK)
        fabric_fail(fabric, status);
}

void link_drop_early_packets(struct peer_link *link)
{
    for (int i = 0; i < SEQUENCE_WINDOW; i++)
        drop(&link->early[i]);
}
