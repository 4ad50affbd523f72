/* How long the patterns that flat algorithms are made of take across hosts. */
#ifndef ANAX_COLL_NETWORK_PATTERNS_H
#define ANAX_COLL_NETWORK_PATTERNS_H

#include "coll/algorithm.h"

/* What a rank does with the bytes that it takes. */
enum taking { COPYING, REDUCING };

uint64_t copy_ns(const struct problem *p, uint64_t bytes);

/* Every rank sends to a partner about `distance` ranks away, and takes as much from another. */
uint64_t exchange_ns(const struct problem *p, uint64_t distance, uint64_t bytes,
                     enum taking taking);

/* Every rank posts `bytes` to every other, all at once. Reductions take them in rank order. */
uint64_t all_pairs_ns(const struct problem *p, uint64_t bytes, enum taking taking);

/* Every rank passes `bytes` on, until they have been all the way round. */
uint64_t ring_ns(const struct problem *p, uint64_t bytes, enum taking taking);

/* The steps of cube_halve or cube_double, for a block a rank or for equal parts of the vector. */
uint64_t cube_of_blocks_ns(const struct problem *p, uint64_t block, enum taking taking);
uint64_t cube_of_vector_ns(const struct problem *p, enum taking taking);

/* What the ranks beyond a power of two add, by handing bytes over and getting some back. */
uint64_t cube_extras_ns(const struct problem *p, uint64_t given, enum taking taking,
                        uint64_t returned);

/* The root posts `bytes` to every rank, or takes them from every rank. */
uint64_t from_root_ns(const struct problem *p, uint64_t bytes);
uint64_t to_root_ns(const struct problem *p, uint64_t bytes, enum taking taking);

/* Whole algorithms. Reductions go up a tree or a chain, and the rest down. */
uint64_t cube_allreduce_ns(const struct problem *p);
uint64_t dissemination_ns(const struct problem *p);
uint64_t tree_up_ns(const struct problem *p);
uint64_t tree_down_ns(const struct problem *p);
uint64_t blocks_on_tree_ns(const struct problem *p);
uint64_t chain_ns(const struct problem *p);

#endif
