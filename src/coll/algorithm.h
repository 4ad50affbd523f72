/* A built-in algorithm: its body, and its cost in closed form. */
#ifndef ANAX_COLL_ALGORITHM_H
#define ANAX_COLL_ALGORITHM_H

#include "coll/steps/team.h"

/* Only values that all ranks have agreed on, and only whole numbers, so that all choose alike. */
struct problem {
    uint64_t ranks;
    uint64_t peers; /* ranks - 1 */
    uint64_t steps; /* log2 of the ranks, rounded up */
    uint64_t bytes; /* of the whole vector */
    uint64_t block; /* bytes / ranks */
    uint64_t chunk; /* that a pipeline of the whole vector would use */
    uint64_t tiers; /* levels of the hierarchy */
    uint64_t group; /* ranks in one of its groups */
    bool is_cube;   /* the ranks are a power of two */
};

/* What the busiest rank does. */
struct cost {
    uint64_t rounds;   /* waits for a peer, one after another */
    uint64_t messages; /* posts and takes */
    uint64_t bytes;    /* copied or reduced */
};

enum algorithm_flags {
    KEEPS_ORDER = ANAX_KEEPS_ORDER,
    ROUNDS_ONCE = 2, /* f16 and bf16 stay in f32 until the end */
    STAYS_NEAR = 4,  /* most of its traffic is between neighbouring ranks */
};

struct algorithm {
    const char *name;
    /* The team is the whole communicator, of two ranks or more. */
    anax_status (*run)(const struct team *team, const anax_arguments *arguments);
    struct cost (*cost)(const struct problem *problem);
    unsigned flags;
};

#endif
