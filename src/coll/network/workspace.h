/* Private memory for partial results, where the scratch window is too small to keep a network
 * busy. */
#ifndef ANAX_COLL_NETWORK_WORKSPACE_H
#define ANAX_COLL_NETWORK_WORKSPACE_H

#include "coll/steps/team.h"

/* What algorithms plan with. */
#define WORKSPACE_BYTES (32 * MIB)

struct workspace {
    void *memory;
    size_t bytes;
    bool is_virtual;
};

/* The memory is this call's alone. The communicator keeps it for the next. */
anax_status workspace_get(const struct team *team, size_t bytes, char **memory);

/* Copies a team, for an algorithm whose stripes are as wide as its workspace allows. Across hosts
 * each stripe costs network trips, so the copy has room for `bytes`, up to WORKSPACE_BYTES. */
anax_status team_with_room(const struct team *team, size_t bytes, struct team *roomy);

/* How many stripes it takes for 2^`log_blocks` blocks to pass through such a workspace. */
static inline uint64_t workspace_stripes(uint64_t block, uint64_t log_blocks)
{
    return MAX(divide_up(block, MAX(WORKSPACE_BYTES >> log_blocks, 1)), 1);
}

void workspace_release(struct workspace *workspace);

#endif
