#include "boot/dial.h"

#include "base/text.h"

#include <sys/eventfd.h>

static void on_ready(struct watch *watch);

/* Returns false if none is left. The last answer then stands. */
static bool try_next_way(struct dial *dial, int first)
{
    struct watch *watch = &dial->connection.watch;
    for (int way = first; way < WAYS; way++) {
        if (!way_is_worth_trying(&dial->pass, way, dial->local))
            continue;
        dial->way = way;
        *watch = (struct watch){approach_begin(&dial->approach, &dial->pass, way), on_ready};
        if (watch->fd >= 0) {
            dial->approach.trouble = service_watch(watch);
            if (dial->approach.trouble == ANAX_OK)
                return true;
            dial->approach.answer = ANSWER_TROUBLE;
            descriptor_close(&watch->fd);
        }
        if (way == WAY_LOCAL)
            dial->local = dial->approach.answer;
    }
    return false;
}

static void report_end(struct dial *dial)
{
    struct text reason = {0};
    approach_describe(&dial->approach, &dial->pass, dial->way, &reason);
    error_format("%s", reason.chars);
    dial_close(dial);
    dial->on_closed(dial, dial->approach.answer);
}

static void on_refused_at_once(struct watch *watch)
{
    report_end(CONTAINER_OF(watch, struct dial, connection.watch));
}

static void shake_hands(struct dial *dial)
{
    struct watch *watch = &dial->connection.watch;
    const enum answer answer = approach_advance(&dial->approach, watch->fd, &dial->pass);
    if (answer == ANSWER_ADMITTED) {
        dial->was_connected = true;
        connection_flush(&dial->connection, -1);
        if (dial->on_connected)
            dial->on_connected(dial);
    } else if (answer != ANSWER_PENDING) {
        service_unwatch(watch);
        if (dial->way == WAY_LOCAL)
            dial->local = answer;
        if (!try_next_way(dial, dial->way + 1))
            report_end(dial);
    }
}

static void converse(struct dial *dial)
{
    struct connection *connection = &dial->connection;
    connection_flush(connection, -1);
    const enum arrival arrival = connection_read_frame(connection);
    if (arrival == ARRIVED) {
        dial->on_frame(dial, connection->input.frame.kind, connection->input.body,
                       connection->input.frame.bytes);
    } else if (arrival == BROKEN) {
        approach_broken(&dial->approach);
        report_end(dial);
    }
}

static void on_ready(struct watch *watch)
{
    struct dial *dial = CONTAINER_OF(watch, struct dial, connection.watch);
    if (dial->was_connected)
        converse(dial);
    else
        shake_hands(dial);
}

/* A descriptor that is ready at once brings the answer to the service thread. */
static anax_status report_end_soon(struct watch *watch)
{
    *watch = (struct watch){OPEN_DESCRIPTOR(eventfd(1, EFD_CLOEXEC)), on_refused_at_once};
    const anax_status status =
        watch->fd < 0 ? FAIL_ERRNO("connect to another rank") : service_watch(watch);
    if (status != ANAX_OK)
        descriptor_close(&watch->fd);
    return status;
}

anax_status dial_open(struct dial *dial)
{
    dial->was_connected = dial->connection.awaits_room = false;
    dial->connection.input_bytes = 0;
    dial->way = WAY_LOCAL;
    dial->local = ANSWER_PENDING;
    dial->approach = (struct approach){.answer = ANSWER_NOBODY};
    if (!try_next_way(dial, WAY_LOCAL)) {
        if (dial->approach.answer == ANSWER_TROUBLE)
            return dial->approach.trouble;
        TRY(report_end_soon(&dial->connection.watch));
    }
    dial->is_open = true;
    return ANAX_OK;
}

void dial_send(struct dial *dial, uint32_t kind, const void *body, size_t bytes)
{
    if (!dial->is_open)
        return;
    struct packet *packet = packet_of(kind, body, bytes);
    connection_queue(&dial->connection, packet);
    packet_release(packet);
    if (dial->was_connected)
        connection_flush(&dial->connection, -1);
}

void dial_close(struct dial *dial)
{
    if (!dial->is_open)
        return;
    dial->is_open = false;
    service_unwatch(&dial->connection.watch);
    connection_discard_output(&dial->connection);
}
