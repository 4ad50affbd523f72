#include "boot/desk.h"

#include "base/clock.h"
#include "base/log.h"
#include "boot/handshake.h"
#include "boot/service.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

/* Generous, since an honest rank on a crowded host can be slow to get a turn. */
#define TIME_TO_PROVE (30 * SECOND)

enum stage { PROVING, ADMITTED, LEAVING /* its desk has closed, but output is left */ };

struct visitor {
    struct watch watch;
    struct link link;
    enum stage stage;
    struct desk *desk;
    uint64_t deadline;
    struct challenge challenge;
    char *output;
    size_t output_bytes, output_sent;
    size_t input_bytes;
    union {
        struct proof proof;
        struct {
            struct frame frame;
            uint64_t body[MOST_REQUEST_BYTES / sizeof(uint64_t)];
        };
    } input;
};

static struct link desks = LIST_INIT(desks);
static struct link visitors = LIST_INIT(visitors);

static void visitor_free(struct visitor *visitor)
{
    list_remove(&visitor->link);
    free(visitor->output);
    free(visitor);
}

static void visitor_drop(struct visitor *visitor)
{
    struct desk *desk = visitor->desk;
    const bool held_service = visitor->stage == LEAVING;
    service_unwatch(&visitor->watch);
    list_remove(&visitor->link);
    if (desk && desk->on_leave)
        desk->on_leave(desk, visitor);
    visitor_free(visitor);
    if (held_service)
        service_release_locked();
}

/* The service thread then sees a hang-up and drops it, outside whatever is going on now. */
static void visitor_cut_off(struct visitor *visitor)
{
    shutdown(visitor->watch.fd, SHUT_RDWR);
    visitor->output_bytes = visitor->output_sent = 0;
}

static void flush_output(struct visitor *visitor, int fd)
{
    struct iovec part = {visitor->output + visitor->output_sent,
                         visitor->output_bytes - visitor->output_sent};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        *(struct cmsghdr *)control = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA((struct cmsghdr *)control), &fd, sizeof fd);
    }
    const ssize_t sent = sendmsg(visitor->watch.fd, &message, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
        visitor_cut_off(visitor);
    visitor->output_sent += (size_t)MAX(sent, 0);
    if (visitor->output_sent == visitor->output_bytes)
        visitor->output_bytes = visitor->output_sent = 0;
    service_watch_output(&visitor->watch, visitor->output_bytes > 0);
}

static bool add_output(struct visitor *visitor, const void *bytes, size_t count)
{
    char *grown = realloc(visitor->output, visitor->output_bytes + count + 1);
    if (!grown) {
        visitor_cut_off(visitor);
        return false;
    }
    if (count)
        memcpy(grown + visitor->output_bytes, bytes, count);
    visitor->output = grown;
    visitor->output_bytes += count;
    return true;
}

static void say(struct visitor *visitor, const void *bytes, size_t count)
{
    if (add_output(visitor, bytes, count))
        flush_output(visitor, -1);
}

void visitor_reply(struct visitor *visitor, uint32_t kind, const void *body, size_t bytes, int fd)
{
    const struct frame frame = {kind, (uint32_t)bytes};
    if (add_output(visitor, &frame, sizeof frame) && add_output(visitor, body, bytes))
        flush_output(visitor, fd);
}

static void judge(struct visitor *visitor)
{
    struct desk *desk = desk_find(&visitor->input.proof.desk);
    const struct verdict verdict =
        proof_judge(&visitor->challenge, &visitor->input.proof, desk ? &desk->pass.secret : NULL);
    say(visitor, &verdict, sizeof verdict);
    if (verdict.admitted) {
        visitor->stage = ADMITTED;
        visitor->desk = desk;
    } else {
        LOG(LOG_INFO, "turned away a connection that did not hold a current secret");
        visitor_drop(visitor);
    }
}

/* The size of the message that is coming in, as far as it is known. */
static size_t input_wanted(const struct visitor *visitor)
{
    if (visitor->stage == PROVING)
        return sizeof(struct proof);
    const bool has_header = visitor->input_bytes >= sizeof(struct frame);
    return sizeof(struct frame) + (has_header ? visitor->input.frame.bytes : 0);
}

static void read_input(struct visitor *visitor)
{
    for (size_t wanted; (wanted = input_wanted(visitor)) > visitor->input_bytes;) {
        const ssize_t got =
            wanted > sizeof visitor->input
                ? 0
                : recv(visitor->watch.fd, (char *)&visitor->input + visitor->input_bytes,
                       wanted - visitor->input_bytes, 0);
        if (got <= 0) {
            if (got == 0 || errno != EAGAIN)
                visitor_drop(visitor);
            return;
        }
        visitor->input_bytes += (size_t)got;
    }
    visitor->input_bytes = 0;
    if (visitor->stage == PROVING)
        judge(visitor);
    else
        visitor->desk->on_frame(visitor->desk, visitor, visitor->input.frame.kind,
                                visitor->input.body, visitor->input.frame.bytes);
}

static void on_ready(struct watch *watch)
{
    struct visitor *visitor = CONTAINER_OF(watch, struct visitor, watch);
    if (visitor->output_bytes)
        flush_output(visitor, -1);
    if (visitor->stage != LEAVING)
        read_input(visitor);
    else if (!visitor->output_bytes)
        visitor_drop(visitor);
}

void visitor_greet(int fd)
{
    struct visitor *visitor = calloc(1, sizeof *visitor);
    if (!visitor) {
        descriptor_close(&fd);
        return;
    }
    visitor->watch = (struct watch){fd, on_ready};
    visitor->deadline = clock_now() + TIME_TO_PROVE;
    list_append(&visitors, &visitor->link);
    if (challenge_make(&visitor->challenge) || service_watch(&visitor->watch))
        visitor_drop(visitor);
    else
        say(visitor, &visitor->challenge, sizeof visitor->challenge);
}

bool visitors_drop_overdue(uint64_t now)
{
    bool any_left = false;
    LIST_FOR_EACH (struct visitor, visitor, &visitors, link) {
        if (visitor->stage == PROVING && visitor->deadline <= now)
            visitor_drop(visitor);
        else
            any_left |= visitor->stage == PROVING;
    }
    return any_left;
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
        if (visitor->output_bytes) {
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
    LIST_FOR_EACH (struct desk, desk, &desks, link) {
        if (desk->on_trouble)
            desk->on_trouble(desk, status);
    }
}

void desks_forget(void)
{
    list_init(&desks);
    LIST_FOR_EACH (struct visitor, visitor, &visitors, link) {
        visitor_free(visitor);
    }
}
