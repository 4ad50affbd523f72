/* What packets hold: a header, then items, each padded to 8 bytes. All is little-endian. */
#ifndef ANAX_TRANSPORT_NET_WIRE_H
#define ANAX_TRANSPORT_NET_WIRE_H

#include "base/common.h"

/* Packets and writes take their numbers from one sequence per link, and the receiver deals with
 * them in that order. The sender stays within this many of the last that was confirmed. */
enum { SEQUENCE_WINDOW = 128 };

enum packet_flags {
    PACKET_UNNUMBERED = 1, /* it only confirms */
    PACKET_WANTS_ANSWER = 2,
};

struct packet_header {
    uint64_t key; /* made from the job's secret */
    uint32_t source;
    uint32_t flags;
    uint32_t number;    /* the low halves */
    uint32_t confirmed; /* all up to here has been dealt with */
};

/* A write's completion data holds its source and the end of its number. */
enum { WRITE_NUMBER_BITS = 12 };

enum item_kind {
    ITEM_POST,       /* value: offset in the ring, and bytes << 32. A post_label, then the payload
                        unless a write brought it */
    ITEM_RECORD,     /* first: the notify. value: the record's number. Then its key */
    ITEM_ROOM,       /* value: how many posts have been taken */
    ITEM_ASK_ROOM,   /* value: how many the sender waits for */
    ITEM_WINDOW,     /* value: the name of the window for the items that follow in this packet */
    ITEM_WRITE,      /* value: the offset. Then the data */
    ITEM_REDUCE,     /* the same; first: the type, second: the operator */
    ITEM_FETCH,      /* value: the offset. Then the number of bytes, as 64 bits */
    ITEM_FETCHED,    /* answers the oldest fetch: the data, or nothing if the window is gone */
    ITEM_ASK_ACCESS, /* value: the name of a window, or a lane for its ring */
    ITEM_ACCESS,     /* value: the same. Then a remote_memory, or nothing if it is refused */
    ITEM_RECALL,     /* value: the name of a window that RMA may no longer reach */
    ITEM_RETURN,     /* answers that, behind all RMA that was under way */
    ITEM_GOODBYE,
};

struct item {
    uint8_t kind, lane, first, second;
    uint32_t bytes; /* that follow, without padding */
    uint64_t value;
};

struct post_label {
    uint64_t key, total;
};

static inline size_t item_span(size_t bytes)
{
    return sizeof(struct item) + round_up(bytes, 8);
}

#endif
