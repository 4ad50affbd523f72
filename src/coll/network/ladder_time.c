#include "coll/network/ladder_time.h"

#include "coll/catalog.h"
#include "coll/network/climb.h"
#include "coll/network/patterns.h"
#include "coll/network/workspace.h"

/* ---- Leaders ---- */

/* The same call, among one rank of each host. */
static struct problem among_leaders(const struct problem *p)
{
    struct problem leaders = *p;
    leaders.ranks = (uint64_t)p->hosts.count;
    leaders.peers = leaders.ranks - 1;
    leaders.steps = (uint64_t)ceil_log2(leaders.ranks);
    leaders.is_cube = (leaders.ranks & leaders.peers) == 0;
    leaders.hosts.most = leaders.hosts.least = 1;
    leaders.groups.most = (int)divide_up((size_t)p->groups.most, (size_t)p->hosts.most);
    return leaders;
}

uint64_t leaders_ns(const struct problem *p)
{
    const struct problem leaders = among_leaders(p);
    const uint64_t levels = (uint64_t)ceil_log2((uint64_t)p->hosts.most);
    const struct step up = {1, .local_messages = 1, .copied = p->bytes, .reduced = p->bytes};
    const struct step down = {1, .local_messages = 1, .copied = 2 * p->bytes};
    const uint64_t up_ns = levels * step_ns(p->network, &up);
    const uint64_t down_ns = levels * step_ns(p->network, &down);
    switch (p->collective) {
    case ANAX_REDUCE:
        return up_ns + tree_up_ns(&leaders);
    case ANAX_BROADCAST:
        return tree_down_ns(&leaders) + down_ns;
    case ANAX_BARRIER:
        return up_ns + dissemination_ns(&leaders) + down_ns;
    default:
        return up_ns + cube_allreduce_ns(&leaders) + down_ns;
    }
}

/* ---- Rungs ---- */

static uint64_t share_bytes(uint64_t bytes, uint64_t share)
{
    return (bytes >> 16) * (share >> 16) + ((bytes & 0xffff) * share >> 32);
}

/* A rank of a small child has a wide share, and so deals with many holders above. */
static uint64_t most_peers(const struct rung *rung)
{
    return MAX((uint64_t)rung->radix - 1, rung->busiest / MAX(rung->widest, 1));
}

static enum reach reach_on(const struct problem *p, enum layering layering, int level)
{
    const bool keeps_to_groups = layering == BY_GROUP && level < p->atlas->ladders[layering]->top;
    return p->groups.count == 1 || keeps_to_groups ? WITHIN_A_GROUP : BETWEEN_GROUPS;
}

/* A rank posts `bytes` in all to `peers`. What it takes is for the caller to add. */
static struct step step_on(const struct problem *p, enum layering layering, int level,
                           uint64_t peers, uint64_t bytes)
{
    const uint64_t each = bytes / peers;
    if (p->atlas->ladders[layering]->rungs[level].is_local)
        return (struct step){1,
                             .local_messages = 2 * peers * MAX(divide_up(each, p->post_limit), 1),
                             .copied = bytes};
    return (struct step){MAX(divide_up(each, p->remote_limit), 1), peers,
                         MIN(each, p->remote_limit), reach_on(p, layering, level),
                         .rank_bytes = bytes};
}

/* ---- Climbing ---- */

/* One direction of one piece. */
struct pass {
    uint64_t ns; /* rung after rung */
    uint64_t shifts_ns;
    struct step near, far; /* all rungs within hosts and between them at once, as in a pipeline */
};

static void merge(struct step *all, const struct step *step)
{
    all->rounds = MAX(all->rounds, step->rounds);
    all->posts += step->posts;
    all->post_bytes = MAX(all->post_bytes, step->post_bytes);
    all->reach = MAX(all->reach, step->reach);
    all->is_unordered |= step->is_unordered;
    all->rank_bytes += step->rank_bytes;
    all->host_bytes += step->host_bytes;
    all->group_bytes += step->group_bytes;
    all->local_messages += step->local_messages;
    all->copied += step->copied;
    all->reduced += step->reduced;
}

/* What the busiest ranks of a rung deal with, for one piece. */
struct burden {
    uint64_t share;        /* the widest */
    uint64_t below, above; /* bytes that a rank crosses with as a holder below, and above */
    uint64_t peers_below, peers_above;
    uint64_t shifts, shifted; /* posts and bytes between siblings, for shares that stick out */
};

static struct burden burden_on(const struct ladder *ladder, int level, const struct pieces *pieces,
                               bool is_rising)
{
    const struct rung *rung = &ladder->rungs[level];
    const uint64_t piece = pieces->width * (uint64_t)pieces->cells;
    const uint64_t others = (uint64_t)rung->radix - 1;
    const bool ends_in_blocks = pieces->blocks > 1 && level == ladder->top;
    struct burden burden = {.share =
                                ends_in_blocks ? pieces->width : share_bytes(piece, rung->widest),
                            .below = share_bytes(piece, rung->busiest),
                            .peers_below = most_peers(rung),
                            .peers_above = others,
                            .shifts = rung->has_shift};
    burden.above =
        ends_in_blocks ? others * burden.share : MIN(others * burden.share, burden.below);
    /* Where the children differ, a share may straddle two in each of them. */
    if (rung->has_shift || (ends_in_blocks && pieces->blocks % rung[-1].domain_count))
        burden.peers_above += others;
    burden.shifted = burden.share;
    /* Blocks in rank order, or only some of them, do not lie within their owners' shares. A whole
     * share may then belong to siblings. */
    if (ends_in_blocks && level > 1 && (!pieces->is_reordered || pieces->cells < pieces->blocks)) {
        burden.shifts = is_rising ? burden.peers_below + 1 : 1;
        burden.shifted = is_rising ? burden.share : burden.below;
    }
    return burden;
}

/* Siblings are as far apart as on the rung below. */
static uint64_t shift_ns(const struct problem *p, enum layering layering, int level,
                         const struct burden *burden)
{
    const uint64_t posts = p->atlas->ladders[layering]->rungs[level].is_local ? 0 : burden->shifts;
    const struct step step = {.rounds = 1,
                              .posts = posts,
                              .post_bytes = burden->share,
                              .reach = reach_on(p, layering, level - 1),
                              .rank_bytes = posts * burden->shifted,
                              .copied = burden->shifted};
    return burden->shifts ? step_ns(p->network, &step) : 0;
}

/* By group, a pair of groups swaps the shares of one of them. By host, half of a group may send to
 * one other. */
static uint64_t bytes_between_groups(const struct problem *p, enum layering layering,
                                     uint64_t piece, uint64_t host_bytes)
{
    const uint64_t group = (uint64_t)p->groups.most;
    return layering == BY_GROUP ? piece * group / p->ranks
                                : host_bytes * group / (uint64_t)p->hosts.most / 2;
}

static struct pass pass_of(const struct problem *p, enum layering layering,
                           const struct pieces *pieces, bool is_rising)
{
    const struct ladder *ladder = p->atlas->ladders[layering];
    const uint64_t piece = pieces->width * (uint64_t)pieces->cells;
    const bool is_reducing = is_rising && reduces(p->collective);
    struct pass pass = {.near.rounds = 1, .far.rounds = 1};
    for (int level = 1; level <= ladder->top; level++) {
        const struct rung *rung = &ladder->rungs[level];
        const struct burden burden = burden_on(ladder, level, pieces, is_rising);
        const uint64_t taken = !is_rising    ? burden.below
                               : is_reducing ? burden.above
                                             : burden.share;
        struct step step = is_rising
                               ? step_on(p, layering, level, burden.peers_below, burden.below)
                               : step_on(p, layering, level, burden.peers_above, burden.above);
        step.post_bytes = MIN(burden.share, p->remote_limit);
        step.rank_bytes = rung->is_local ? 0 : MAX(burden.above, burden.below);
        step.host_bytes = step.rank_bytes * (uint64_t)p->hosts.least;
        if (step.reach == BETWEEN_GROUPS)
            step.group_bytes = bytes_between_groups(p, layering, piece, step.host_bytes);
        /* Only in an allreduce do all ranks of a domain reach a rung together. */
        step.is_unordered = p->collective != ANAX_ALLREDUCE && ladder->top > 1;
        *(is_reducing ? &step.reduced : &step.copied) += taken;
        merge(rung->is_local ? &pass.near : &pass.far, &step);
        pass.ns += step_ns(p->network, &step);
        pass.shifts_ns += shift_ns(p, layering, level, &burden);
    }
    /* Each rung may have another busiest rank, and none handles more than the piece. */
    pass.far.rank_bytes = MIN(pass.far.rank_bytes, piece);
    pass.far.host_bytes = MIN(pass.far.host_bytes, piece);
    pass.far.copied = MIN(pass.far.copied, piece);
    pass.far.reduced = MIN(pass.far.reduced, piece);
    return pass;
}

/* Of each piece in a full pipeline. The work within a host is done while the network is busy. */
static uint64_t period_ns(const struct problem *p, const struct pass *up, const struct pass *down)
{
    struct step far = up->far, near = up->near;
    merge(&far, &down->far);
    merge(&near, &down->near);
    struct step all = far;
    merge(&all, &near);
    /* The root of a broadcast sends both ways and takes nothing, so only the way down waits. */
    const struct step *awaited = p->collective == ANAX_BROADCAST ? &down->far : &far;
    return MAX(step_ns(p->network, awaited), step_period_ns(p->network, &all));
}

uint64_t climb_ns(const struct problem *p, enum layering layering)
{
    const bool has_blocks = p->collective == ANAX_ALLGATHER || p->collective == ANAX_REDUCE_SCATTER;
    const struct pieces pieces =
        climb_pieces(p->atlas->ladders[layering], p->collective,
                     MAX(has_blocks ? p->block : p->bytes, 1), ANAX_U8, p->remote_limit);
    struct pass up = {.near.rounds = 1, .far.rounds = 1}, down = up;
    if (p->collective != ANAX_ALLGATHER)
        up = pass_of(p, layering, &pieces, true);
    if (p->collective != ANAX_REDUCE_SCATTER)
        down = pass_of(p, layering, &pieces, false);
    const uint64_t own_ns = p->collective == ANAX_ALLGATHER ? copy_ns(p, p->block) : 0;
    return own_ns + up.ns + down.ns + product(pieces.count - 1, period_ns(p, &up, &down)) +
           product(pieces.count, up.shifts_ns + down.shifts_ns);
}

/* ---- Relaying ---- */

/* On every rung a rank holds about one block for each rank, and copies them all once more. */
uint64_t relay_ns(const struct problem *p, enum layering layering)
{
    const struct ladder *ladder = p->atlas->ladders[layering];
    const uint64_t stripes = workspace_stripes(p->block, p->steps + 2), bytes = p->bytes / stripes;
    const uint64_t group = (uint64_t)p->groups.most;
    uint64_t ns = copy_ns(p, bytes);
    for (int level = 1; level <= ladder->top; level++) {
        const struct rung *rung = &ladder->rungs[level];
        struct step step =
            step_on(p, layering, level, most_peers(rung), bytes - bytes / (uint64_t)rung->radix);
        step.host_bytes = step.rank_bytes * (uint64_t)p->hosts.most;
        if (step.reach == BETWEEN_GROUPS)
            step.group_bytes = product(group * MIN(group, p->ranks - group), bytes / p->ranks);
        step.copied += bytes;
        ns += step_ns(p->network, &step) + copy_ns(p, bytes);
    }
    return product(stripes, ns);
}
