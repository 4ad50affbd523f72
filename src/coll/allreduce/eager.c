/* Every rank posts its whole vector to every other, and all of them reduce it all. One trip. */
#include "coll/allreduce/allreduce.h"
#include "coll/network/patterns.h"
#include "coll/steps/fold.h"

static NOINLINE anax_status run_any(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    struct chunk chunk;
    for (size_t index = 0; (chunk = chunk_of(bytes, team->post_limit, index)).exists; index++) {
        FOR_EACH_PEER (peer, team)
            post_chunk(team, peer, bytes, advance(arguments->send, chunk.at), chunk.bytes);
        TRY(fold_from_all(team, &reduction, bytes, chunk, arguments->send, arguments->recv));
    }
    return ANAX_OK;
}

/* Two ranks and one chunk need no loops, and no order: every operator is commutative. */
static FLATTEN anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const anax_dtype type = arguments->type;
    const anax_envelope envelope = {0, dtype_bytes(type, arguments->count)};
    if (team->size != 2 || envelope.total > team->post_limit)
        return run_any(team, arguments);
    anax_channel *channel = team_channel(team, !team->me);
    anax_post(channel, &envelope, arguments->send, envelope.total, team->stream);
    const struct reduction reduction = reduction_of(team, arguments);
    const anax_source sources[] = {{arguments->send, type}, {NULL, type}};
    const anax_destination result = {arguments->recv, type, 0};
    const anax_move_spec move =
        move_of(arguments->count, sources, 2, &result, 1, reduction.op, reduction.divisor);
    return anax_take_move(channel, &envelope, &move, team->stream);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){1, 2 * p->peers, 2 * p->peers * p->bytes};
}

/* Each chunk waits for the one before. Over TCP that does not show below this size, since it spares
 * TCP the bursts that its pacing punishes. */
#define LOCKSTEP_BYTES (8 * MIB)

static uint64_t ns_across_hosts(const struct problem *p)
{
    const bool stalls = p->network->is_known || p->bytes >= LOCKSTEP_BYTES;
    const uint64_t passes = stalls ? MAX(divide_up(p->bytes, p->post_limit), 1) : 1;
    return product(passes, all_pairs_ns(p, p->bytes / passes, REDUCING));
}

const struct algorithm allreduce_eager = {"eager", run, cost, ns_across_hosts,
                                          .flags = KEEPS_ORDER | ROUNDS_ONCE};
