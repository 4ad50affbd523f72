/* Allreduce's algorithms. */
#ifndef ANAX_COLL_ALLREDUCE_ALLREDUCE_H
#define ANAX_COLL_ALLREDUCE_ALLREDUCE_H

#include "coll/algorithm.h"

extern const struct algorithm allreduce_eager, allreduce_direct, allreduce_hierarchical,
    allreduce_ring, allreduce_pairwise, allreduce_recursive_doubling, allreduce_halving_doubling,
    allreduce_binomial;

#endif
