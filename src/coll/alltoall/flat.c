/* Every rank gives every other its block, all at once: through mailboxes (eager), or after agreeing
 * to use shareable buffers in place (direct). */
#include "coll/alltoall/alltoall.h"
#include "coll/network/patterns.h"
#include "coll/steps/deal.h"

static ALWAYS_INLINE anax_status run(const struct team *team, const anax_arguments *arguments,
                                     deal_function deal_out)
{
    const struct blocks out = send_blocks(team, arguments), in = recv_blocks(team, arguments);
    const struct deal deal = {side_of_blocks(team->size, arguments->send, &out),
                              side_of_blocks(team->size, arguments->recv, &in), SENDER_COPIES,
                              .overwrites = arguments->send == arguments->recv};
    return deal_out(team, &deal);
}

DEFINE_EAGER_AND_DIRECT(run)

static struct cost cost_direct(const struct problem *p)
{
    return (struct cost){3, 5 * p->peers, 3 * p->peers * p->block / 2};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return copy_ns(p, p->block) + all_pairs_ns(p, p->block, COPYING);
}

const struct algorithm alltoall_eager = {"eager", run_eager, cost_of_all_pairs, ns_across_hosts,
                                         .flags = 0};
const struct algorithm alltoall_direct = {"direct", run_direct, cost_direct, .flags = 0};
