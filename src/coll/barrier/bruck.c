/* Dissemination: in step s, each rank signals the one 2^s places on. */
#include "coll/barrier/barrier.h"
#include "coll/network/patterns.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    (void)arguments;
    return meet_by_doubling(team);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, 2 * p->steps, 0};
}

const struct algorithm barrier_bruck = {"bruck", run, cost, dissemination_ns, .flags = 0};
