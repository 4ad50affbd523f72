#include "p2p.h"

enum { LANE = 0 };
enum { SLOT_IS_FULL, SLOT_IS_FREE }; /* notifies */

/* Beyond the tags of anax_send, so that its messages and ours never wait for each other. */
#define TAG (UINT64_C(1) << 32)

struct message {
    anax_window *window;
    char *buffer;
    size_t bytes;
    int peer;
};

/* Each rank has a slot for every receiver, so it can send to several at once. */
anax_status p2p_window_create(anax_comm *comm, anax_window **window)
{
    return anax_window_create(comm, (size_t)anax_comm_size(comm) * P2P_CHUNK_BYTES, window);
}

static anax_status find_slot(anax_window *window, int sender, int receiver, char **slot)
{
    void *part;
    const anax_status status = anax_window_address(window, sender, &part);
    if (status == ANAX_OK)
        *slot = (char *)part + (size_t)receiver * P2P_CHUNK_BYTES;
    return status;
}

static size_t chunk_at(const struct message *message, size_t offset)
{
    const size_t left = message->bytes - offset;
    return left < P2P_CHUNK_BYTES ? left : P2P_CHUNK_BYTES;
}

static anax_status run_send(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    const struct message *message = arguments;
    anax_channel *channel;
    char *slot;
    anax_status status = anax_channel_get(comm, message->peer, LANE, &channel);
    if (status == ANAX_OK)
        status = find_slot(message->window, anax_comm_rank(comm), message->peer, &slot);
    if (status == ANAX_OK)
        status = anax_post(channel, &(anax_envelope){.total = message->bytes}, NULL, 0, stream);
    for (size_t at = 0; status == ANAX_OK && at < message->bytes; at += P2P_CHUNK_BYTES) {
        anax_copy(slot, message->buffer + at, chunk_at(message, at), stream);
        anax_channel_record(channel, SLOT_IS_FULL, stream);
        status = anax_channel_wait(channel, SLOT_IS_FREE, ANAX_DEFAULT_TIMEOUT, stream);
    }
    return status;
}

static anax_status run_recv(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    const struct message *message = arguments;
    anax_channel *channel;
    char *slot;
    anax_status status = anax_channel_get(comm, message->peer, LANE, &channel);
    if (status == ANAX_OK)
        status = find_slot(message->window, message->peer, anax_comm_rank(comm), &slot);
    if (status == ANAX_OK)
        status = anax_take(channel, &(anax_envelope){.total = message->bytes}, NULL, 0, stream);
    for (size_t at = 0; status == ANAX_OK && at < message->bytes; at += P2P_CHUNK_BYTES) {
        anax_channel_wait(channel, SLOT_IS_FULL, ANAX_DEFAULT_TIMEOUT, stream);
        anax_read(channel, message->buffer + at, slot, chunk_at(message, at), stream);
        status = anax_channel_record(channel, SLOT_IS_FREE, stream);
    }
    return status;
}

anax_status p2p_send(anax_comm *comm, anax_window *window, const void *buffer, size_t bytes,
                     int peer, anax_stream *stream)
{
    const struct message message = {window, (char *)buffer, bytes, peer};
    const anax_operator op = {.size = sizeof op,
                              .run = run_send,
                              .arguments = &message,
                              .argument_bytes = sizeof message,
                              .signature.name = "p2p_send",
                              .order = ANAX_ORDER_OUTGOING,
                              .peer = peer,
                              .tag = TAG};
    return anax_launch(comm, &op, stream);
}

anax_status p2p_recv(anax_comm *comm, anax_window *window, void *buffer, size_t bytes, int peer,
                     anax_stream *stream)
{
    const struct message message = {window, buffer, bytes, peer};
    const anax_operator op = {.size = sizeof op,
                              .run = run_recv,
                              .arguments = &message,
                              .argument_bytes = sizeof message,
                              .signature.name = "p2p_recv",
                              .order = ANAX_ORDER_INCOMING,
                              .peer = peer,
                              .tag = TAG};
    return anax_launch(comm, &op, stream);
}
