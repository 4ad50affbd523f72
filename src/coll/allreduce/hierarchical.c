/* Reduce-scatter within each group, allreduce each share among the groups, and allgather within the
 * group again. Each level passes on only a share, so little leaves a cache, a NUMA node or a host.
 * A short vector is not worth sharing out, and goes up and down the tree of leaders. */
#include "coll/allgather/allgather.h"
#include "coll/allreduce/allreduce.h"
#include "coll/steps/fold.h"
#include "coll/steps/hierarchy.h"

#define SHORT_BYTES (4 * KIB)

/* Shares of f16 and bf16 take twice this, and must leave room for a fold's own partial result. */
#define PIECE_BYTES (256 * KIB)

static struct team team_of_tier(const struct team *all, const struct tier *tier)
{
    struct team team = team_within(all, tier->ranks, tier->size, tier->me);
    team.is_local = tier->is_local;
    team.cold = 0;
    return team;
}

/* What a rank holds at one level: its input there, and its share of that. */
struct level {
    struct team team;
    struct blocks blocks;
    int owners;
    char *vector;
};

static anax_status reduce_piece(const struct team *all, const struct hierarchy *hierarchy,
                                struct reduction reduction, const char *send, char *recv,
                                size_t count)
{
    const anax_dtype type = reduction.type, wide = dtype_accumulator(type);
    const uint32_t divisor = reduction.divisor;
    char *const wide_piece = type == wide ? recv : all->work + all->work_bytes - 2 * PIECE_BYTES;
    const int tier_count = hierarchy->tier_count;
    struct level levels[MOST_TIERS];
    size_t first = 0; /* of this rank's share of the piece, in elements */
    for (int i = 0; i < tier_count; i++) {
        const struct tier *tier = &hierarchy->tiers[i];
        struct level *level = &levels[i];
        const bool is_top = tier->lanes == 0;
        const unsigned shift = dtype_shift(reduction.type);
        *level =
            (struct level){team_of_tier(all, tier), .owners = is_top ? tier->size : tier->lanes,
                           .vector = advance(recv, dtype_bytes(type, first))};
        level->blocks = blocks_split(dtype_bytes(type, count), level->owners);
        const size_t widening = shift - dtype_shift(type);
        const struct blocks input = {.each = level->blocks.each << widening,
                                     .total = level->blocks.total << widening};
        first += block_at(&level->blocks, tier->me) >> dtype_shift(type);
        count = block_bytes(&level->blocks, tier->me) >> dtype_shift(type);
        reduction.result_type = is_top ? type : wide;
        reduction.divisor = is_top ? divisor : 0;
        char *share =
            advance(is_top ? recv : wide_piece, dtype_bytes(reduction.result_type, first));
        if (tier->size == 1)
            convert(all, share, wide, send, reduction.type, count, 0);
        else
            TRY(fold_blocks(&level->team, &reduction, send, &input, level->owners, share));
        send = share;
        reduction.type = wide;
    }
    for (int i = tier_count; i-- > 0;) {
        const struct level *level = &levels[i];
        const char *share = advance(level->vector, block_at(&level->blocks, level->team.me));
        const struct deal deal =
            allgather_deal(&level->team, share, level->vector, &level->blocks, level->owners);
        TRY(deal_directly(&level->team, &deal));
    }
    return ANAX_OK;
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    if (bytes <= SHORT_BYTES) {
        struct tree tree;
        TRY(tree_of_leaders(team, 0, &tree));
        return tree_allreduce(team, &tree, arguments);
    }
    const struct hierarchy *hierarchy;
    TRY(hierarchy_of(team, &hierarchy));
    for (size_t at = 0; at < bytes; at += PIECE_BYTES)
        TRY(reduce_piece(team, hierarchy, reduction_of(team, arguments),
                         advance(arguments->send, at), advance(arguments->recv, at),
                         MIN(PIECE_BYTES, bytes - at) >> dtype_shift(arguments->type)));
    return ANAX_OK;
}

static struct cost cost(const struct problem *p)
{
    const uint64_t links = p->tiers * (p->group - 1), pieces = 1 + p->bytes / PIECE_BYTES;
    if (p->bytes <= SHORT_BYTES)
        return (struct cost){2 * p->tiers, 2 * links, 2 * (links + 1) * p->bytes};
    return (struct cost){4 * p->tiers * pieces, 7 * links * pieces, 7 * p->bytes / 2};
}

const struct algorithm allreduce_hierarchical = {"hierarchical", run, cost,
                                                 .flags = ROUNDS_ONCE | STAYS_NEAR};
