/* A short message is one post. A longer one starts with the sender's offer. If either buffer is
 * shareable the bytes are copied once, by both ranks if both are; otherwise they follow in chunks.
 * Only the first few leave before the receiver has answered, so an unexpected message costs it
 * little memory. Between hosts there is nothing to offer, and the chunks come at once. */
#include "coll/messages/messages.h"

#include "coll/buffers.h"
#include "coll/state.h"
#include "coll/steps/share.h"

#define SHORT_BYTES (8 * KIB)

struct transfer {
    anax_stream *stream;
    anax_channel *channel;
    int peer;
    char *buffer;
    size_t bytes;
    anax_envelope forward, answer;
    size_t chunk_bytes;
    size_t unasked_bytes; /* that a sender with ordinary memory posts before any answer */
    bool can_share;
    uint32_t cold;
};

static ALWAYS_INLINE anax_status begin(anax_comm *comm, const anax_message *message,
                                       anax_stream *stream, struct transfer *transfer)
{
    transfer->stream = stream;
    transfer->peer = message->peer;
    transfer->buffer = message->buffer;
    transfer->bytes = dtype_bytes(message->type, message->count);
    transfer->forward = (anax_envelope){(uint64_t)message->tag, transfer->bytes};
    return anax_channel_get(comm, message->peer, ANAX_LANE_MESSAGE, &transfer->channel);
}

static void plan_long(const anax_comm *comm, struct transfer *transfer)
{
    const struct team *all = &state_of(comm)->team;
    transfer->answer = (anax_envelope){transfer->forward.tag | TAG_ANSWER, 0};
    transfer->chunk_bytes = team_chunk_for(all, transfer->peer, transfer->bytes);
    transfer->unasked_bytes = MIN(transfer->bytes, 2 * team_limit(all, transfer->peer));
    transfer->can_share = !team_is_far(all, transfer->peer);
    transfer->cold = cold_if_large(transfer->bytes);
}

static anax_ref lend_buffer(const struct transfer *transfer)
{
    return lend(transfer->buffer, transfer->can_share ? transfer->bytes : 0, transfer->stream);
}

/* The sender delivers the bytes before this, and the receiver fetches the rest. */
static size_t split_at(const struct transfer *transfer, anax_ref sender, anax_ref receiver)
{
    if (is_lent(sender))
        return is_lent(receiver) ? transfer->bytes / 2 / LINE_PAIR * LINE_PAIR : 0;
    return transfer->bytes;
}

static anax_status post_chunks(const struct transfer *transfer, size_t from, size_t end)
{
    for (size_t at = from; at < end; at += transfer->chunk_bytes)
        TRY(anax_post(transfer->channel, &transfer->forward, transfer->buffer + at,
                      MIN(transfer->chunk_bytes, end - at), transfer->stream));
    return ANAX_OK;
}

static anax_status take_chunks(const struct transfer *transfer, size_t end)
{
    for (size_t at = 0; at < end; at += transfer->chunk_bytes)
        TRY(take_bytes_at(transfer->channel, &transfer->forward, transfer->buffer + at,
                          MIN(transfer->chunk_bytes, end - at), transfer->cold, transfer->stream,
                          ANAX_HERE));
    return ANAX_OK;
}

static NOINLINE anax_status send_long(const struct transfer *transfer)
{
    anax_channel *channel = transfer->channel;
    anax_stream *stream = transfer->stream;
    const anax_ref own = lend_buffer(transfer);
    anax_ref theirs;
    if (transfer->can_share)
        anax_post(channel, &transfer->forward, &own, sizeof own, stream);
    const size_t unasked = is_lent(own) ? 0 : transfer->unasked_bytes;
    TRY(post_chunks(transfer, 0, unasked));
    if (unasked == transfer->bytes)
        return ANAX_OK;
    TRY(anax_take(channel, &transfer->answer, &theirs, sizeof theirs, stream));
    if (!is_lent(own) && !is_lent(theirs))
        return post_chunks(transfer, unasked, transfer->bytes);
    const size_t pushed = split_at(transfer, own, theirs) - unasked;
    if (pushed) {
        copy_bytes_at(borrow(transfer->peer, ref_advance(theirs, unasked), pushed, stream),
                      transfer->buffer + unasked, pushed, transfer->cold, stream, ANAX_HERE);
        anax_post(channel, &transfer->forward, NULL, 0, stream);
    }
    return is_lent(own) ? anax_take(channel, &transfer->answer, NULL, 0, stream) : ANAX_OK;
}

static NOINLINE anax_status receive_long(const struct transfer *transfer)
{
    anax_channel *channel = transfer->channel;
    anax_stream *stream = transfer->stream;
    anax_ref theirs = {0, 0};
    if (transfer->can_share)
        TRY(anax_take(channel, &transfer->forward, &theirs, sizeof theirs, stream));
    const size_t unasked = is_lent(theirs) ? 0 : transfer->unasked_bytes;
    if (unasked == transfer->bytes)
        return take_chunks(transfer, unasked);
    const anax_ref own = lend_buffer(transfer);
    anax_post(channel, &transfer->answer, &own, sizeof own, stream);
    if (!is_lent(own) && !is_lent(theirs))
        return take_chunks(transfer, transfer->bytes);
    TRY(take_chunks(transfer, unasked));
    const size_t split = split_at(transfer, theirs, own), pulled = transfer->bytes - split;
    if (pulled) {
        copy_bytes_at(transfer->buffer + split,
                      borrow(transfer->peer, ref_advance(theirs, split), pulled, stream), pulled,
                      transfer->cold, stream, ANAX_HERE);
        anax_post(channel, &transfer->answer, NULL, 0, stream);
    }
    return split ? anax_take(channel, &transfer->forward, NULL, 0, stream) : ANAX_OK;
}

static FLATTEN anax_status run_send(anax_comm *comm, const void *message, anax_stream *stream)
{
    struct transfer transfer;
    TRY(begin(comm, message, stream, &transfer));
    if (transfer.bytes <= SHORT_BYTES)
        return anax_post(transfer.channel, &transfer.forward, transfer.buffer, transfer.bytes,
                         stream);
    plan_long(comm, &transfer);
    return send_long(&transfer);
}

static FLATTEN anax_status run_recv(anax_comm *comm, const void *message, anax_stream *stream)
{
    struct transfer transfer;
    TRY(begin(comm, message, stream, &transfer));
    if (transfer.bytes <= SHORT_BYTES)
        return anax_take(transfer.channel, &transfer.forward, transfer.buffer, transfer.bytes,
                         stream);
    plan_long(comm, &transfer);
    return receive_long(&transfer);
}

static ALWAYS_INLINE anax_status check(const anax_comm *comm, const anax_message *message)
{
    TRY(check_comm(comm));
    TRY(check_rank(comm, "peer", message->peer));
    if (UNLIKELY(message->tag < 0))
        return REFUSE("the tag is %d, but must be 0 or more", message->tag);
    if (UNLIKELY((unsigned)message->direction > ANAX_RECV))
        return REFUSE("%d is not a direction", (int)message->direction);
    TRY(check_count(message->type, message->count));
    return check_user_buffer("`buffer`", message->buffer, message->type, message->count);
}

static ALWAYS_INLINE anax_status launch(anax_comm *comm, const anax_message *message,
                                        anax_stream *stream)
{
    static const anax_operator operators[] = {
        [ANAX_SEND] = {sizeof(anax_operator), run_send, .argument_bytes = sizeof *message,
                       .signature.name = "send", .order = ANAX_ORDER_OUTGOING},
        [ANAX_RECV] = {sizeof(anax_operator), run_recv, .argument_bytes = sizeof *message,
                       .signature.name = "recv", .order = ANAX_ORDER_INCOMING},
    };
    anax_operator op = operators[message->direction];
    op.arguments = message;
    op.signature.count = message->count;
    op.signature.type = message->type;
    op.peer = message->peer;
    op.tag = (uint64_t)message->tag;
    return anax_launch(comm, &op, stream);
}

anax_status check_message(const anax_comm *comm, const anax_message *message)
{
    return check(comm, message);
}

anax_status launch_message(anax_comm *comm, const anax_message *message, anax_stream *stream)
{
    return launch(comm, message, stream);
}

static ALWAYS_INLINE anax_status call(anax_comm *comm, anax_message message, anax_stream *stream)
{
    const anax_status status = check(comm, &message);
    if (UNLIKELY(status != ANAX_OK))
        return refuse_call(message.direction == ANAX_SEND ? "send" : "recv", status, stream);
    return launch(comm, &message, stream);
}

FLATTEN NOINLINE anax_status anax_send_tagged(anax_comm *comm, const void *buffer, size_t count,
                                              anax_dtype type, int peer, int tag,
                                              anax_stream *stream)
{
    return call(comm, (anax_message){ANAX_SEND, type, (void *)buffer, count, peer, tag}, stream);
}

FLATTEN NOINLINE anax_status anax_recv_tagged(anax_comm *comm, void *buffer, size_t count,
                                              anax_dtype type, int peer, int tag,
                                              anax_stream *stream)
{
    return call(comm, (anax_message){ANAX_RECV, type, buffer, count, peer, tag}, stream);
}

anax_status anax_send(anax_comm *comm, const void *buffer, size_t count, anax_dtype type, int peer,
                      anax_stream *stream)
{
    return anax_send_tagged(comm, buffer, count, type, peer, 0, stream);
}

anax_status anax_recv(anax_comm *comm, void *buffer, size_t count, anax_dtype type, int peer,
                      anax_stream *stream)
{
    return anax_recv_tagged(comm, buffer, count, type, peer, 0, stream);
}
