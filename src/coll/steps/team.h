/* What built-in algorithms are written with. All of it rests on the public tasks alone.
 *
 * Tasks on an operator's stream do nothing after a failure, so algorithms check a result only where
 * they branch on it, and the engine reports the rest. */
#ifndef ANAX_COLL_STEPS_TEAM_H
#define ANAX_COLL_STEPS_TEAM_H

#include "base/dtype.h"

#include <anax/algorithm.h>
#include <anax/channel.h>
#include <anax/operator.h>
#include <anax/window.h>

/* The scratch window starts with slots that peers touch. The rest is this rank's workspace. */
#define SLOTS_BYTES MIB

#define SMALLEST_CHUNK (4 * KIB)

/* The most members of a team that use each other's memory directly. */
enum { MOST_DIRECT = ANAX_MAX_OPERANDS };

/* Of the two that built-in algorithms have to themselves. */
enum { FIRST_NOTIFY = ANAX_CHANNEL_NOTIFIES - 2 };

struct atlas;
struct hierarchy;
struct workspace;

/* Some or all of the ranks, in one call. Members are numbered from 0. */
struct team {
    anax_comm *comm;
    anax_stream *stream;
    const int *ranks; /* of the members; NULL if they are the ranks themselves */
    int size, me;
    bool is_local;    /* all on one host, and at most MOST_DIRECT */
    bool is_crowded;  /* ranks outnumber CPUs, so handing over is dear and chunks should be large */
    bool is_one_host; /* the whole communicator */
    uint32_t cold;    /* ANAX_COLD if the result is too large to stay in the cache */
    size_t post_limit;       /* that holds for every pair of members */
    anax_channel **channels; /* by rank, for the first MOST_DIRECT; NULL until used */
    char *work;
    size_t work_bytes;
    struct hierarchy **hierarchy; /* where the communicator keeps it once it is built */
    const struct atlas *atlas;
    const int *host_of_rank;
    size_t remote_limit; /* of a post to another host */
    struct workspace *workspace;
};

/* `ranks` is as in a team. */
static inline struct team team_within(const struct team *all, const int *ranks, int size, int me)
{
    struct team team = *all;
    team.ranks = ranks;
    team.size = size;
    team.me = me;
    return team;
}

/* A result of this size would push itself out of the cache before its reader got to it. */
static inline uint32_t cold_if_large(size_t bytes)
{
    return bytes >= 4 * MIB ? ANAX_COLD : 0;
}

static inline int team_rank(const struct team *team, int member)
{
    return team->ranks ? team->ranks[member] : member;
}

/* The member `distance` places on, going round. The distance is within -size and size. */
static inline int team_after(const struct team *team, int member, int distance)
{
    const int sum = member + distance;
    return sum < 0 ? sum + team->size : sum >= team->size ? sum - team->size : sum;
}

/* Whether a member is on another host. */
static inline bool team_is_far(const struct team *team, int member)
{
    return UNLIKELY(!team->is_one_host) && team->host_of_rank[team_rank(team, member)] !=
                                               team->host_of_rank[team_rank(team, team->me)];
}

/* The largest post to one member. */
static inline size_t team_limit(const struct team *team, int member)
{
    return team_is_far(team, member) ? team->remote_limit : team->post_limit;
}

COLD anax_channel *team_open_channel(const struct team *team, int rank);

/* Gives NULL on failure, having failed the operator. */
static inline anax_channel *team_channel(const struct team *team, int member)
{
    const int rank = team_rank(team, member);
    anax_channel *known = (unsigned)rank < MOST_DIRECT ? team->channels[rank] : NULL;
    return LIKELY(known) ? known : team_open_channel(team, rank);
}

static inline char *team_slots(const struct team *team, int member)
{
    void *slots = NULL;
    anax_window_address(anax_comm_scratch(team->comm), team_rank(team, member), &slots);
    return slots;
}

/* Visits every other member, starting with the next, so that they do not all pick on one. */
#define FOR_EACH_PEER(peer, team)                                                                  \
    for (int peer = team_after(team, (team)->me, 1); (peer) != (team)->me;                         \
         (peer) = team_after(team, peer, 1))

/* The size of the chunks in which `bytes` pass through a mailbox: small enough for an idle receiver
 * to start while the sender goes on. A power of two. Where every rank both sends and receives,
 * nobody is idle, and the largest chunks are best. */
static inline size_t chunk_for(size_t bytes, size_t post_limit, bool is_crowded)
{
    if (is_crowded)
        return post_limit;
    return MIN(post_limit, (size_t)1 << floor_log2(MAX(bytes / 2, SMALLEST_CHUNK)));
}

static inline size_t team_chunk(const struct team *team, size_t bytes)
{
    return chunk_for(bytes, team->post_limit, team->is_crowded || !team->is_one_host);
}

/* The same for one member alone. A packet is dear, so across hosts the largest chunks are best. */
static inline size_t team_chunk_for(const struct team *team, int member, size_t bytes)
{
    return team_is_far(team, member) ? team->remote_limit
                                     : chunk_for(bytes, team->post_limit, team->is_crowded);
}

/* The widest stripe of every member's block that the workspace holds at once. A power of two. */
static inline size_t team_stripe(const struct team *team)
{
    return team->work_bytes >> ceil_log2((uint64_t)team->size);
}

/* The workspace at which that stripe is a whole block. */
static inline size_t team_stripe_room(const struct team *team, size_t block)
{
    return MIN(block, GIB) << ceil_log2((uint64_t)team->size);
}

/* One chunk of a message. Even an empty message has a first one, which shows the signature. */
struct chunk {
    bool exists;
    size_t at, bytes;
};

static inline struct chunk chunk_of(size_t total, size_t chunk_bytes, size_t index)
{
    const size_t at = MIN(index * chunk_bytes, total);
    return (struct chunk){index == 0 || at < total, at, MIN(chunk_bytes, total - at)};
}

/* Pointer arithmetic that is defined for the NULL of an empty buffer too. */
static inline char *advance(const void *buffer, size_t bytes)
{
    return bytes ? (char *)buffer + bytes : (char *)buffer;
}

/* How a buffer divides among the members. */
struct blocks {
    const size_t *counts, *offsets; /* in elements; if NULL, the next two apply */
    size_t each, total;             /* in bytes; the last blocks may be short or empty */
    unsigned shift;
};

static inline struct blocks blocks_of(const size_t *counts, const size_t *offsets,
                                      const anax_arguments *arguments, int members)
{
    const size_t each = dtype_bytes(arguments->type, arguments->count);
    return (struct blocks){counts, offsets, each, each * (size_t)members,
                           dtype_shift(arguments->type)};
}

static inline struct blocks send_blocks(const struct team *team, const anax_arguments *arguments)
{
    return blocks_of(arguments->send_counts, arguments->send_offsets, arguments, team->size);
}

static inline struct blocks recv_blocks(const struct team *team, const anax_arguments *arguments)
{
    return blocks_of(arguments->recv_counts, arguments->recv_offsets, arguments, team->size);
}

/* Nearly equal blocks that do not share cache lines. */
static inline struct blocks blocks_split(size_t bytes, int parts)
{
    return (struct blocks){.each = round_up(divide_up(bytes, (size_t)parts), 64), .total = bytes};
}

static inline size_t block_at(const struct blocks *blocks, int index)
{
    return blocks->counts ? blocks->offsets[index] << blocks->shift
                          : MIN((size_t)index * blocks->each, blocks->total);
}

static inline size_t block_bytes(const struct blocks *blocks, int index)
{
    return blocks->counts ? blocks->counts[index] << blocks->shift
                          : MIN(blocks->each, blocks->total - block_at(blocks, index));
}

static inline size_t largest_block(const struct blocks *blocks, int members)
{
    size_t largest = block_bytes(blocks, 0);
    for (int i = 1; blocks->counts && i < members; i++)
        largest = MAX(largest, block_bytes(blocks, i));
    return largest;
}

struct reduction {
    anax_dtype type;
    anax_dtype result_type; /* wider than `type` where more is still to be added */
    anax_op op;
    uint32_t divisor; /* for the last step only */
};

static inline struct reduction reduction_of(const struct team *team,
                                            const anax_arguments *arguments)
{
    const bool averages = arguments->op == ANAX_AVG;
    return (struct reduction){arguments->type, arguments->type, averages ? ANAX_SUM : arguments->op,
                              averages ? (uint32_t)team->size : 0};
}

static inline anax_move_spec move_of(size_t count, const anax_source *sources, int source_count,
                                     const anax_destination *destinations, int destination_count,
                                     anax_op op, uint32_t divisor)
{
    return (anax_move_spec){sizeof(anax_move_spec), count, sources, destinations, source_count,
                            destination_count,      op,    divisor};
}

/* The macros below are macros so that a recording shows the line of the algorithm. */

#define post_chunk(team, member, total, from, bytes)                                               \
    anax_post(team_channel(team, member), &((anax_envelope){0, total}), from, bytes, (team)->stream)

#define take_chunk(team, member, total, to, bytes, flags)                                          \
    take_bytes_at(team_channel(team, member), &((anax_envelope){0, total}), to, bytes, flags,      \
                  (team)->stream, ANAX_HERE)

#define signal_to(team, member) anax_post(team_channel(team, member), NULL, NULL, 0, (team)->stream)
#define await_signal(team, member)                                                                 \
    anax_take(team_channel(team, member), NULL, NULL, 0, (team)->stream)

#define record_to(team, member, index)                                                             \
    anax_channel_record(team_channel(team, member), index, (team)->stream)
#define await_record(team, member, index)                                                          \
    anax_channel_wait(team_channel(team, member), index, ANAX_DEFAULT_TIMEOUT, (team)->stream)

/* Does nothing if the bytes are where they belong. */
#define copy_bytes(team, to, from, bytes, flags)                                                   \
    copy_bytes_at(to, from, bytes, flags, (team)->stream, ANAX_HERE)

static inline anax_status take_bytes_at(anax_channel *channel, const anax_envelope *envelope,
                                        void *to, size_t bytes, uint32_t flags, anax_stream *stream,
                                        const char *site)
{
    if (!flags)
        return anax_take_at(channel, envelope, to, bytes, stream, site);
    const anax_source source = {NULL, ANAX_U8};
    const anax_destination destination = {to, ANAX_U8, flags};
    const anax_move_spec move = move_of(bytes, &source, 1, &destination, 1, ANAX_SUM, 0);
    return anax_take_move_at(channel, envelope, &move, stream, site);
}

static inline anax_status copy_bytes_at(void *to, const void *from, size_t bytes, uint32_t flags,
                                        anax_stream *stream, const char *site)
{
    if (to == from || bytes == 0)
        return ANAX_OK;
    if (!flags)
        return anax_copy_at(to, from, bytes, stream, site);
    const anax_source source = {from, ANAX_U8};
    const anax_destination destination = {to, ANAX_U8, flags};
    const anax_move_spec move = move_of(bytes, &source, 1, &destination, 1, ANAX_SUM, 0);
    return anax_move_at(&move, stream, site);
}

NOINLINE anax_status meet_many(const struct team *team);

/* A barrier by dissemination: in step s, each member signals the one 2^s places on. */
anax_status meet_by_doubling(const struct team *team);

/* Signals every peer and waits to hear from each: a barrier, which also ends a loan of buffers.
 * Posts beat notifies here, since each has a fresh cache line that its sender can claim early. */
static inline anax_status meet_all(const struct team *team)
{
    if (team->size != 2)
        return meet_many(team);
    anax_channel *channel = team_channel(team, !team->me);
    anax_stream *stream = team->stream;
    anax_post(channel, NULL, NULL, 0, stream);
    return anax_take(channel, NULL, NULL, 0, stream);
}

/* to = from / divisor, from one type to another. */
#define convert(team, to, to_type, from, from_type, count, divisor)                                \
    anax_move(&((anax_move_spec){sizeof(anax_move_spec), count, &(anax_source){from, from_type},   \
                                 &(anax_destination){to, to_type, 0}, 1, 1, ANAX_SUM, divisor}),   \
              (team)->stream)

#endif
