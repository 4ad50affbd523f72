#include "boot/connection.h"

#include <errno.h>
#include <stdlib.h>

struct output {
    struct output *next;
    struct packet *packet;
};

static struct packet *allocate(size_t bytes)
{
    struct packet *packet = malloc(sizeof *packet + bytes);
    if (packet)
        *packet = (struct packet){.users = 1, .bytes = bytes};
    return packet;
}

struct packet *packet_create(uint32_t kind, size_t body_bytes)
{
    const struct frame frame = {kind, (uint32_t)body_bytes};
    struct packet *packet = allocate(sizeof frame + body_bytes);
    if (packet)
        memcpy(packet->content, &frame, sizeof frame);
    return packet;
}

struct packet *packet_of(uint32_t kind, const void *body, size_t body_bytes)
{
    struct packet *packet = packet_create(kind, body_bytes);
    if (packet && body_bytes)
        memcpy(packet_body(packet), body, body_bytes);
    return packet;
}

void packet_release(struct packet *packet)
{
    if (packet && --packet->users == 0)
        free(packet);
}

static void drop_first_output(struct connection *connection)
{
    struct output *output = connection->first_output;
    connection->first_output = output->next;
    connection->output_sent = 0;
    packet_release(output->packet);
    free(output);
}

void connection_discard_output(struct connection *connection)
{
    while (connection->first_output)
        drop_first_output(connection);
}

/* The service thread then sees a hang-up, outside whatever is going on now. */
static void cut_off(struct connection *connection)
{
    shutdown(connection->watch.fd, SHUT_RDWR);
    connection_discard_output(connection);
}

void connection_queue(struct connection *connection, struct packet *packet)
{
    struct output *output = packet ? malloc(sizeof *output) : NULL;
    if (!output) {
        cut_off(connection);
        return;
    }
    *output = (struct output){.packet = packet};
    packet->users++;
    *(connection->first_output ? &connection->last_output->next : &connection->first_output) =
        output;
    connection->last_output = output;
}

void connection_queue_bytes(struct connection *connection, const void *bytes, size_t count)
{
    struct packet *packet = allocate(count);
    if (packet)
        memcpy(packet->content, bytes, count);
    connection_queue(connection, packet);
    packet_release(packet);
}

static ssize_t send_with(int socket, struct iovec part, int fd)
{
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    if (fd >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        *(struct cmsghdr *)control = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA((struct cmsghdr *)control), &fd, sizeof fd);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL);
}

void connection_flush(struct connection *connection, int fd)
{
    for (; connection->first_output; fd = -1) {
        struct packet *packet = connection->first_output->packet;
        const struct iovec rest = {packet->content + connection->output_sent,
                                   packet->bytes - connection->output_sent};
        const ssize_t sent = send_with(connection->watch.fd, rest, fd);
        if (sent < 0 && errno != EAGAIN)
            cut_off(connection);
        connection->output_sent += (size_t)MAX(sent, 0);
        if (sent != (ssize_t)rest.iov_len)
            break;
        drop_first_output(connection);
    }
    const bool awaits_room = connection->first_output != NULL;
    if (awaits_room != connection->awaits_room)
        service_watch_output(&connection->watch, awaits_room);
    connection->awaits_room = awaits_room;
}

enum arrival socket_read(int fd, void *buffer, size_t wanted, size_t *have)
{
    while (*have < wanted) {
        const ssize_t got = recv(fd, (char *)buffer + *have, wanted - *have, 0);
        if (got < 0)
            return errno == EAGAIN || errno == EINTR ? NOT_YET : BROKEN;
        if (got == 0) {
            errno = 0;
            return BROKEN;
        }
        *have += (size_t)got;
    }
    return ARRIVED;
}

static enum arrival read_up_to(struct connection *connection, size_t wanted)
{
    return socket_read(connection->watch.fd, &connection->input, wanted, &connection->input_bytes);
}

static enum arrival read_whole(struct connection *connection, size_t wanted)
{
    const enum arrival arrival = read_up_to(connection, wanted);
    if (arrival == ARRIVED)
        connection->input_bytes = 0;
    return arrival;
}

enum arrival connection_read_proof(struct connection *connection)
{
    return read_whole(connection, sizeof(struct proof));
}

enum arrival connection_read_frame(struct connection *connection)
{
    const enum arrival header = read_up_to(connection, sizeof(struct frame));
    if (header != ARRIVED)
        return header;
    if (connection->input.frame.bytes > MOST_REQUEST_BYTES) {
        errno = EMSGSIZE;
        return BROKEN;
    }
    return read_whole(connection, sizeof(struct frame) + connection->input.frame.bytes);
}
