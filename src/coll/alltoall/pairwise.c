/* In step s, ranks whose numbers add up to s swap their blocks. Swapping also works in place. */
#include "coll/alltoall/alltoall.h"
#include "coll/steps/exchange.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks out = send_blocks(team, arguments), in = recv_blocks(team, arguments);
    for (int step = 0; step < team->size; step++) {
        const int peer = team_after(team, step, -team->me);
        const char *leaving = advance(arguments->send, block_at(&out, peer));
        char *arriving = advance(arguments->recv, block_at(&in, peer));
        if (peer == team->me)
            copy_bytes(team, arriving, leaving, block_bytes(&in, peer), team->cold);
        else
            TRY(exchange(
                team, (struct outgoing){peer, leaving, block_bytes(&out, peer)},
                (struct incoming){peer, arriving, block_bytes(&in, peer), .flags = team->cold}));
    }
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->ranks, 2 * p->peers, 2 * p->peers * p->block};
}

const struct algorithm alltoall_pairwise = {"pairwise", run, cost, .flags = 0};
