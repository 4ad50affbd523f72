/* Bringing the mirrors of other hosts' ranks up to date (transport/watch/watch.h), for a rank that
 * is about to explain a failure. Both wait for under a second, and end when the board fails. */
#ifndef ANAX_ENGINE_HEARSAY_H
#define ANAX_ENGINE_HEARSAY_H

#include "engine/comm.h"
#include "transport/watch/watch.h"

static inline bool is_afar(const anax_comm *comm, int rank)
{
    return comm->transport->watcher && neighbour_index(comm->transport, rank) < 0;
}

static inline const struct rank_page *page_of(const anax_comm *comm, int rank)
{
    return is_afar(comm, rank) ? watch_page(comm->transport, rank) : &comm->board->pages[rank];
}

void hear_from_rank(anax_comm *comm, int rank);

/* Asks one rank of every host, and `peer`, which may be -1. */
void hear_from_all_hosts(anax_comm *comm, int peer);

#endif
