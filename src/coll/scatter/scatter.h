/* Scatter's algorithms. */
#ifndef ANAX_COLL_SCATTER_SCATTER_H
#define ANAX_COLL_SCATTER_SCATTER_H

#include "coll/algorithm.h"

extern const struct algorithm scatter_eager, scatter_direct, scatter_binomial;

#endif
