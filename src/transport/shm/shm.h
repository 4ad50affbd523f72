/* The transport within a host. Rank 0 makes two segments, which all ranks map: the board with
 * every port, and the scratch window. Both are sparse, so a channel costs nothing until it is
 * used, and both last until the last rank lets go, so ranks may leave in any order. */
#ifndef ANAX_TRANSPORT_SHM_SHM_H
#define ANAX_TRANSPORT_SHM_SHM_H

#include "transport/transport.h"

/* What a rank tells the others at start-up. */
struct shm_card {
    struct token service;
    struct token name; /* of its desk and its lifeline */
    uint64_t control, scratch;
    int64_t pid;
};

/* Start-up has three steps, and all ranks finish one before any begins the next. After the first
 * has succeeded, the transport is closed through its ops. */
anax_status shm_prepare(int rank, int size, const struct secret *secret, struct shm_card *card,
                        struct transport **transport);

/* The cards lie `stride` bytes apart. */
anax_status shm_connect(struct transport *transport, const struct shm_card *cards, size_t stride,
                        const struct patience *patience);

void shm_seal(struct transport *transport);

#endif
