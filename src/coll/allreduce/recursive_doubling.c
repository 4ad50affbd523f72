/* Ranks swap their whole partial result along each dimension of a hypercube. Every operator is
 * commutative to the bit, so the two sides of a swap get the same. */
#include "coll/allreduce/allreduce.h"
#include "coll/steps/cube.h"

/* `sum` may be `own`. */
static anax_status reduce_all(const struct team *team, const struct reduction *reduction,
                              const void *own, void *sum, size_t bytes)
{
    const struct cube cube = cube_of(team);
    if (cube.corner == NOBODY) {
        TRY(send_to(team, cube.partner, own, bytes));
        return receive(team, (struct incoming){cube.partner, sum, .bytes = bytes});
    }
    if (cube.partner != NOBODY) {
        TRY(receive(team, (struct incoming){cube.partner, sum, bytes, 0, reduction, own, 0}));
        own = sum;
    }
    for (int width = 1; width < cube.corners; width *= 2, own = sum) {
        const int peer = cube_member(&cube, cube.corner ^ width);
        const uint32_t divisor = 2 * width == cube.corners ? reduction->divisor : 0;
        TRY(exchange(team, (struct outgoing){peer, own, bytes},
                     (struct incoming){peer, sum, bytes, 0, reduction, own, divisor}));
    }
    return cube.partner == NOBODY ? ANAX_OK : send_to(team, cube.partner, sum, bytes);
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const anax_dtype type = arguments->type;
    struct reduction reduction = reduction_of(team, arguments);
    if (!dtype_is_small_float(type) || arguments->count == 0)
        return reduce_all(team, &reduction, arguments->send, arguments->recv,
                          dtype_bytes(type, arguments->count));
    reduction.type = reduction.result_type = ANAX_F32;
    const size_t step = team->work_bytes / sizeof(float);
    for (size_t at = 0; at < arguments->count; at += step) {
        const size_t count = MIN(step, arguments->count - at), offset = dtype_bytes(type, at);
        convert(team, team->work, ANAX_F32, advance(arguments->send, offset), type, count, 0);
        TRY(reduce_all(team, &reduction, team->work, team->work, count * sizeof(float)));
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
                                                       ROUNDS_ONCE};
