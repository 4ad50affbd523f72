/* Sending to one member while receiving from another, in pipelined chunks of any total size. */
#ifndef ANAX_COLL_STEPS_EXCHANGE_H
#define ANAX_COLL_STEPS_EXCHANGE_H

#include "coll/steps/team.h"

enum { NOBODY = -1 };

struct outgoing {
    int to; /* or NOBODY */
    const void *data;
    size_t bytes;
};

struct incoming {
    int from; /* or NOBODY */
    void *data;
    size_t bytes;
    uint32_t flags; /* of the destination */
    /* With a reduction, data = (own op what arrives) / divisor, all in its `type`. */
    const struct reduction *reduction;
    const void *own;
    uint32_t divisor;
};

/* The two may be the very same range: each chunk leaves before its place is overwritten. */
anax_status exchange(const struct team *team, struct outgoing out, struct incoming in);

static inline anax_status send_to(const struct team *team, int to, const void *data, size_t bytes)
{
    return exchange(team, (struct outgoing){to, data, bytes}, (struct incoming){.from = NOBODY});
}

static inline anax_status receive(const struct team *team, struct incoming in)
{
    return exchange(team, (struct outgoing){.to = NOBODY}, in);
}

#endif
