/* Every rank gives its block to every other: through mailboxes (eager), or after agreeing to use
 * shareable buffers in place (direct). */
#include "coll/allgather/allgather.h"
#include "coll/steps/deal.h"

static ALWAYS_INLINE anax_status run(const struct team *team, const anax_arguments *arguments,
                                     deal_function deal_out)
{
    const struct blocks blocks = recv_blocks(team, arguments);
    const struct deal deal =
        allgather_deal(team, arguments->send, arguments->recv, &blocks, team->size);
    return deal_out(team, &deal);
}

static FLATTEN anax_status run_eager(const struct team *team, const anax_arguments *arguments)
{
    return run(team, arguments, deal_eagerly);
}

static anax_status run_direct(const struct team *team, const anax_arguments *arguments)
{
    return run(team, arguments, deal_directly);
}

static struct cost cost_eager(const struct problem *p)
{
    return (struct cost){1, 2 * p->peers, 2 * p->peers * p->block};
}

static struct cost cost_direct(const struct problem *p)
{
    return (struct cost){3, 5 * p->peers, p->peers * p->block + p->block / 2};
}

const struct algorithm allgather_eager = {"eager", run_eager, cost_eager, 0};
const struct algorithm allgather_direct = {"direct", run_direct, cost_direct, 0};
