/* A reduce-scatter by recursive halving, then an allgather by recursive doubling. */
#include "coll/allreduce/allreduce.h"
#include "coll/network/patterns.h"
#include "coll/steps/cube.h"

static size_t part_start(const void *blocks, const struct cube *cube, int corner)
{
    (void)cube;
    return block_at(blocks, corner);
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct cube cube = cube_of(team);
    const struct blocks blocks =
        blocks_split(dtype_bytes(arguments->type, arguments->count), cube.corners);
    const struct parts parts = {part_start, &blocks};
    TRY(cube_halve(team, &cube, &parts, &reduction, arguments->send, arguments->recv));
    return cube_double(team, &cube, &parts, arguments->recv);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){2 * p->steps, 4 * p->steps, (p->is_cube ? 4 : 6) * p->bytes};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return cube_of_vector_ns(p, REDUCING) + cube_of_vector_ns(p, COPYING) +
           cube_extras_ns(p, p->bytes, REDUCING, p->bytes);
}

const struct algorithm allreduce_halving_doubling = {"halving_doubling", run, cost, ns_across_hosts,
                                                     .flags = 0};
