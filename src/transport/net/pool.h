/* Operations of the endpoint, each with a buffer that the provider may use. */
#ifndef ANAX_TRANSPORT_NET_POOL_H
#define ANAX_TRANSPORT_NET_POOL_H

#include "base/atomics.h"
#include "base/list.h"
#include "transport/ofi/endpoint.h"

enum operation_kind {
    OPERATION_RECEIVE,
    OPERATION_SEND,
    OPERATION_WRITE,
    OPERATION_READ,
    OPERATION_FETCH, /* a read that travels in packets, so the endpoint never sees it */
};

struct operation {
    struct context context;
    struct transfer transfer;
    struct link link;
    struct pool *pool;
    struct peer_link *peer_link;
    enum operation_kind kind;
    uint64_t number;    /* in the link's sequence, or 0 */
    void *destination;  /* of a read or a fetch; NULL once that is abandoned */
    bool follows_reads; /* it starts only when the earlier ones have ended */
    bool is_awaited;    /* somebody ends it; otherwise it frees itself */
    bool is_lost;       /* the peer had left, or its window had */
    counter is_done;
};

struct pool {
    size_t buffer_bytes;
    int per_slab;
    struct endpoint *registrar; /* NULL if buffers need no registration */
    struct link spare;
    struct slab *slabs;
};

void pool_init(struct pool *pool, size_t buffer_bytes, int per_slab, struct endpoint *registrar);

/* After the endpoint has stopped. */
void pool_destroy(struct pool *pool);

anax_status pool_take(struct pool *pool, enum operation_kind kind, struct peer_link *link,
                      struct operation **operation);

/* It is in no list. */
void pool_return(struct operation *operation);

#endif
