/* Ranks swap all that they have along each dimension of a hypercube. */
#include "coll/allgather/allgather.h"
#include "coll/network/patterns.h"
#include "coll/steps/cube.h"

static size_t part_start(const void *blocks, const struct cube *cube, int corner)
{
    return block_at(blocks, cube_first_member(cube, corner));
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks blocks = recv_blocks(team, arguments);
    const struct cube cube = cube_of(team);
    if (cube.corner == NOBODY) {
        TRY(send_to(team, cube.partner, arguments->send, blocks.each));
    } else {
        place_own_block(team, arguments, &blocks);
        if (cube.partner != NOBODY)
            TRY(receive(team,
                        (struct incoming){cube.partner,
                                          advance(arguments->recv, block_at(&blocks, cube.partner)),
                                          .bytes = blocks.each}));
    }
    return cube_double(team, &cube, &(struct parts){part_start, &blocks}, arguments->recv);
}

static struct cost cost(const struct problem *p)
{
    const uint64_t steps = p->steps + !p->is_cube;
    return (struct cost){steps, 2 * steps + 1, (p->is_cube ? 2 : 3) * p->bytes};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return copy_ns(p, p->block) + cube_of_blocks_ns(p, p->block, COPYING) +
           cube_extras_ns(p, p->block, COPYING, p->bytes);
}

const struct algorithm allgather_recursive_doubling = {"recursive_doubling", run, cost,
                                                       ns_across_hosts, .flags = 0};
