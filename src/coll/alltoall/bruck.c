/* A block that must go d places on travels by the bits of d, with others, so there are only log2(n)
 * messages. Works on a stripe of all blocks at a time: block d of the table has d places to go. */
#include "coll/alltoall/alltoall.h"
#include "coll/network/patterns.h"
#include "coll/network/workspace.h"
#include "coll/steps/exchange.h"

/* Copies the blocks whose index has `bit` into the parcel or back, and returns their size. */
static size_t sort_parcel(const struct team *team, char *table, char *parcel, size_t width, int bit,
                          bool is_packing)
{
    size_t bytes = 0;
    for (int first = bit; first < team->size; first += 2 * bit) {
        char *blocks = table + (size_t)first * width;
        const size_t run = (size_t)MIN(bit, team->size - first) * width;
        copy_bytes(team, is_packing ? parcel + bytes : blocks, is_packing ? blocks : parcel + bytes,
                   run, 0);
        bytes += run;
    }
    return bytes;
}

static anax_status route_stripe(const struct team *team, const anax_arguments *arguments,
                                const struct blocks *blocks, struct chunk stripe)
{
    char *table = team->work, *parcel = team->work + team->work_bytes / 2;
    for (int i = 0; i < team->size; i++)
        copy_bytes(
            team, table + (size_t)i * stripe.bytes,
            advance(arguments->send, block_at(blocks, team_after(team, team->me, i)) + stripe.at),
            stripe.bytes, 0);
    for (int bit = 1; bit < team->size; bit *= 2) {
        const size_t bytes = sort_parcel(team, table, parcel, stripe.bytes, bit, true);
        TRY(exchange(team, (struct outgoing){team_after(team, team->me, bit), parcel, bytes},
                     (struct incoming){team_after(team, team->me, -bit), parcel, .bytes = bytes}));
        sort_parcel(team, table, parcel, stripe.bytes, bit, false);
    }
    for (int i = 0; i < team->size; i++)
        copy_bytes(
            team,
            advance(arguments->recv, block_at(blocks, team_after(team, team->me, -i)) + stripe.at),
            table + (size_t)i * stripe.bytes, stripe.bytes, team->cold);
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks blocks = send_blocks(team, arguments);
    struct team roomy;
    TRY(team_with_room(team, 2 * team_stripe_room(team, blocks.each), &roomy));
    const size_t width = team_stripe(&roomy) / 2;
    struct chunk stripe;
    for (size_t index = 0; (stripe = chunk_of(blocks.each, width, index)).exists; index++)
        TRY(route_stripe(&roomy, arguments, &blocks, stripe));
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){p->steps, 2 * p->steps + p->ranks, (2 + 2 * p->steps) * p->bytes};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    const uint64_t stripes = workspace_stripes(p->block, p->steps + 1), width = p->block / stripes;
    uint64_t ns = 0;
    for (uint64_t bit = 1; bit < p->ranks; bit *= 2) {
        const uint64_t rest = p->ranks % (2 * bit);
        const uint64_t parcel = ((p->ranks - rest) / 2 + rest - MIN(rest, bit)) * width;
        ns += exchange_ns(p, bit, parcel, COPYING) + copy_ns(p, 2 * parcel);
    }
    return product(stripes, ns) + copy_ns(p, 2 * p->bytes);
}

const struct algorithm alltoall_bruck = {"bruck", run, cost, ns_across_hosts, .flags = 0};
