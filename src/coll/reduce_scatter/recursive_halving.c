/* Along each dimension of a hypercube, ranks swap halves of what they hold and reduce the half that
 * they keep. The input must stay as it is, so stripes of all blocks are packed into the workspace.
 */
#include "coll/network/patterns.h"
#include "coll/network/workspace.h"
#include "coll/reduce_scatter/reduce_scatter.h"
#include "coll/steps/cube.h"

struct stripe {
    const struct blocks *blocks;
    size_t width, index;
};

static struct chunk piece_of(const struct stripe *stripe, int member)
{
    return chunk_of(block_bytes(stripe->blocks, member), stripe->width, stripe->index);
}

static size_t packed_at(const struct stripe *stripe, int member)
{
    if (!stripe->blocks->counts)
        return (size_t)member * piece_of(stripe, 0).bytes;
    size_t at = 0;
    for (int before = 0; before < member; before++)
        at += piece_of(stripe, before).bytes;
    return at;
}

static size_t part_start(const void *stripe, const struct cube *cube, int corner)
{
    return packed_at(stripe, cube_first_member(cube, corner));
}

static const void *pack(const struct team *team, const struct stripe *stripe, const void *send)
{
    if (!stripe->blocks->counts && stripe->blocks->each <= stripe->width)
        return send;
    char *to = team->work;
    for (int member = 0; member < team->size; member++) {
        const struct chunk piece = piece_of(stripe, member);
        copy_bytes(team, to, advance(send, block_at(stripe->blocks, member) + piece.at),
                   piece.bytes, 0);
        to += piece.bytes;
    }
    return team->work;
}

static anax_status reduce_stripe(const struct team *team, const anax_arguments *arguments,
                                 const struct stripe *stripe)
{
    const struct reduction reduction = reduction_of(team, arguments);
    const struct cube cube = cube_of(team);
    const struct chunk own = piece_of(stripe, team->me);
    char *result = advance(arguments->recv, own.at);
    TRY(cube_halve(team, &cube, &(struct parts){part_start, stripe}, &reduction,
                   pack(team, stripe, arguments->send), team->work));
    if (cube.corner == NOBODY)
        return receive(team,
                       (struct incoming){cube.partner, result, own.bytes, .flags = team->cold});
    if (cube.partner != NOBODY)
        TRY(send_to(team, cube.partner, team->work + packed_at(stripe, cube.partner),
                    piece_of(stripe, cube.partner).bytes));
    return copy_bytes(team, result, team->work + packed_at(stripe, team->me), own.bytes,
                      team->cold);
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks blocks = send_blocks(team, arguments);
    const size_t largest = largest_block(&blocks, team->size);
    struct team roomy;
    TRY(team_with_room(team, team_stripe_room(team, largest), &roomy));
    struct stripe stripe = {&blocks, team_stripe(&roomy), 0};
    for (; chunk_of(largest, stripe.width, stripe.index).exists; stripe.index++)
        TRY(reduce_stripe(&roomy, arguments, &stripe));
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    const uint64_t steps = p->steps + !p->is_cube;
    return (struct cost){steps, 2 * steps + 1, (p->is_cube ? 3 : 4) * p->bytes};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    const uint64_t stripes = workspace_stripes(p->block, p->steps), width = p->block / stripes;
    const uint64_t packed = stripes > 1 || p->collective == ANAX_REDUCE_SCATTERV ? p->bytes : 0;
    return copy_ns(p, packed + p->block) +
           product(stripes, cube_of_blocks_ns(p, width, REDUCING) +
                                cube_extras_ns(p, width * p->ranks, REDUCING, width));
}

const struct algorithm reduce_scatter_recursive_halving = {"recursive_halving", run, cost,
                                                           ns_across_hosts, .flags = 0};
