/* Every rank signals every other. */
#include "coll/barrier/barrier.h"

static FLATTEN anax_status run(const struct team *team, const anax_arguments *arguments)
{
    (void)arguments;
    return meet_all(team);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){1, 2 * p->peers, 0, 0, ALL_TO_ALL};
}

const struct algorithm barrier_eager = {"eager", run, cost, .flags = 0};
