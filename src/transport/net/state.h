/* What the files of this folder share. The fabric's lock guards all of it, and is held around every
 * function here. */
#ifndef ANAX_TRANSPORT_NET_STATE_H
#define ANAX_TRANSPORT_NET_STATE_H

#include "transport/net/fabric.h"
#include "transport/net/pool.h"
#include "transport/net/progress.h"
#include "transport/net/wire.h"

/* A count that is beyond all that anybody waits for. */
#define ALL_CONFIRMED (UINT64_MAX / 2)

/* One lane of a link. */
struct lane {
    struct port *in, *out;
    struct registration ring;
    uint64_t arrived; /* the number of the last post */
    uint64_t wanted;  /* the peer waits to hear that this many were taken; or 0 */
    int untold_takes;
    size_t untold_bytes;
};

/* A ring or a window of the peer's, for RMA. */
struct access {
    struct access *next;
    uint64_t name;
    struct remote_memory memory;
    enum { ACCESS_ASKED, ACCESS_GRANTED, ACCESS_REFUSED } state;
};

struct peer_link {
    struct fabric *fabric;
    int rank;
    uint64_t address;
    struct lane lanes[LANES];
    struct link busy; /* among the links that have something to send */
    bool has_left;
    int error;
    uint64_t broken_at;

    /* Going out. */
    struct operation *open; /* the packet that is being filled */
    uint64_t open_window;   /* the name that its last ITEM_WINDOW gave */
    struct link backlog;    /* what the provider has yet to take, in order */
    uint64_t numbered;
    counter confirmed;
    uint64_t last_needed; /* the last number that the peer may depend on */
    uint64_t writes_begun;
    counter writes_ended;
    int writes_in_flight, reads_in_flight;
    struct link fetches; /* that the peer has yet to answer, in order */
    struct access *accesses;
    counter answers; /* to requests for access */
    uint64_t recalls;
    counter returns;
    uint64_t goodbye; /* the number of that packet, or 0 */

    /* Writes up to this number lie between these addresses. Until they are confirmed, RMA that
     * overlaps them could overtake them. */
    uint64_t last_write;
    const char *written_from, *written_to;

    /* Coming in. */
    uint64_t received, told;
    bool owes_answer;
    struct early_packet *early[SEQUENCE_WINDOW];
};

struct exposed_window {
    struct exposed_window *next;
    const struct region *region;
    uint64_t name;
    struct registration registration; /* made when a peer first asks */
    bool *has_key;                    /* by rank; made at the same time */
    bool is_withdrawn;
};

struct fabric {
    spinlock lock;
    bool is_frozen;
    struct transport *transport;
    struct endpoint *endpoint;
    struct endpoint_traits traits;
    uint64_t key, origin;
    struct pool packets, bulk, bare;
    struct link idle_receives; /* that the provider has yet to take */
    struct link busy_links;
    struct exposed_window *windows;
    struct endpoint_name *names;
    struct peer_link *_Atomic *links;
    struct progress progress;
};

/* The room for items in a packet. What is left takes the ITEM_ROOMs that ride along. */
static inline size_t packet_room(const struct fabric *fabric)
{
    return (fabric->traits.packet_bytes & ~(size_t)7) - sizeof(struct packet_header) -
           LANES * item_span(0);
}

/* Whether a write or a read goes in packets rather than by RMA. */
static inline bool is_worth_packing(const struct fabric *fabric, uint64_t bytes)
{
    return bytes <= packet_room(fabric) / 2;
}

/* fabric.c */
anax_status link_find(struct fabric *fabric, int peer, struct peer_link **link);
anax_status lane_find(struct peer_link *link, int index, struct lane **lane);

/* Fails the communicator for the reason in the last error, where no caller can. */
COLD void fabric_fail(struct fabric *fabric, anax_status status);

/* access.c */
struct exposed_window *window_named(const struct fabric *fabric, uint64_t name);
struct exposed_window *window_of_region(const struct fabric *fabric, const struct region *region);

static inline char *own_part(const struct fabric *fabric, const struct exposed_window *window)
{
    return region_part(window->region, fabric->transport->rank);
}

/* Gives NULL if the peer no longer has the memory, or with a hurdle. */
anax_status access_find(struct peer_link *link, uint64_t name, struct hurdle *hurdle,
                        const struct remote_memory **memory);

/* These deal with ITEM_ASK_ACCESS, ITEM_ACCESS and ITEM_RECALL. */
anax_status access_grant(struct peer_link *link, uint64_t name);
void access_note(struct peer_link *link, const struct item *item);
anax_status access_return(struct peer_link *link, uint64_t name);

/* outgoing.c */

/* Opens a packet that has room for so many bytes of items, sealing a fuller one. */
anax_status packet_reserve(struct peer_link *link, size_t bytes);

/* Adds an item to the open packet, which has room, and returns the place for what follows it. */
void *packet_add(struct peer_link *link, struct item item);

/* Adds an item with what follows it, and sends the packet. */
anax_status packet_send_item(struct peer_link *link, struct item item, const void *body);

/* Puts the open packet, if there is one, at the end of the backlog. */
void packet_seal(struct peer_link *link, uint32_t flags);

void backlog_append(struct peer_link *link, struct operation *operation, bool is_numbered);

/* Gives the provider as much as it takes. */
void backlog_issue(struct peer_link *link);

void link_mark_busy(struct peer_link *link);
void link_tell_of_room(struct peer_link *link, int lane);
void link_break(struct peer_link *link, int error);
void operation_completed(struct operation *operation, int error);

/* incoming.c */
void packet_arrived(struct fabric *fabric, const void *packet, size_t bytes);
void write_arrived(struct fabric *fabric, uint32_t data);
void link_drop_early_packets(struct peer_link *link);

#endif
