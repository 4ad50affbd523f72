#include "boot/desk.h"

#include "base/clock.h"
#include "base/log.h"
#include "boot/connection.h"

#include <stdlib.h>

enum stage { PROVING, ADMITTED, LEAVING /* its desk has closed, but output is left */ };

struct visitor {
    struct connection connection;
    struct link link;
    enum stage stage;
    struct desk *desk;
    void *note;
    uint64_t arrival;
    struct challenge challenge;
};

static struct link desks = LIST_INIT(desks);
static struct link strangers = LIST_INIT(strangers); /* still proving; the oldest first */
static struct link visitors = LIST_INIT(visitors);
static int stranger_count;

static void visitor_free(struct visitor *visitor)
{
    stranger_count -= visitor->stage == PROVING;
    list_remove(&visitor->link);
    connection_discard_output(&visitor->connection);
    free(visitor);
}

static void visitor_drop(struct visitor *visitor)
{
    struct desk *desk = visitor->desk;
    const bool held_service = visitor->stage == LEAVING;
    service_unwatch(&visitor->connection.watch);
    list_remove(&visitor->link);
    if (desk && desk->on_leave)
        desk->on_leave(desk, visitor);
    visitor_free(visitor);
    if (held_service)
        service_release_locked();
}

static void say(struct visitor *visitor, const void *bytes, size_t count)
{
    connection_queue_bytes(&visitor->connection, bytes, count);
    connection_flush(&visitor->connection, -1);
}

static void hand_over(struct visitor *visitor, struct packet *packet, int fd)
{
    if (visitor->connection.watch.fd < 0) /* it is leaving just now */
        return;
    connection_queue(&visitor->connection, packet);
    connection_flush(&visitor->connection, fd);
}

void visitor_send(struct visitor *visitor, struct packet *packet)
{
    hand_over(visitor, packet, -1);
}

void visitor_reply(struct visitor *visitor, uint32_t kind, const void *body, size_t bytes, int fd)
{
    struct packet *packet = packet_of(kind, body, bytes);
    hand_over(visitor, packet, fd);
    packet_release(packet);
}

void **visitor_note(struct visitor *visitor)
{
    return &visitor->note;
}

int visitor_socket(const struct visitor *visitor)
{
    return visitor->connection.watch.fd;
}

static void judge(struct visitor *visitor)
{
    const struct proof *proof = &visitor->connection.input.proof;
    struct desk *desk = desk_find(&proof->desk);
    const struct verdict verdict =
        proof_judge(&visitor->challenge, proof, desk ? &desk->pass.secret : NULL);
    say(visitor, &verdict, sizeof verdict);
    if (verdict.ruling != RULING_ADMITTED) {
        LOG(LOG_INFO, "turned away a connection that did not hold a current secret");
        visitor_drop(visitor);
        return;
    }
    stranger_count--;
    list_remove(&visitor->link);
    list_append(&visitors, &visitor->link);
    visitor->stage = ADMITTED;
    visitor->desk = desk;
}

static void read_input(struct visitor *visitor)
{
    struct connection *connection = &visitor->connection;
    const enum arrival arrival = visitor->stage == PROVING ? connection_read_proof(connection)
                                                           : connection_read_frame(connection);
    if (arrival == BROKEN)
        visitor_drop(visitor);
    else if (arrival == ARRIVED && visitor->stage == PROVING)
        judge(visitor);
    else if (arrival == ARRIVED)
        visitor->desk->on_frame(visitor->desk, visitor, connection->input.frame.kind,
                                connection->input.body, connection->input.frame.bytes);
}

/* Input is passed over, lest the thread spin on it. */
static void see_off(struct visitor *visitor)
{
    if (!visitor->connection.first_output || connection_read_frame(&visitor->connection) == BROKEN)
        visitor_drop(visitor);
}

static void on_ready(struct watch *watch)
{
    struct visitor *visitor = CONTAINER_OF(watch, struct visitor, connection.watch);
    connection_flush(&visitor->connection, -1);
    if (visitor->stage == LEAVING)
        see_off(visitor);
    else
        read_input(visitor);
}

void visitor_greet(int fd)
{
    struct visitor *visitor = calloc(1, sizeof *visitor);
    if (!visitor) {
        descriptor_close(&fd);
        return;
    }
    visitor->connection.watch = (struct watch){fd, on_ready};
    visitor->arrival = clock_now();
    list_append(&strangers, &visitor->link);
    stranger_count++;
    if (challenge_make(&visitor->challenge) || service_watch(&visitor->connection.watch))
        visitor_drop(visitor);
    else
        say(visitor, &visitor->challenge, sizeof visitor->challenge);
}

int strangers_count(void)
{
    return stranger_count;
}

void strangers_drop_older(uint64_t age)
{
    const uint64_t now = clock_now();
    LIST_FOR_EACH (struct visitor, visitor, &strangers, link) {
        if (now - visitor->arrival < age)
            break;
        visitor_drop(visitor);
    }
}

void desk_open(struct desk *desk)
{
    list_append(&desks, &desk->link);
}

void desk_close(struct desk *desk)
{
    list_remove(&desk->link);
    LIST_FOR_EACH (struct visitor, visitor, &visitors, link) {
        if (visitor->desk != desk)
            continue;
        visitor->desk = NULL;
        if (visitor->connection.first_output) {
            visitor->stage = LEAVING;
            service_retain_locked();
        } else {
            visitor_drop(visitor);
        }
    }
}

struct desk *desk_find(const struct token *name)
{
    LIST_FOR_EACH (struct desk, desk, &desks, link) {
        if (token_equal(&desk->pass.desk, name))
            return desk;
    }
    return NULL;
}

void desks_report_trouble(anax_status status)
{
    struct failure trouble;
    failure_capture(&trouble, status);
    LIST_FOR_EACH (struct desk, desk, &desks, link) {
        if (desk->on_trouble)
            desk->on_trouble(desk, failure_raise(&trouble));
    }
}

void desks_forget(void)
{
    list_init(&desks);
    LIST_FOR_EACH (struct visitor, visitor, &strangers, link) {
        visitor_free(visitor);
    }
    LIST_FOR_EACH (struct visitor, visitor, &visitors, link) {
        visitor_free(visitor);
    }
}
