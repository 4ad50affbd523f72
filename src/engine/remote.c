#include "engine/remote.h"

#include "engine/wait.h"
#include "transport/watch/watch.h"

/* A goodbye only spares the peer a question, and after a failure little matters. */
#define GOODBYE_PATIENCE SECOND
#define FAILED_PATIENCE (200 * MILLISECOND)
#define TIME_BEFORE_INQUIRY (20 * MILLISECOND)
#define TIME_BETWEEN_INQUIRIES (200 * MILLISECOND)

static anax_status await_peer(anax_comm *comm, uint64_t call, int peer, const counter *word,
                              uint64_t value, const char *awaited)
{
    struct wait wait = {word, value, comm, call, peer, comm->manners.timeout, .awaited = awaited};
    return await(&wait);
}

anax_status remote_settle(anax_comm *comm, uint64_t call, int peer, anax_status status,
                          struct hurdle *hurdle, struct operation *operation)
{
    if (status == ANAX_OK && hurdle->word)
        status =
            await_peer(comm, call, peer, hurdle->word, hurdle->value, "an answer over the network");
    *hurdle = (struct hurdle){0};
    if (operation) {
        if (status == ANAX_OK)
            status = await_peer(comm, call, peer, operation_counter(operation), 1,
                                "the end of a transfer to or");
        if (status == ANAX_OK)
            status = operation_end(operation);
        else
            operation_abandon(operation);
    }
    /* Half of a task may have happened. */
    return LIKELY(status == ANAX_OK) ? ANAX_OK : comm_fail(comm, status);
}

static struct remote_range range_at(const struct region *window, const void *address, size_t bytes)
{
    return (struct remote_range){
        .window = window, .offset = region_offset_of(window, address), .bytes = bytes};
}

static anax_status write_range(anax_comm *comm, uint64_t call, int peer, struct remote_range *range)
{
    struct peer_link *link;
    TRY(fabric_link(comm->transport->fabric, peer, &link));
    while (range->bytes) {
        struct hurdle hurdle = {0};
        struct operation *operation = NULL;
        const anax_status status = link_write(link, range, &hurdle, &operation);
        TRY(remote_settle(comm, call, peer, status, &hurdle, operation));
    }
    return ANAX_OK;
}

anax_status remote_write(anax_comm *comm, uint64_t call, const struct region *window, void *to,
                         const void *from, size_t bytes)
{
    struct remote_range range = range_at(window, to, bytes);
    range.source = from;
    return write_range(comm, call, (int)region_part_of(window, to), &range);
}

anax_status remote_write_reduce(anax_comm *comm, uint64_t call, const struct region *window,
                                void *to, const void *from, size_t bytes, anax_dtype type,
                                anax_op op)
{
    struct remote_range range = range_at(window, to, bytes);
    range.source = from;
    range.reduces = true;
    range.type = type;
    range.op = op;
    return write_range(comm, call, (int)region_part_of(window, to), &range);
}

anax_status remote_read(anax_comm *comm, uint64_t call, const struct region *window, void *to,
                        const void *from, size_t bytes)
{
    const int peer = (int)region_part_of(window, from);
    struct remote_range range = range_at(window, from, bytes);
    range.destination = to;
    struct peer_link *link;
    TRY(fabric_link(comm->transport->fabric, peer, &link));
    while (range.bytes) {
        struct hurdle hurdle = {0};
        struct operation *operation = NULL;
        const anax_status status = link_read(link, &range, &hurdle, &operation);
        TRY(remote_settle(comm, call, peer, status, &hurdle, operation));
    }
    return ANAX_OK;
}

anax_status remote_flush(anax_comm *comm, uint64_t call, int peer)
{
    struct peer_link *link;
    struct hurdle hurdle = {0};
    TRY(fabric_link(comm->transport->fabric, peer, &link));
    const anax_status status = link_flush(link, &hurdle);
    return remote_settle(comm, call, peer, status, &hurdle, NULL);
}

void remote_conceal(anax_comm *comm, const struct region *window)
{
    struct fabric *fabric = comm->transport->fabric;
    struct failure before;
    struct hurdle hurdle;
    failure_capture(&before, ANAX_OK);
    anax_status status = fabric_withdraw(fabric, window);
    for (int peer = 0;
         status == ANAX_OK && (peer = fabric_find_key_holder(fabric, window, peer, &hurdle)) >= 0;
         peer++)
        status = await_peer(comm, NOT_A_CALL, peer, hurdle.word, hurdle.value,
                            "the key of a window that is being destroyed");
    if (status != ANAX_OK) {
        comm_fail(comm, status);
        fabric_freeze(fabric);
    }
    fabric_conceal(fabric, window);
    failure_raise(&before);
}

/* This is no ordinary wait: a peer that has gone is no failure here. */
void remote_leave(anax_comm *comm, double patience)
{
    struct fabric *fabric = comm->transport->fabric;
    const uint64_t start = clock_now(), deadline = deadline_after(start, patience);
    bool is_needed;
    fabric_say_goodbye(fabric);
    for (int peer = 0; (peer = fabric_find_unconfirmed(fabric, peer, &is_needed)) >= 0;) {
        const uint64_t now = clock_now(), waited = now - start;
        if (now >= deadline || (board_fails(comm->board, NOT_A_CALL) && waited > FAILED_PATIENCE))
            return;
        if ((!is_needed && waited > GOODBYE_PATIENCE) ||
            (waited > TIME_BEFORE_INQUIRY &&
             watch_inquire(comm->transport, peer, now - TIME_BETWEEN_INQUIRIES).gone_at)) {
            peer++;
            continue;
        }
        const struct timespec pause = to_timespec(MIN(waited / 4, MILLISECOND));
        if (!fabric_poll(fabric))
            nanosleep(&pause, NULL);
    }
}
