/* Reduce-scatter's algorithms, and the parts of them that allreduce builds on. */
#ifndef ANAX_COLL_REDUCE_SCATTER_REDUCE_SCATTER_H
#define ANAX_COLL_REDUCE_SCATTER_REDUCE_SCATTER_H

#include "coll/algorithm.h"

extern const struct algorithm reduce_scatter_eager, reduce_scatter_direct, reduce_scatter_ring,
    reduce_scatter_pairwise, reduce_scatter_recursive_halving;

/* `result` gets the reduction of this member's block, and may be that block of `send`. */
anax_status reduce_round_ring(const struct team *team, const struct reduction *reduction,
                              const void *send, const struct blocks *blocks, void *result);
anax_status reduce_pairwise(const struct team *team, const struct reduction *reduction,
                            const void *send, const struct blocks *blocks, void *result);

#endif
