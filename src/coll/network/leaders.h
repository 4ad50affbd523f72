/* Short collectives across hosts: within each host, and among one leader from each. */
#ifndef ANAX_COLL_NETWORK_LEADERS_H
#define ANAX_COLL_NETWORK_LEADERS_H

#include "coll/steps/team.h"

/* About what one packet holds. Sharing out such a vector would only add messages. */
#define LEADERS_MOST_BYTES (16 * KIB)

/* The count is not zero. */
anax_status leaders_allreduce(const struct team *team, const anax_arguments *arguments);
anax_status leaders_reduce(const struct team *team, const anax_arguments *arguments);
anax_status leaders_broadcast(const struct team *team, const anax_arguments *arguments);

anax_status leaders_barrier(const struct team *team);

#endif
