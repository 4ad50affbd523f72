/* Barrier's algorithms. */
#ifndef ANAX_COLL_BARRIER_BARRIER_H
#define ANAX_COLL_BARRIER_BARRIER_H

#include "coll/algorithm.h"

extern const struct algorithm barrier_eager, barrier_bruck, barrier_binomial, barrier_hierarchical;

#endif
