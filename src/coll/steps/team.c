#include "coll/steps/team.h"

anax_channel *team_open_channel(const struct team *team, int rank)
{
    anax_channel *channel = NULL;
    const anax_status status = anax_channel_get(team->comm, rank, ANAX_LANE_COLLECTIVE, &channel);
    if (status != ANAX_OK)
        anax_fail(team->stream, status, "%s", anax_last_error());
    if (rank < MOST_DIRECT)
        team->channels[rank] = channel;
    return channel;
}

anax_status meet_many(const struct team *team)
{
    FOR_EACH_PEER (peer, team)
        signal_to(team, peer);
    FOR_EACH_PEER (peer, team)
        TRY(await_signal(team, peer));
    return ANAX_OK;
}

anax_status meet_by_doubling(const struct team *team)
{
    for (int distance = 1; distance < team->size; distance *= 2) {
        signal_to(team, team_after(team, team->me, distance));
        TRY(await_signal(team, team_after(team, team->me, -distance)));
    }
    return ANAX_OK;
}
