/* A port is the receiving end of a channel: the memory that one peer writes and one rank reads.
 * It starts as zeros. */
#ifndef ANAX_TRANSPORT_PORT_H
#define ANAX_TRANSPORT_PORT_H

#include "base/atomics.h"

#include <anax/channel.h>

enum { LANES = ANAX_USER_LANES + 2, FIRST_LANE = ANAX_LANE_MESSAGE };

/* A ring takes this many of the largest payloads, less the one that wrapping around can waste. */
enum { POSTS_PER_RING = 4 };

/* Between hosts each post costs microseconds, so they are larger. */
#define REMOTE_RING_BYTES MIB

/* One post. A small payload comes with its flag in one cache line; others lie in the ring. */
struct cell {
    _Alignas(LINE_PAIR) counter number; /* stored last; publishes the rest and the payload */
    uint64_t key;                       /* the tag, mixed with the call on the collective lane */
    uint64_t total;
    uint32_t bytes;
    uint32_t offset; /* in the ring */
    unsigned char payload[LINE_PAIR - 32];
};

_Static_assert(offsetof(struct cell, payload) + ANAX_POST_INLINE <= 64, "one cache line");

enum { NOTIFY_KEYS = 4 };

struct port_notify {
    _Alignas(LINE_PAIR) counter count;
    counter keys[NOTIFY_KEYS]; /* on the collective lane, of the calls that made the last records */
};

struct port {
    _Alignas(LINE_PAIR) counter taken; /* the receiver's; frees cells and payloads up to here */
    struct cell cells[ANAX_MAILBOX_DEPTH];
    struct port_notify notifies[ANAX_CHANNEL_NOTIFIES];
    _Alignas(PAGE_BYTES) unsigned char ring[];
};

/* Rings shrink as the ranks of a host grow, so that each rank's share of memory stays put. */
static inline size_t port_ring_bytes(int ranks_on_host)
{
    return MAX(32 * KIB, MIB >> MAX(2, ceil_log2((uint64_t)ranks_on_host)));
}

#endif
