#include "coll/steps/cube.h"

struct extent {
    size_t at, bytes;
};

/* The parts of the `width` corners whose aligned group holds `corner`. */
static struct extent extent_of(const struct cube *cube, const struct parts *parts, int corner,
                               int width)
{
    const int first = corner & -width;
    const size_t at = parts->start(parts->context, cube, first);
    return (struct extent){at, parts->start(parts->context, cube, first + width) - at};
}

anax_status cube_halve(const struct team *team, const struct cube *cube, const struct parts *parts,
                       const struct reduction *reduction, const void *vector, void *work)
{
    const size_t bytes = extent_of(cube, parts, 0, cube->corners).bytes;
    if (cube->corner == NOBODY)
        return send_to(team, cube->partner, vector, bytes);
    if (cube->partner != NOBODY) {
        TRY(receive(team, (struct incoming){cube->partner, work, bytes, 0, reduction, vector, 0}));
        vector = work;
    }
    for (int width = cube->corners / 2; width > 0; width /= 2, vector = work) {
        const int peer = cube_member(cube, cube->corner ^ width);
        const struct extent given = extent_of(cube, parts, cube->corner ^ width, width);
        const struct extent kept = extent_of(cube, parts, cube->corner, width);
        TRY(exchange(team, (struct outgoing){peer, advance(vector, given.at), given.bytes},
                     (struct incoming){peer, advance(work, kept.at), kept.bytes, 0, reduction,
                                       advance(vector, kept.at),
                                       width == 1 ? reduction->divisor : 0}));
    }
    return ANAX_OK;
}

anax_status cube_double(const struct team *team, const struct cube *cube, const struct parts *parts,
                        void *vector)
{
    const size_t bytes = extent_of(cube, parts, 0, cube->corners).bytes;
    if (cube->corner == NOBODY)
        return receive(team, (struct incoming){cube->partner, vector, bytes, .flags = team->cold});
    for (int width = 1; width < cube->corners; width *= 2) {
        const int peer = cube_member(cube, cube->corner ^ width);
        const struct extent held = extent_of(cube, parts, cube->corner, width);
        const struct extent missing = extent_of(cube, parts, cube->corner ^ width, width);
        TRY(exchange(team, (struct outgoing){peer, advance(vector, held.at), held.bytes},
                     (struct incoming){peer, advance(vector, missing.at), missing.bytes,
                                       .flags = team->cold}));
    }
    return cube->partner == NOBODY ? ANAX_OK : send_to(team, cube->partner, vector, bytes);
}

anax_status cube_allreduce(const struct team *team, const struct reduction *reduction,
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
