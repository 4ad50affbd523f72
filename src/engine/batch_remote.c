/* The pieces of a batch whose peers are on other hosts. The fabric packs small ones; reads and
 * large writes have to be waited for, so many are kept under way. */
#include "engine/batch.h"
#include "engine/remote.h"

enum { MOST_FLIGHTS = 512 };

/* A read occupies buffers of the fabric until it ends. */
#define MOST_BYTES_IN_FLIGHT (4 * MIB)

struct flight {
    struct operation *operation;
    size_t bytes;
    int peer;
};

struct convoy {
    anax_comm *comm;
    uint64_t call;
    size_t begun, ended, bytes;
    struct flight flights[MOST_FLIGHTS];
};

/* After a failure, given as `status`, it abandons the flight. */
static anax_status end_oldest(struct convoy *convoy, anax_status status)
{
    const struct flight *flight = &convoy->flights[convoy->ended++ % MOST_FLIGHTS];
    convoy->bytes -= flight->bytes;
    return remote_settle(convoy->comm, convoy->call, flight->peer, status, &(struct hurdle){0},
                         flight->operation);
}

static anax_status add_flight(struct convoy *convoy, struct flight flight)
{
    convoy->flights[convoy->begun++ % MOST_FLIGHTS] = flight;
    convoy->bytes += flight.bytes;
    while (convoy->begun - convoy->ended == MOST_FLIGHTS || convoy->bytes > MOST_BYTES_IN_FLIGHT)
        TRY(end_oldest(convoy, ANAX_OK));
    return ANAX_OK;
}

static anax_status begin_piece(struct convoy *convoy, const anax_piece *piece, bool is_read)
{
    const void *remote = is_read ? piece->from : piece->to;
    const struct region *window = region_find(remote);
    if (UNLIKELY(!window))
        return FAIL(ANAX_ERR_STATE, "a window was destroyed while a batch was using it");
    struct remote_range range = {window, region_offset_of(window, remote), piece->bytes,
                                 .source = is_read ? NULL : piece->from,
                                 .destination = is_read ? piece->to : NULL};
    struct peer_link *link;
    TRY(fabric_link(convoy->comm->transport->fabric, piece->peer, &link));
    while (range.bytes) {
        struct hurdle hurdle = {0};
        struct operation *operation = NULL;
        const anax_status status = is_read ? link_read(link, &range, &hurdle, &operation)
                                           : link_write(link, &range, &hurdle, &operation);
        if (UNLIKELY(status != ANAX_OK || hurdle.word)) {
            TRY(remote_settle(convoy->comm, convoy->call, piece->peer, status, &hurdle, operation));
        } else if (operation) {
            TRY(add_flight(
                convoy, (struct flight){operation, operation_footprint(operation), piece->peer}));
        }
    }
    return ANAX_OK;
}

anax_status batch_copy_remotely(const anax_batch *batch, uint64_t call)
{
    struct convoy convoy;
    convoy.comm = batch->comm;
    convoy.call = call;
    convoy.begun = convoy.ended = convoy.bytes = 0;
    anax_status status = ANAX_OK;
    for (size_t i = 0; status == ANAX_OK && i < batch->piece_count; i++)
        if (is_on_other_host(batch->comm, batch->pieces[i].peer))
            status = begin_piece(&convoy, &batch->pieces[i], batch->flags & ANAX_BATCH_READ);
    while (convoy.ended < convoy.begun)
        status = end_oldest(&convoy, status);
    return status;
}

anax_status batch_hasten(const anax_batch *batch, bool will_flush)
{
    for (int i = 0; i < batch->peer_count; i++) {
        struct peer_link *link;
        if (!is_on_other_host(batch->comm, batch->peers[i]))
            continue;
        TRY(fabric_link(batch->comm->transport->fabric, batch->peers[i], &link));
        if (will_flush)
            TRY(link_flush(link, &(struct hurdle){0}));
        else
            link_push(link);
    }
    return ANAX_OK;
}
