/* Allreduce, reduce, broadcast, allgather and reduce-scatter as a pipeline over a ladder. */
#ifndef ANAX_COLL_NETWORK_CLIMB_H
#define ANAX_COLL_NETWORK_CLIMB_H

#include "coll/network/pieces.h"
#include "coll/steps/team.h"

/* The count is not zero. */
anax_status climb(const struct team *team, const struct ladder *ladder,
                  const anax_arguments *arguments);

/* The pieces in which it would do that. */
struct pieces climb_pieces(const struct ladder *ladder, anax_collective collective, size_t count,
                           anax_dtype type, size_t post_bytes);

#endif
