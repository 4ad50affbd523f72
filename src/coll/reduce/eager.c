/* Every rank posts its vector to the root, which folds them as they come. */
#include "coll/network/patterns.h"
#include "coll/reduce/reduce.h"
#include "coll/steps/fold.h"

static anax_status post_in_chunks(const struct team *team, int root, const void *send, size_t bytes)
{
    struct chunk chunk;
    for (size_t index = 0; (chunk = chunk_of(bytes, team_chunk(team, bytes), index)).exists;
         index++)
        TRY(post_chunk(team, root, bytes, advance(send, chunk.at), chunk.bytes));
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    if (team->me != arguments->root)
        return post_in_chunks(team, arguments->root, arguments->send, bytes);
    const struct reduction reduction = reduction_of(team, arguments);
    struct chunk chunk;
    for (size_t index = 0; (chunk = chunk_of(bytes, team_chunk(team, bytes), index)).exists;
         index++)
        TRY(fold_from_all(team, &reduction, bytes, chunk, arguments->send, arguments->recv));
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){1, p->peers, p->peers * p->bytes + p->chunk};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return to_root_ns(p, p->bytes, REDUCING);
}

const struct algorithm reduce_eager = {"eager", run, cost, ns_across_hosts,
                                       .flags = KEEPS_ORDER | ROUNDS_ONCE};
