/* The algorithms that follow the network. Each serves several collectives. */
#ifndef ANAX_COLL_NETWORK_ALGORITHMS_H
#define ANAX_COLL_NETWORK_ALGORITHMS_H

#include "coll/algorithm.h"

extern const struct algorithm two_level, dragonfly;

#endif
