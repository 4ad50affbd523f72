/* The transport within a host. Its first rank makes two segments, which all its ranks map: the
 * board with every port, and the scratch window. Both are sparse, so a channel costs nothing until
 * it is used, and both last until the last rank lets go, so ranks may leave in any order. */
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

/* Start-up has these steps, and all ranks finish one before any begins the next. After the first
 * has succeeded, the transport is closed through its ops. */
anax_status shm_prepare(int rank, int size, const struct secret *secret, struct shm_card *card,
                        struct transport **transport);

/* Takes the ranks of this rank's host for its neighbours, and has the first of them make their
 * memory. This step and the next may be repeated with other hosts. */
anax_status shm_found(struct transport *transport, const int *host_of_rank, struct shm_card *card);

/* Maps the first neighbour's memory, and reads a token there. ANAX_ERR_PEER means that the two do
 * not share memory. */
anax_status shm_connect(struct transport *transport, const struct shm_card *cards,
                        const struct patience *patience);

/* From now on a neighbour's death fails the board. */
anax_status shm_watch(struct transport *transport);

void shm_seal(struct transport *transport);

#endif
