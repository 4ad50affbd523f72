/* The root gives its buffer to every rank: through mailboxes (eager), or after agreeing to use
 * shareable buffers in place (direct). */
#include "coll/broadcast/broadcast.h"
#include "coll/network/patterns.h"
#include "coll/steps/deal.h"

static ALWAYS_INLINE anax_status run(const struct team *team, const anax_arguments *arguments,
                                     deal_function deal_out)
{
    const int root = arguments->root, served = team->me == root ? team->size : 0;
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    const struct deal deal = {side_of_whole(0, served, arguments->recv, bytes),
                              side_of_whole(root, served ? root : root + 1, arguments->recv, bytes),
                              team->size == 2 ? EACH_COPIES_HALF : RECEIVER_COPIES,
                              .has_root = true, .is_multicast = true};
    return deal_out(team, &deal);
}

static NOINLINE anax_status run_eager_in_chunks(const struct team *team,
                                                const anax_arguments *arguments)
{
    return run(team, arguments, deal_in_chunks);
}

static FLATTEN anax_status run_eager(const struct team *team, const anax_arguments *arguments)
{
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    if (bytes > SMALLEST_CHUNK)
        return run_eager_in_chunks(team, arguments);
    if (team->me != arguments->root)
        return take_chunk(team, arguments->root, bytes, arguments->recv, bytes, 0);
    FOR_EACH_PEER (peer, team)
        post_chunk(team, peer, bytes, arguments->recv, bytes);
    return ANAX_OK;
}

static anax_status run_direct(const struct team *team, const anax_arguments *arguments)
{
    return run(team, arguments, deal_directly);
}

static struct cost cost_eager(const struct problem *p)
{
    return (struct cost){1, p->peers + 1, p->peers * p->bytes + p->chunk};
}

static struct cost cost_direct(const struct problem *p)
{
    return (struct cost){3, 4 * p->peers, 3 * p->bytes / 4 + p->peers * p->bytes / 32};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return from_root_ns(p, p->bytes);
}

const struct algorithm broadcast_eager = {"eager", run_eager, cost_eager, ns_across_hosts,
                                          .flags = 0};
const struct algorithm broadcast_direct = {"direct", run_direct, cost_direct, .flags = 0};
