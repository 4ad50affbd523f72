/* Reduce's algorithms. */
#ifndef ANAX_COLL_REDUCE_REDUCE_H
#define ANAX_COLL_REDUCE_REDUCE_H

#include "coll/algorithm.h"

extern const struct algorithm reduce_eager, reduce_direct, reduce_binomial, reduce_ring,
    reduce_hierarchical;

#endif
