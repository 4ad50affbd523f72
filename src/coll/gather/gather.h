/* Gather's algorithms. */
#ifndef ANAX_COLL_GATHER_GATHER_H
#define ANAX_COLL_GATHER_GATHER_H

#include "coll/algorithm.h"

extern const struct algorithm gather_eager, gather_direct, gather_binomial;

#endif
