/* A link's way out: packing items, numbering operations and giving them to the provider. */
#include "base/clock.h"
#include "base/log.h"
#include "transport/net/state.h"

/* From here on it is worth 16 bytes of a packet that goes anyway to tell of room. */
enum { TAKES_WORTH_A_RIDE = ANAX_MAILBOX_DEPTH / 4 };
#define BYTES_WORTH_A_RIDE (REMOTE_RING_BYTES / 16)

void link_mark_busy(struct peer_link *link)
{
    if (list_empty(&link->busy))
        list_append(&link->fabric->busy_links, &link->busy);
}

anax_status packet_reserve(struct peer_link *link, size_t bytes)
{
    struct fabric *fabric = link->fabric;
    if (link->open) {
        if (link->open->transfer.bytes + bytes <=
            sizeof(struct packet_header) + packet_room(fabric))
            return ANAX_OK;
        packet_seal(link, 0);
        backlog_issue(link);
    }
    TRY(pool_take(&fabric->packets, OPERATION_SEND, link, &link->open));
    link->open->transfer.bytes = sizeof(struct packet_header);
    link->open_window = 0;
    link_mark_busy(link);
    return ANAX_OK;
}

void *packet_add(struct peer_link *link, struct item item)
{
    struct transfer *transfer = &link->open->transfer;
    char *place = (char *)transfer->buffer + transfer->bytes;
    transfer->bytes += item_span(item.bytes);
    memset(place + item_span(item.bytes) - 8, 0, 8); /* the padding */
    memcpy(place, &item, sizeof item);
    return place + sizeof item;
}

anax_status packet_send_item(struct peer_link *link, struct item item, const void *body)
{
    TRY(packet_reserve(link, item_span(item.bytes)));
    void *place = packet_add(link, item);
    if (body)
        memcpy(place, body, item.bytes);
    packet_seal(link, 0);
    backlog_issue(link);
    return ANAX_OK;
}

static struct item room_item(struct peer_link *link, int index)
{
    struct lane *lane = &link->lanes[index];
    const uint64_t taken = load_acquire(&lane->in->taken);
    lane->untold_takes = 0;
    lane->untold_bytes = 0;
    if (taken >= lane->wanted)
        lane->wanted = 0;
    return (struct item){.kind = ITEM_ROOM, .lane = (uint8_t)index, .value = taken};
}

void link_tell_of_room(struct peer_link *link, int lane)
{
    const anax_status status = packet_send_item(link, room_item(link, lane), NULL);
    if (status != ANAX_OK)
        fabric_fail(link->fabric, status);
}

void packet_seal(struct peer_link *link, uint32_t flags)
{
    struct operation *packet = link->open;
    if (!packet)
        return;
    for (int lane = 0; lane < LANES; lane++)
        if (link->lanes[lane].untold_takes >= TAKES_WORTH_A_RIDE ||
            link->lanes[lane].untold_bytes >= BYTES_WORTH_A_RIDE)
            packet_add(link, room_item(link, lane));
    link->open = NULL;
    ((struct packet_header *)packet->transfer.buffer)->flags = flags;
    backlog_append(link, packet, true);
}

void backlog_append(struct peer_link *link, struct operation *operation, bool is_numbered)
{
    if (is_numbered)
        operation->number = ++link->numbered;
    operation->transfer.peer = link->address;
    list_append(&link->backlog, &operation->link);
    link_mark_busy(link);
}

void link_break(struct peer_link *link, int error)
{
    if (link->error)
        return;
    link->error = error;
    link->broken_at = clock_now();
    LOG(LOG_DEBUG, "the link from rank %d to rank %d broke: %s", link->fabric->transport->rank,
        link->rank, endpoint_explain(error));
}

/* Whoever awaits a failed operation goes on waiting, until it is known what became of the peer. */
static void finish(struct operation *operation, bool is_lost)
{
    struct peer_link *link = operation->peer_link;
    if (operation->kind == OPERATION_WRITE)
        store_release(&link->writes_ended, load_relaxed(&link->writes_ended) + 1);
    operation->is_lost = is_lost;
    if (!operation->is_awaited)
        pool_return(operation);
    else if (!is_lost || link->has_left)
        store_release(&operation->is_done, 1); /* publishes what a read has brought */
}

void operation_completed(struct operation *operation, int error)
{
    struct peer_link *link = operation->peer_link;
    link->writes_in_flight -= operation->kind == OPERATION_WRITE;
    link->reads_in_flight -= operation->kind == OPERATION_READ;
    if (error)
        link_break(link, error);
    finish(operation, error != 0);
}

/* Returns as the endpoint does. */
static int send_packet(struct peer_link *link, struct operation *packet, bool *is_injected)
{
    const struct fabric *fabric = link->fabric;
    struct packet_header *header = packet->transfer.buffer;
    *header = (struct packet_header){fabric->key, (uint32_t)fabric->transport->rank, header->flags,
                                     (uint32_t)packet->number, (uint32_t)link->received};
    *is_injected = packet->transfer.bytes <= fabric->traits.inject_bytes;
    const int result = *is_injected ? endpoint_inject(fabric->endpoint, &packet->transfer)
                                    : endpoint_send(fabric->endpoint, &packet->transfer);
    if (result == 0) {
        link->told = link->received;
        link->owes_answer = false;
    }
    return result;
}

static int start(struct peer_link *link, struct operation *operation, bool *is_over)
{
    const struct fabric *fabric = link->fabric;
    if (operation->kind == OPERATION_SEND)
        return send_packet(link, operation, is_over);
    if (operation->kind == OPERATION_READ) {
        const int result = endpoint_read(fabric->endpoint, &operation->transfer);
        link->reads_in_flight += result == 0;
        return result;
    }
    operation->transfer.data = (uint32_t)fabric->transport->rank << WRITE_NUMBER_BITS |
                               (uint32_t)(operation->number % (1U << WRITE_NUMBER_BITS));
    const int result = endpoint_write(fabric->endpoint, &operation->transfer);
    link->writes_in_flight += result == 0;
    return result;
}

/* Returns whether the operation has left the hands of its caller. */
static bool issue(struct peer_link *link, struct operation *operation)
{
    bool is_over = false;
    const int result = start(link, operation, &is_over);
    if (result == ENDPOINT_BUSY)
        return false;
    list_remove(&operation->link);
    if (result != 0)
        link_break(link, result);
    if (result != 0 || is_over)
        finish(operation, result != 0);
    return true;
}

/* Without completion data, the peer learns that writes have landed from the packet that follows. */
static bool is_due(const struct peer_link *link, const struct operation *operation)
{
    if (operation->number > load_relaxed(&link->confirmed) + SEQUENCE_WINDOW ||
        (operation->follows_reads && link->reads_in_flight))
        return false;
    return operation->kind != OPERATION_SEND || link->writes_in_flight == 0 ||
           link->fabric->traits.has_completion_data;
}

/* It needs no number, so it goes even when the window is shut. */
static void answer(struct peer_link *link)
{
    struct operation *packet;
    if (pool_take(&link->fabric->packets, OPERATION_SEND, link, &packet) != ANAX_OK)
        return;
    packet->transfer.bytes = sizeof(struct packet_header);
    packet->transfer.peer = link->address;
    ((struct packet_header *)packet->transfer.buffer)->flags = PACKET_UNNUMBERED;
    if (!issue(link, packet))
        pool_return(packet);
}

void backlog_issue(struct peer_link *link)
{
    const bool is_cut = link->error || link->fabric->is_frozen;
    LIST_FOR_EACH (struct operation, operation, &link->backlog, link) {
        if (is_cut || link->has_left) {
            list_remove(&operation->link);
            finish(operation, true);
        } else if (!is_due(link, operation) || !issue(link, operation) || link->error) {
            break;
        }
    }
    if (link->owes_answer && !is_cut)
        answer(link);
    if (!link->open && list_empty(&link->backlog) && (!link->owes_answer || is_cut))
        list_remove(&link->busy);
}
