/* A built-in algorithm: its body, and its cost in closed form. */
#ifndef ANAX_COLL_ALGORITHM_H
#define ANAX_COLL_ALGORITHM_H

#include "coll/network/atlas.h"
#include "coll/network/model.h"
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
    anax_collective collective;
    uint64_t post_limit, remote_limit, work_bytes; /* as in a team */
    struct census hosts, groups;
    const struct atlas *atlas;
    const struct network *network;
};

/* What the busiest rank does on one host. */
struct cost {
    uint64_t rounds;   /* waits for a peer, one after another */
    uint64_t messages; /* posts and takes */
    uint64_t bytes;    /* copied or reduced */
};

/* Every rank posts a block to every other, all at once. */
struct cost cost_of_all_pairs(const struct problem *p);

/* A block goes between the root and each rank, through its mailbox. */
struct cost cost_of_root_by_mail(const struct problem *p);

/* The same after agreeing on shareable memory. */
struct cost cost_of_root_in_place(const struct problem *p);

/* The same along a binomial tree. */
struct cost cost_of_blocks_on_tree(const struct problem *p);

/* The whole vector goes up or down a binomial tree. */
struct cost cost_of_vector_on_tree(const struct problem *p);

/* The same along a chain. */
struct cost cost_of_chain(const struct problem *p);

enum algorithm_flags {
    KEEPS_ORDER = ANAX_KEEPS_ORDER,
    ROUNDS_ONCE = 2, /* f16 and bf16 stay in f32 until the end */
    STAYS_NEAR = 4,  /* most of its traffic is between neighbouring ranks */
};

struct algorithm {
    const char *name;
    /* The team is the whole communicator, of two ranks or more. */
    anax_status (*run)(const struct team *team, const anax_arguments *arguments);
    /* Where one of these is NULL, the algorithm is not chosen: another does the same better. */
    struct cost (*cost)(const struct problem *problem);
    uint64_t (*ns_across_hosts)(const struct problem *problem);
    unsigned flags;
};

#endif
