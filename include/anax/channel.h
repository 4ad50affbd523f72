/* Channels: the connection to one peer, with notifies and a mailbox at both ends. */
#ifndef ANAX_CHANNEL_H
#define ANAX_CHANNEL_H

#include <anax/types.h>

ANAX_BEGIN_DECLS

/* Two ranks are joined by one channel per lane, and lanes never disturb each other. Lanes 0 to
 * ANAX_USER_LANES - 1 are yours.
 *
 * All collective operators share the collective lane. Whatever one posts or records there, the peer
 * must take or wait for in the same call. Its last two notifies are left to the built-in ones. */
enum {
    ANAX_USER_LANES = 4,
    ANAX_LANE_COLLECTIVE = -1, /* only inside a collective operator; checks signatures */
    ANAX_LANE_MESSAGE = -2     /* carries anax_send and anax_recv */
};

enum {
    ANAX_CHANNEL_NOTIFIES = 64, /* notifies at each end */
    ANAX_MAILBOX_DEPTH = 32,    /* posts that a mailbox holds */
    ANAX_POST_INLINE = 32       /* bytes that travel in the same cache line as their flag */
};

/* Gives the channel to `peer`, which may be this rank, opening it on first use. Local and cheap:
 * the peer need not call at the same time. The channel lives as long as the communicator. */
ANAX_API anax_status anax_channel_get(anax_comm *comm, int peer, int lane, anax_channel **channel);

/* -1 if `channel` is NULL. */
ANAX_API int anax_channel_peer(const anax_channel *channel);

/* The largest payload that every channel takes in one post: the same on all ranks, and at least
 * 8 KiB. 0 if `comm` is NULL. */
ANAX_API size_t anax_post_limit(const anax_comm *comm);

/* The largest that this channel takes: the same at both ends, and more between hosts. Its mailbox
 * has room for three such payloads at any time. 0 if `channel` is NULL. */
ANAX_API size_t anax_channel_post_limit(const anax_channel *channel);

ANAX_END_DECLS

#endif
