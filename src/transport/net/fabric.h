/* The transport between hosts: one rank's links to its remote peers, over one endpoint.
 *
 * A link delivers in order. Small things are packed into packets, which the peer unpacks into its
 * ports and windows; large payloads go by RMA. What arrives moves counters and rings the rank's
 * bell, as a neighbour's stores would. Nothing here waits, and all of it is safe from any thread.
 */
#ifndef ANAX_TRANSPORT_NET_FABRIC_H
#define ANAX_TRANSPORT_NET_FABRIC_H

#include "transport/ofi/endpoint.h"
#include "transport/transport.h"

struct peer_link;
struct operation;

/* The most that one transfer carries. */
#define FABRIC_TRANSFER_BYTES (REMOTE_RING_BYTES / POSTS_PER_RING)

/* A counter that must reach a value before the caller goes on. `word` is NULL if there is none. */
struct hurdle {
    const counter *word;
    uint64_t value;
};

/* ---- Starting and ending ---- */

struct fabric_card {
    struct endpoint_name name;
    char provider[32];
    uint64_t habits; /* a digest of what both ends of a link must do alike */
};

/* Sets transport->fabric, which is to be closed whatever this returns. Ports' counters start at
 * `origin`. */
anax_status fabric_open(struct transport *transport, const struct endpoint_wishes *wishes,
                        const struct secret *secret, uint64_t origin, struct fabric_card *card);

/* Takes the cards of all ranks. */
anax_status fabric_connect(struct fabric *fabric, const struct fabric_card *cards);

/* Tells the peers that it has met that this rank will send and read nothing more. */
void fabric_say_goodbye(struct fabric *fabric);

/* After that: the next peer, from `first` on, that has yet to confirm it, or -1. `is_needed` says
 * whether more than the goodbye is outstanding. Peers that are known to have gone are passed over.
 */
int fabric_find_unconfirmed(struct fabric *fabric, int first, bool *is_needed);

/* Never calls the provider again, but to close it. */
void fabric_freeze(struct fabric *fabric);

/* NULL is allowed. */
void fabric_close(struct fabric *fabric);

/* ---- Progress ---- */

/* Returns whether anything happened. While nobody calls it, a thread of the fabric does. */
bool fabric_poll(struct fabric *fabric);

/* The caller is going to sleep, so that thread should not wait its turn. */
void fabric_hand_over(struct fabric *fabric);

/* ---- Windows ---- */

/* Lets peers reach this rank's part. `number` is the same on all ranks, and for no other window. */
anax_status fabric_expose(struct fabric *fabric, const struct region *window, uint64_t number);
bool fabric_exposes(struct fabric *fabric, const struct region *window);

/* A provider goes on with a transfer that it has begun, even if the memory is no longer registered.
 * So a window ends in three steps: withdraw it; clear the hurdle of each peer that has its key, or
 * else freeze the fabric; and conceal it. */
anax_status fabric_withdraw(struct fabric *fabric, const struct region *window);

/* The next such peer from `first` on, or -1. */
int fabric_find_key_holder(struct fabric *fabric, const struct region *window, int first,
                           struct hurdle *hurdle);
void fabric_conceal(struct fabric *fabric, const struct region *window);

/* ---- Links ---- */

anax_status fabric_link(struct fabric *fabric, int peer, struct peer_link **link);

/* Why the link to `peer` has been broken since `before` or longer; otherwise NULL. */
const char *fabric_breakage(struct fabric *fabric, int peer, uint64_t before);

/* Of `out`, only `taken` is kept up. */
anax_status link_ports(struct peer_link *link, int lane_index, struct port **in, struct port **out);

/* The functions that take a hurdle may set it. They have then done nothing, and the caller tries
 * again once it is cleared. */

/* Transfers that use the caller's memory, or bring data, give an operation. Wait for its counter to
 * reach 1 and then end it; or abandon it, after which the link is of no use. */
const counter *operation_counter(const struct operation *operation);
size_t operation_footprint(const struct operation *operation); /* the bytes that it ties up */
anax_status operation_end(struct operation *operation);
void operation_abandon(struct operation *operation);

struct remote_post {
    int lane;
    uint64_t key, total;
    const void *payload;
    size_t bytes, offset; /* in the ring */
};

anax_status link_post(struct peer_link *link, const struct remote_post *post, struct hurdle *hurdle,
                      struct operation **operation);

/* This rank has taken a post of `bytes`. The peer hears of that when it pays, or when it asks. */
void link_note_take(struct peer_link *link, int lane_index, size_t bytes);
anax_status link_ask_for_room(struct peer_link *link, int lane, uint64_t taken);

anax_status link_record(struct peer_link *link, int lane, int index, uint64_t number, uint64_t key,
                        struct hurdle *hurdle);

/* A range of the peer's part of a window. Each call deals with as much of it as it can, and cuts
 * that off. */
struct remote_range {
    const struct region *window;
    size_t offset, bytes;
    const char *source; /* of a write */
    char *destination;  /* of a read; it holds the data once the operation is ended */
    bool reduces;       /* the write does, with the following */
    anax_dtype type;
    anax_op op;
};

anax_status link_write(struct peer_link *link, struct remote_range *range, struct hurdle *hurdle,
                       struct operation **operation);
anax_status link_read(struct peer_link *link, struct remote_range *range, struct hurdle *hurdle,
                      struct operation **operation);

/* Sends the writes that are packed so far. */
void link_push(struct peer_link *link);

/* Gives a hurdle that is cleared when all writes so far have landed. */
anax_status link_flush(struct peer_link *link, struct hurdle *hurdle);

#endif
