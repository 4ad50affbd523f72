/* The root gives every rank its block: through mailboxes (eager), or after agreeing to use
 * shareable buffers in place (direct). */
#include "coll/network/patterns.h"
#include "coll/scatter/scatter.h"
#include "coll/steps/deal.h"

static ALWAYS_INLINE anax_status run(const struct team *team, const anax_arguments *arguments,
                                     deal_function deal_out)
{
    const int root = arguments->root, served = team->me == root ? team->size : 0;
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    const struct blocks blocks = send_blocks(team, arguments);
    const struct deal deal = {side_of_blocks(served, arguments->send, &blocks),
                              side_of_whole(root, root + 1, arguments->recv, bytes),
                              RECEIVER_COPIES, .has_root = true};
    return deal_out(team, &deal);
}

DEFINE_EAGER_AND_DIRECT(run)

static uint64_t ns_across_hosts(const struct problem *p)
{
    return from_root_ns(p, p->block);
}

const struct algorithm scatter_eager = {"eager", run_eager, cost_of_root_by_mail, ns_across_hosts,
                                        .flags = 0};
const struct algorithm scatter_direct = {"direct", run_direct, cost_of_root_in_place, .flags = 0};
