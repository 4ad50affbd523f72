/* Ranks swap their whole partial result along each dimension of a hypercube. Every operator is
 * commutative to the bit, so the two sides of a swap get the same. */
#include "coll/allreduce/allreduce.h"
#include "coll/network/patterns.h"
#include "coll/steps/cube.h"

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const anax_dtype type = arguments->type;
    struct reduction reduction = reduction_of(team, arguments);
    if (!dtype_is_small_float(type) || arguments->count == 0)
        return cube_allreduce(team, &reduction, arguments->send, arguments->recv,
                              dtype_bytes(type, arguments->count));
    reduction.type = reduction.result_type = ANAX_F32;
    const size_t step = team->work_bytes / sizeof(float);
    for (size_t at = 0; at < arguments->count; at += step) {
        const size_t count = MIN(step, arguments->count - at), offset = dtype_bytes(type, at);
        convert(team, team->work, ANAX_F32, advance(arguments->send, offset), type, count, 0);
        TRY(cube_allreduce(team, &reduction, team->work, team->work, count * sizeof(float)));
        convert(team, advance(arguments->recv, offset), type, team->work, ANAX_F32, count, 0);
    }
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    const uint64_t steps = p->steps + !p->is_cube;
    return (struct cost){steps, 2 * steps + 1, 2 * steps * p->bytes};
}

const struct algorithm allreduce_recursive_doubling = {"recursive_doubling", run, cost,
                                                       cube_allreduce_ns, .flags = ROUNDS_ONCE};
