/* Every rank gives its block to every other: through mailboxes (eager), or after agreeing to use
 * shareable buffers in place (direct). */
#include "coll/allgather/allgather.h"
#include "coll/network/patterns.h"
#include "coll/steps/deal.h"

static ALWAYS_INLINE anax_status run(const struct team *team, const anax_arguments *arguments,
                                     deal_function deal_out)
{
    const struct blocks blocks = recv_blocks(team, arguments);
    const struct deal deal =
        allgather_deal(team, arguments->send, arguments->recv, &blocks, team->size);
    return deal_out(team, &deal);
}

DEFINE_EAGER_AND_DIRECT(run)

static struct cost cost_direct(const struct problem *p)
{
    return (struct cost){3, 5 * p->peers, p->peers * p->block + p->block / 2};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return copy_ns(p, p->block) + all_pairs_ns(p, p->block, COPYING);
}

const struct algorithm allgather_eager = {"eager", run_eager, cost_of_all_pairs, ns_across_hosts,
                                          .flags = 0};
const struct algorithm allgather_direct = {"direct", run_direct, cost_direct, .flags = 0};
