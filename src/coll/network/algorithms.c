/* `two_level` works within each host and then among the hosts. `dragonfly` puts the groups of the
 * machine in between. Apart from their ladders they are the same. */
#include "coll/network/algorithms.h"

#include "coll/network/atlas.h"
#include "coll/network/climb.h"
#include "coll/network/leaders.h"
#include "coll/network/relay.h"

static anax_status run(const struct team *team, enum layering layering,
                       const anax_arguments *arguments)
{
    const struct ladder *ladder = team->atlas->ladders[layering];
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    const bool is_short = bytes < LEADERS_MOST_BYTES; /* as its size class is costed */
    if (bytes == 0)                                   /* the ranks still compare their signatures */
        return leaders_barrier(team);
    switch (arguments->collective) {
    case ANAX_ALLREDUCE:
        return is_short ? leaders_allreduce(team, arguments) : climb(team, ladder, arguments);
    case ANAX_REDUCE:
        return is_short ? leaders_reduce(team, arguments) : climb(team, ladder, arguments);
    case ANAX_BROADCAST:
        return is_short ? leaders_broadcast(team, arguments) : climb(team, ladder, arguments);
    case ANAX_ALLTOALL:
        return relay(team, ladder, arguments);
    default:
        return climb(team, ladder, arguments);
    }
}

static uint64_t share_bytes(uint64_t bytes, uint64_t share)
{
    return (bytes >> 16) * (share >> 16) + ((bytes & 0xffff) * share >> 32);
}

static struct load load_of_leaders(const struct problem *p)
{
    const struct census *hosts = &p->atlas->hosts;
    const bool is_rooted = p->collective == ANAX_REDUCE || p->collective == ANAX_BROADCAST;
    const uint64_t near = (uint64_t)ceil_log2((uint64_t)hosts->most) * (is_rooted ? 1 : 2);
    const bool has_extra = p->collective == ANAX_ALLREDUCE && (hosts->count & (hosts->count - 1));
    const uint64_t far = (uint64_t)ceil_log2((uint64_t)hosts->count) + has_extra;
    return (struct load){
        .local_rounds = near,
        .local_messages = near + 1,
        .rounds = far,
        .posts = far + 1, /* as for recursive doubling, which so wins a tie */
        .copied =
            (2 * near + (p->collective == ANAX_ALLREDUCE && far > 2 ? 6 : 2) * far) * p->bytes,
        .rank_bytes = far * p->bytes,
        .host_bytes = far * p->bytes};
}

/* Of one piece, on every rung one after the other. `carried` is the vector that a rung shares out.
 */
static void add_rung(struct load *load, const struct rung *rung, uint64_t carried)
{
    const uint64_t peers = (uint64_t)rung->radix - 1;
    *(rung->is_local ? &load->local_rounds : &load->rounds) += 1 + rung->has_shift;
    *(rung->is_local ? &load->local_messages : &load->posts) += rung->is_local ? 2 * peers : peers;
    if (rung->is_local)
        load->copied += 2 * carried;
    else
        load->rank_bytes += carried;
}

static struct load load_of_relay(const struct problem *p, const struct ladder *ladder)
{
    const struct atlas *atlas = p->atlas;
    struct load load = {.local_messages = p->ranks / 2, .copied = 2 * p->bytes};
    for (int i = 1; i <= ladder->top; i++) {
        add_rung(&load, &ladder->rungs[i], p->bytes - p->bytes / (uint64_t)ladder->rungs[i].radix);
        load.copied += 2 * p->bytes;
    }
    load.host_bytes = load.rank_bytes * (uint64_t)atlas->hosts.most;
    load.group_bytes = p->block * (uint64_t)atlas->groups.most * (uint64_t)atlas->groups.most;
    return load;
}

static struct load load_of_climb(const struct problem *p, enum layering layering)
{
    const struct atlas *atlas = p->atlas;
    const struct ladder *ladder = atlas->ladders[layering];
    const bool has_blocks = p->collective == ANAX_ALLGATHER || p->collective == ANAX_REDUCE_SCATTER;
    const uint64_t passes = has_blocks ? 1 : 2;
    const uint64_t pieces =
        climb_pieces(ladder, p->collective, MAX(has_blocks ? p->block : p->bytes, 1), ANAX_U8,
                     p->remote_limit)
            .count;
    struct load serial = {0};
    for (int i = 1; i <= ladder->top; i++)
        add_rung(&serial, &ladder->rungs[i], share_bytes(p->bytes, ladder->rungs[i].busiest));
    /* Once the pipeline is full, the stages of different hosts overlap. */
    const uint64_t host_bytes = p->bytes - p->bytes / (uint64_t)atlas->hosts.count;
    const uint64_t steady = MIN(host_bytes / (uint64_t)atlas->hosts.least, serial.rank_bytes);
    const uint64_t filling = (serial.rank_bytes - steady) / pieces;
    const uint64_t rank_bytes = passes * (steady + filling);
    return (struct load){
        .local_rounds = passes * serial.local_rounds * pieces,
        .local_messages = passes * serial.local_messages * pieces,
        .rounds = passes * serial.rounds + pieces - 1,
        .posts = MAX(passes * serial.posts * pieces, rank_bytes / p->remote_limit),
        .copied = passes * (serial.copied + steady),
        .rank_bytes = rank_bytes,
        .host_bytes = passes * (host_bytes + filling),
        .group_bytes =
            passes * (layering == BY_GROUP ? p->block * (uint64_t)atlas->groups.most : p->bytes),
    };
}

static struct load load(const struct problem *p, enum layering layering)
{
    if (p->collective == ANAX_ALLTOALL)
        return load_of_relay(p, p->atlas->ladders[layering]);
    const bool has_blocks = p->collective == ANAX_ALLGATHER || p->collective == ANAX_REDUCE_SCATTER;
    /* A size stands for those up to its double. */
    return has_blocks || p->bytes >= LEADERS_MOST_BYTES ? load_of_climb(p, layering)
                                                        : load_of_leaders(p);
}

static anax_status run_two_level(const struct team *team, const anax_arguments *arguments)
{
    return run(team, BY_HOST, arguments);
}

static anax_status run_dragonfly(const struct team *team, const anax_arguments *arguments)
{
    return run(team, BY_GROUP, arguments);
}

static struct load load_two_level(const struct problem *p)
{
    return load(p, BY_HOST);
}

static struct load load_dragonfly(const struct problem *p)
{
    return load(p, BY_GROUP);
}

const struct algorithm two_level = {"two_level", run_two_level, NULL, ROUNDS_ONCE, load_two_level};
const struct algorithm dragonfly = {"dragonfly", run_dragonfly, NULL, ROUNDS_ONCE, load_dragonfly};
