/* A socket of the service thread, with the output that it owes and the message that is coming in.
 * Everything here runs with LOCK_SERVICE held. */
#ifndef ANAX_BOOT_CONNECTION_H
#define ANAX_BOOT_CONNECTION_H

#include "boot/handshake.h"
#include "boot/service.h"

/* Bytes on their way to any number of connections. */
struct packet {
    size_t users;
    size_t bytes;
    char content[];
};

/* A frame whose body is left to fill in, or NULL. */
struct packet *packet_create(uint32_t kind, size_t body_bytes);

/* The same with a copy of `body`. */
struct packet *packet_of(uint32_t kind, const void *body, size_t body_bytes);

/* NULL is allowed. */
void packet_release(struct packet *packet);

static inline char *packet_body(struct packet *packet)
{
    return packet->content + sizeof(struct frame);
}

struct connection {
    struct watch watch;
    struct output *first_output, *last_output;
    size_t output_sent; /* of the first */
    bool awaits_room;
    size_t input_bytes;
    union {
        struct proof proof;
        struct {
            struct frame frame;
            uint64_t body[MOST_REQUEST_BYTES / sizeof(uint64_t)];
        };
    } input;
};

/* Adds to the output. If that fails, or `packet` is NULL, the connection soon reads as broken. */
void connection_queue(struct connection *connection, struct packet *packet);

/* The same for bytes that are not a frame. */
void connection_queue_bytes(struct connection *connection, const void *bytes, size_t count);

/* Sends what the socket takes, with `fd` unless that is -1. Call it again from on_ready. */
void connection_flush(struct connection *connection, int fd);

void connection_discard_output(struct connection *connection);

enum arrival { NOT_YET, ARRIVED, BROKEN };

/* Each reads toward one message, in `input`. A frame that is too long breaks the connection. */
enum arrival connection_read_proof(struct connection *connection);
enum arrival connection_read_frame(struct connection *connection);

/* Reads until `*have` is `wanted`. When BROKEN, errno says why, or is 0 for an orderly end. */
enum arrival socket_read(int fd, void *buffer, size_t wanted, size_t *have);

#endif
