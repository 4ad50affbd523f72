/* What post.c and take.c share. */
#ifndef ANAX_ENGINE_MAILBOX_H
#define ANAX_ENGINE_MAILBOX_H

#include "engine/channel.h"

static inline bool is_inline(size_t bytes)
{
    return bytes <= sizeof((struct cell){0}.payload);
}

/* Collectives run one at a time, so their lane needs no lock. */
static inline void mailbox_lock(const anax_channel *channel, spinlock *lock)
{
    if (channel->lane != ANAX_LANE_COLLECTIVE)
        spin_lock(lock);
}

static inline uint64_t mailbox_key(const anax_channel *channel, const struct task *task,
                                   const anax_stream *within)
{
    return channel->lane == ANAX_LANE_COLLECTIVE
               ? within->key + task->envelope.tag * UINT64_C(0x9e3779b97f4a7c15)
               : task->envelope.tag;
}

static inline anax_status check_payload_bytes(const anax_channel *channel, size_t bytes)
{
    if (UNLIKELY(bytes > channel->comm->post_limit))
        return REFUSE("the payload has %zu bytes, but anax_post_limit() is %zu", bytes,
                      channel->comm->post_limit);
    return ANAX_OK;
}

static ALWAYS_INLINE struct task mail_task(anax_channel *channel, const anax_envelope *envelope,
                                           void *payload, size_t bytes, const char *site)
{
    return (struct task){.site = site,
                         .comm = channel->comm,
                         .channel = channel,
                         .envelope = envelope ? *envelope : (anax_envelope){0, 0},
                         .payload = payload,
                         .bytes = bytes};
}

#endif
