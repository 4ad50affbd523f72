/* One rank's end of a channel. */
#ifndef ANAX_ENGINE_CHANNEL_H
#define ANAX_ENGINE_CHANNEL_H

#include "engine/ring_writer.h"
#include "engine/task.h"
#include "engine/wait.h"

/* The sender's books of the peer's mailbox. */
struct outbox {
    spinlock lock;
    uint64_t posted;
    uint64_t known_taken;                     /* the peer's counter when it was last read */
    uint64_t ring_end;                        /* counts every byte ever used, like the starts */
    uint32_t ring_starts[ANAX_MAILBOX_DEPTH]; /* their low bits */
    struct ring_writer writer;
};

/* A post that has arrived. */
struct letter {
    uint64_t number, key, total;
    size_t bytes;
    const void *data; /* NULL if it came from memory that is not there */
};

struct kept_letter {
    struct link link;
    struct letter letter;
    uint64_t data[];
};

/* A copy, with its data; NULL without memory. */
struct kept_letter *keep_letter(const struct letter *letter);
void free_letters(struct link *letters);

struct notify_books {
    uint64_t recorded[ANAX_CHANNEL_NOTIFIES];
    uint64_t consumed[ANAX_CHANNEL_NOTIFIES];
};

struct inbox {
    spinlock lock;
    counter taken;
    counter arrived;       /* between virtual ranks */
    struct link set_aside; /* payloads that were passed over for another tag */
    size_t set_aside_bytes;
    counter changes; /* to that list */
    int doublings;   /* of how much it may hold */
};

struct anax_channel {
    anax_comm *comm;
    const anax_comm
        *quick; /* the same, unless the peer is on another host: no short cut goes there */
    unsigned generation;
    int peer, lane;
    struct port *in, *out;
    struct bell *peer_bell;
    size_t ring_bytes;
    bool lines_migrate;     /* see dirty_lines() */
    struct peer_link *link; /* NULL within a host */
    anax_channel *twin;     /* the peer's end, between virtual ranks; otherwise NULL */
    struct notify_books *notifies;
    struct inbox inbox;
    struct outbox outbox;
};

/* Leaves it unconnected. */
void channel_init(anax_channel *channel, anax_comm *comm, int peer, int lane);

void channels_close(anax_comm *comm);

static inline anax_status check_channel(const anax_channel *channel, const anax_stream *stream)
{
    REQUIRE(channel);
    TRY(check_generation(channel->generation, "channel"));
    if (channel->lane == ANAX_LANE_COLLECTIVE &&
        UNLIKELY(call_within(stream, channel->comm) == NOT_A_CALL))
        return FAIL(ANAX_ERR_STATE,
                    "the collective lane works only on the stream of a collective operator");
    return ANAX_OK;
}

static ALWAYS_INLINE bool is_quick_on(const anax_channel *channel, const anax_stream *stream)
{
    return channel && is_quick(stream) && stream->quick == channel->quick &&
           (channel->lane != ANAX_LANE_COLLECTIVE || stream->call != NOT_A_CALL);
}

static inline anax_status check_notify_index(int index)
{
    if (UNLIKELY((unsigned)index >= ANAX_CHANNEL_NOTIFIES))
        return REFUSE("the notify is %d, but a channel's notifies are 0 to %d", index,
                      ANAX_CHANNEL_NOTIFIES - 1);
    return ANAX_OK;
}

/* Waits for a counter that the peer moves. */
NOINLINE anax_status channel_await(anax_channel *channel, uint64_t call, const counter *word,
                                   uint64_t value, double timeout, const char *awaited);

#endif
