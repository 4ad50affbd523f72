/* Alltoall's algorithms. */
#ifndef ANAX_COLL_ALLTOALL_ALLTOALL_H
#define ANAX_COLL_ALLTOALL_ALLTOALL_H

#include "coll/algorithm.h"

extern const struct algorithm alltoall_eager, alltoall_direct, alltoall_pairwise, alltoall_bruck;

#endif
