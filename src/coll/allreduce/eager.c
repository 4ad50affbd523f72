/* Every rank posts its whole vector to every other, and all of them reduce it all. One trip. */
#include "coll/allreduce/allreduce.h"
#include "coll/steps/fold.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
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

static struct cost cost(const struct problem *p)
{
    return (struct cost){1, 2 * p->peers, 2 * p->peers * p->bytes};
}

const struct algorithm allreduce_eager = {"eager", run, cost, KEEPS_ORDER | ROUNDS_ONCE};
