/* `two_level` works within each host and then among the hosts. `dragonfly` puts the groups of the
 * machine in between. Apart from their ladders they are the same. */
#include "coll/network/algorithms.h"

#include "coll/network/atlas.h"
#include "coll/network/climb.h"
#include "coll/network/ladder_time.h"
#include "coll/network/leaders.h"
#include "coll/network/relay.h"

static anax_status run(const struct team *team, enum layering layering,
                       const anax_arguments *arguments)
{
    const struct ladder *ladder = team->atlas->ladders[layering];
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    const bool is_short = bytes < LEADERS_MOST_BYTES;
    if (bytes == 0) /* the ranks still compare their signatures */
        return leaders_barrier(team);
    switch (arguments->collective) {
    case ANAX_ALLREDUCE:
        return is_short ? leaders_allreduce(team, arguments) : climb(team, ladder, arguments);
    case ANAX_REDUCE:
        return is_short ? leaders_reduce(team, arguments) : climb(team, ladder, arguments);
    case ANAX_BROADCAST:
        return is_short ? leaders_broadcast(team, arguments) : climb(team, ladder, arguments);
    case ANAX_ALLTOALL:
        return relay(team, ladder, arguments);
    default:
        return climb(team, ladder, arguments);
    }
}

static anax_status run_two_level(const struct team *team, const anax_arguments *arguments)
{
    return run(team, BY_HOST, arguments);
}

static anax_status run_dragonfly(const struct team *team, const anax_arguments *arguments)
{
    return run(team, BY_GROUP, arguments);
}

static uint64_t ns_on(const struct problem *p, enum layering layering)
{
    const bool has_blocks = p->collective == ANAX_ALLGATHER || p->collective == ANAX_REDUCE_SCATTER;
    if (p->collective == ANAX_ALLTOALL)
        return relay_ns(p, layering);
    return has_blocks || p->bytes >= LEADERS_MOST_BYTES ? climb_ns(p, layering) : leaders_ns(p);
}

static uint64_t ns_two_level(const struct problem *p)
{
    return ns_on(p, BY_HOST);
}

static uint64_t ns_dragonfly(const struct problem *p)
{
    return ns_on(p, BY_GROUP);
}

const struct algorithm two_level = {"two_level", run_two_level, NULL, ns_two_level, ROUNDS_ONCE};
const struct algorithm dragonfly = {"dragonfly", run_dragonfly, NULL, ns_dragonfly, ROUNDS_ONCE};
