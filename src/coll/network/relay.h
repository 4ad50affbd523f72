/* Alltoall over a ladder. */
#ifndef ANAX_COLL_NETWORK_RELAY_H
#define ANAX_COLL_NETWORK_RELAY_H

#include "coll/network/ladder.h"
#include "coll/steps/team.h"

/* The count is not zero. */
anax_status relay(const struct team *team, const struct ladder *ladder,
                  const anax_arguments *arguments);

#endif
