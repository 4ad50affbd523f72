/* How a call is cut into the pieces that follow each other over a ladder. */
#ifndef ANAX_COLL_NETWORK_PIECES_H
#define ANAX_COLL_NETWORK_PIECES_H

#include "coll/network/ladder.h"

/* A piece is the same stripe of several blocks. A collective without blocks has one block. */
struct pieces {
    size_t block_count; /* elements in a block */
    int blocks;
    size_t width; /* of a stripe, in elements; the last may be narrower */
    int cells;    /* blocks in a piece; the last may have fewer */
    size_t stripes, count;
    /* Long blocks are dealt out in the order of the top rung, so that each rank's block lies within
     * its shares. Short ones stay in rank order, so that one post can carry many. */
    bool is_reordered;
};

struct workload {
    size_t block_count;
    int blocks;
    unsigned shift;    /* log2 of an element's size */
    size_t most_bytes; /* of a piece, for want of room; 0 for no such limit */
};

/* The count is not zero. `post_bytes` is the largest post on the top rung. */
struct pieces pieces_plan(const struct ladder *ladder, const struct workload *workload,
                          size_t post_bytes);

#endif
