/* Dissemination: in step s, each rank signals the one 2^s places on. */
#include "coll/barrier/barrier.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    (void)arguments;
    for (int distance = 1; distance < team->size; distance *= 2) {
        signal_to(team, team_after(team, team->me, distance));
        TRY(await_signal(team, team_after(team, team->me, -distance)));
    }
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, 2 * p->steps, 0};
}

const struct algorithm barrier_bruck = {"bruck", run, cost, 0};
