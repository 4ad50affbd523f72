/* What the engine needs from whatever joins one rank to the others. */
#ifndef ANAX_TRANSPORT_TRANSPORT_H
#define ANAX_TRANSPORT_TRANSPORT_H

#include "boot/visit.h"
#include "transport/board.h"
#include "transport/port.h"
#include "transport/region.h"

#include <anax/window.h>

#define SCRATCH_WINDOW_BYTES (2 * MIB)

struct fabric;
struct transport;
struct watcher;

struct transport_ops {
    /* The two ends of a channel. `lane` counts from 0. */
    anax_status (*connect)(struct transport *transport, int peer, int lane, struct port **in,
                           struct port **out);

    /* The first neighbour creates a window; the others open it by its id; then it is sealed. */
    anax_status (*window_create)(struct transport *transport, size_t bytes, struct region **window);
    anax_status (*window_open)(struct transport *transport, uint64_t id, size_t bytes,
                               const struct patience *patience, struct region **window);
    void (*window_seal)(struct region *window);
    void (*window_close)(struct region *window);

    /* The memory that a peer on this host lends under `id`. It stays until `close`. */
    anax_status (*borrow)(struct transport *transport, int peer, uint64_t id,
                          const struct patience *patience, const struct region **region);

    void (*close)(struct transport *transport);
};

struct transport {
    const struct transport_ops *ops;
    int rank, size;
    uint64_t job; /* the same on all ranks of a communicator, and on no others */
    size_t ring_bytes;
    size_t remote_ring_bytes; /* of a channel between hosts; 0 makes that the same */
    const int *neighbours;    /* the ranks that share memory with this one, in order; NULL is all */
    int neighbour_count;
    struct fabric *fabric;   /* NULL unless real ranks span hosts */
    struct watcher *watcher; /* NULL for a virtual rank, and for one that is alone */
    struct board *board;
    struct region *scratch;
};

static inline int neighbour_count(const struct transport *transport)
{
    return transport->neighbours ? transport->neighbour_count : transport->size;
}

static inline int neighbour_at(const struct transport *transport, int index)
{
    return transport->neighbours ? transport->neighbours[index] : index;
}

/* Where `rank` is among the neighbours, or -1 if it is on another host. */
static inline int neighbour_index(const struct transport *transport, int rank)
{
    if (!transport->neighbours)
        return rank;
    for (int index = 0; index < transport->neighbour_count; index++)
        if (transport->neighbours[index] == rank)
            return index;
    return -1;
}

#endif
