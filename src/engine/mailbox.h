/* What post.c and take.c share. */
#ifndef ANAX_ENGINE_MAILBOX_H
#define ANAX_ENGINE_MAILBOX_H

#include "base/prefetch.h"
#include "engine/channel.h"
#include "engine/journal.h"
#include "engine/operands.h"
#include "kernels/kernels.h"

/* Up to here a payload is over before the hardware prefetcher has started. */
#define PREFETCHED_BYTES (2 * KIB)

static inline bool is_inline(size_t bytes)
{
    return bytes <= sizeof((struct cell){0}.payload);
}

/* Spares the smallest messages a call. The two halves may overlap. */
static ALWAYS_INLINE void copy_payload(void *to, const void *from, size_t bytes)
{
    if (bytes >= 8 && bytes <= 16) {
        memcpy(to, from, 8);
        memcpy((char *)to + bytes - 8, (const char *)from + bytes - 8, 8);
    } else if (bytes) {
        kernel_copy(to, from, bytes, false);
    }
}

/* Takes spent lines from the other core by writing to them, which destroys their contents. Where
 * lines migrate, one that both cores hold is slow to overwrite, and prefetching leaves it so. */
static ALWAYS_INLINE void dirty_lines(void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        ((volatile char *)start)[at] = 0;
}

/* Collectives run one at a time, so their lane needs no lock. */
static inline void mailbox_lock(const anax_channel *channel, spinlock *lock)
{
    if (channel->lane != ANAX_LANE_COLLECTIVE)
        spin_lock(lock);
}

static ALWAYS_INLINE uint64_t mailbox_key(const anax_channel *channel, uint64_t tag,
                                          const anax_stream *within)
{
    return channel->lane == ANAX_LANE_COLLECTIVE ? within->key + tag * UINT64_C(0x9e3779b97f4a7c15)
                                                 : tag;
}

static ALWAYS_INLINE anax_envelope envelope_or_zeros(const anax_envelope *envelope)
{
    return envelope ? *envelope : (anax_envelope){0, 0};
}

static ALWAYS_INLINE bool is_plain_payload(const anax_channel *channel, const void *payload,
                                           size_t bytes)
{
    return bytes == 0 ||
           (bytes <= channel->ring_bytes / POSTS_PER_RING && is_plain_range(payload, bytes));
}

static inline anax_status check_payload_bytes(const anax_channel *channel, size_t bytes)
{
    if (UNLIKELY(bytes > channel->ring_bytes / POSTS_PER_RING))
        return REFUSE("the payload has %zu bytes, but anax_channel_post_limit() is %zu", bytes,
                      channel->ring_bytes / POSTS_PER_RING);
    return ANAX_OK;
}

static ALWAYS_INLINE struct task mail_task(anax_channel *channel, const anax_envelope *envelope,
                                           void *payload, size_t bytes, const char *site)
{
    return (struct task){.site = site,
                         .comm = channel->comm,
                         .channel = channel,
                         .envelope = envelope_or_zeros(envelope),
                         .payload = payload,
                         .bytes = bytes};
}

#endif
