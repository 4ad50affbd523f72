/* Each rank owns one block, reduces it from all ranks in one pass, and writes the result to all
 * ranks in that same pass.
 *
 * If every buffer is shareable, that pass reads and writes the buffers themselves. Otherwise each
 * rank stages the blocks that it does not own in its slots, the owners put the results in the very
 * same places, and it copies them out. A cache line thus makes one round trip between two cores. */
#include "coll/allgather/allgather.h"
#include "coll/allreduce/allreduce.h"
#include "coll/network/patterns.h"
#include "coll/steps/fold.h"
#include "coll/steps/share.h"

/* Three rounds are under way at once: being staged, being reduced and being copied out. */
enum { ROUNDS_IN_SLOTS = 4 };
enum { NOTIFY_STAGED = FIRST_NOTIFY, NOTIFY_REDUCED };

struct job {
    const struct team *team;
    struct reduction reduction;
    struct blocks blocks;
    const char *send;
    char *recv;
    size_t slot_bytes;
    struct offer offers[MOST_DIRECT];
    anax_source sources[MOST_DIRECT];
    anax_destination destinations[MOST_DIRECT];
};

static bool lends_both(const struct offer *offer)
{
    return is_lent(offer->readable) && is_lent(offer->writable);
}

/* The peers' operands are set. */
static void reduce_own(struct job *job, size_t at, size_t bytes)
{
    const struct team *team = job->team;
    const anax_dtype type = job->reduction.type;
    at += block_at(&job->blocks, team->me);
    job->sources[team->me] = (anax_source){advance(job->send, at), type};
    job->destinations[team->me] = (anax_destination){advance(job->recv, at), type, team->cold};
    const anax_move_spec move =
        move_of(bytes >> dtype_shift(type), job->sources, team->size, job->destinations, team->size,
                job->reduction.op, job->reduction.divisor);
    anax_move(&move, team->stream);
}

static anax_status reduce_in_place(struct job *job)
{
    const struct team *team = job->team;
    const size_t at = block_at(&job->blocks, team->me), bytes = block_bytes(&job->blocks, team->me);
    FOR_EACH_PEER (peer, team) {
        const struct offer *offer = &job->offers[peer];
        const int rank = team_rank(team, peer);
        job->sources[peer] =
            (anax_source){borrow(rank, ref_advance(offer->readable, at), bytes, team->stream),
                          job->reduction.type};
        job->destinations[peer] =
            (anax_destination){borrow(rank, ref_advance(offer->writable, at), bytes, team->stream),
                               job->reduction.type, team->cold};
    }
    reduce_own(job, 0, bytes);
    return meet_all(team);
}

static char *slot_of(const struct job *job, int stager, int owner, size_t round)
{
    const size_t place =
        (size_t)(owner - (owner > stager)) * ROUNDS_IN_SLOTS + round % ROUNDS_IN_SLOTS;
    return team_slots(job->team, stager) + place * job->slot_bytes;
}

static struct chunk piece_of(const struct job *job, int owner, size_t round)
{
    return chunk_of(block_bytes(&job->blocks, owner), job->slot_bytes, round);
}

static void stage(const struct job *job, int owner, size_t round)
{
    const struct chunk piece = piece_of(job, owner, round);
    copy_bytes(job->team, slot_of(job, job->team->me, owner, round),
               advance(job->send, block_at(&job->blocks, owner) + piece.at), piece.bytes, 0);
}

static void reduce_round(struct job *job, size_t round)
{
    const struct team *team = job->team;
    FOR_EACH_PEER (peer, team) {
        if (round > 0 || lends_both(&job->offers[peer]))
            await_record(team, peer, NOTIFY_STAGED);
        char *slot = slot_of(job, peer, team->me, round);
        job->sources[peer] = (anax_source){slot, job->reduction.type};
        job->destinations[peer] = (anax_destination){slot, job->reduction.type, 0};
    }
    const struct chunk piece = piece_of(job, team->me, round);
    reduce_own(job, piece.at, piece.bytes);
    FOR_EACH_PEER (peer, team)
        record_to(team, peer, NOTIFY_REDUCED);
}

static anax_status copy_round_out(const struct job *job, size_t round)
{
    const struct team *team = job->team;
    FOR_EACH_PEER (owner, team) {
        const struct chunk piece = piece_of(job, owner, round);
        TRY(await_record(team, owner, NOTIFY_REDUCED));
        copy_bytes(team, advance(job->recv, block_at(&job->blocks, owner) + piece.at),
                   slot_of(job, team->me, owner, round), piece.bytes, team->cold);
    }
    return ANAX_OK;
}

static void stage_round(const struct job *job, size_t round)
{
    FOR_EACH_PEER (owner, job->team) {
        stage(job, owner, round);
        record_to(job->team, owner, NOTIFY_STAGED);
    }
}

/* Round 0 has been staged. */
static anax_status reduce_in_slots(struct job *job)
{
    const size_t rounds = MAX(divide_up(job->blocks.each, job->slot_bytes), 1);
    for (size_t round = 0; round <= rounds; round++) {
        if (round + 1 < rounds)
            stage_round(job, round + 1);
        if (round < rounds)
            reduce_round(job, round);
        if (round > 0)
            TRY(copy_round_out(job, round - 1));
    }
    return ANAX_OK;
}

static size_t choose_slot_bytes(const struct team *team)
{
    const size_t room = SLOTS_BYTES / ROUNDS_IN_SLOTS >> ceil_log2((uint64_t)team->size - 1);
    return team->is_crowded ? room : MIN(room, 64 * KIB); /* all slots then fit in L2 */
}

/* The same order of reduction, where memory cannot be shared. */
static anax_status run_by_mail(const struct job *job)
{
    const struct team *team = job->team;
    char *own = advance(job->recv, block_at(&job->blocks, team->me));
    TRY(fold_blocks(team, &job->reduction, job->send, &job->blocks, team->size, own));
    const struct deal deal = allgather_deal(team, own, job->recv, &job->blocks, team->size);
    return deal_eagerly(team, &deal);
}

static anax_status run(const struct team *team, const anax_arguments *arguments)
{
    const size_t bytes = dtype_bytes(arguments->type, arguments->count);
    struct job job; /* too large to clear */
    job.team = team;
    job.reduction = reduction_of(team, arguments);
    job.blocks = blocks_split(bytes, team->size);
    job.send = arguments->send;
    job.recv = arguments->recv;
    if (!team->is_local)
        return run_by_mail(&job);
    job.slot_bytes = choose_slot_bytes(team);

    /* A rank with ordinary memory knows the outcome, so it stages first, and its offer says so. */
    const struct offer own = {lend(job.send, bytes, team->stream),
                              lend(job.recv, bytes, team->stream)};
    bool all_lend = lends_both(&own);
    FOR_EACH_PEER (peer, team) {
        if (!all_lend)
            stage(&job, peer, 0);
        post_offer(team, peer, &own);
    }
    FOR_EACH_PEER (peer, team) {
        TRY(take_offer(team, peer, &job.offers[peer]));
        all_lend &= lends_both(&job.offers[peer]);
    }
    if (all_lend)
        return reduce_in_place(&job);
    if (lends_both(&own))
        stage_round(&job, 0);
    return reduce_in_slots(&job);
}

static struct cost cost(const struct problem *p)
{
    return (struct cost){2, 4 * p->peers, 5 * p->peers * p->block / 2};
}

static uint64_t ns_across_hosts(const struct problem *p)
{
    return all_pairs_ns(p, p->block, REDUCING) + all_pairs_ns(p, p->block, COPYING);
}

const struct algorithm allreduce_direct = {"direct", run, cost, ns_across_hosts,
                                           .flags = KEEPS_ORDER | ROUNDS_ONCE};
