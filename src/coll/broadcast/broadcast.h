/* Broadcast's algorithms. */
#ifndef ANAX_COLL_BROADCAST_BROADCAST_H
#define ANAX_COLL_BROADCAST_BROADCAST_H

#include "coll/algorithm.h"

extern const struct algorithm broadcast_eager, broadcast_direct, broadcast_binomial, broadcast_ring,
    broadcast_hierarchical;

#endif
