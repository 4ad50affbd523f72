/* How long the parts of `two_level` and `dragonfly` take. */
#ifndef ANAX_COLL_NETWORK_LADDER_TIME_H
#define ANAX_COLL_NETWORK_LADDER_TIME_H

#include "coll/algorithm.h"

uint64_t leaders_ns(const struct problem *p);
uint64_t climb_ns(const struct problem *p, enum layering layering);
uint64_t relay_ns(const struct problem *p, enum layering layering);

#endif
