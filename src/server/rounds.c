#include "server/rounds.h"

#include "base/sized.h"
#include "coll/buffers.h"
#include "coll/steps/team.h"
#include "engine/comm.h"

#include <anax/collectives.h>
#include <stdlib.h>

/* One count and one offset for each rank, in elements. */
struct layout {
    size_t *counts, *offsets;
};

struct rounds {
    anax_comm *comm;
    anax_rounds_spec spec;            /* with its defaults filled in, and without its arrays */
    uint32_t parts;                   /* of each round */
    struct layout send, recv;         /* in round 0 */
    struct layout send_now, recv_now; /* room for the round being issued */
    size_t arrays[];
};

enum { LAYOUTS = 4 };

static bool is_all_to_all(const anax_rounds_spec *spec)
{
    return spec->collective == ANAX_ALLTOALL || spec->collective == ANAX_ALLTOALLV;
}

static bool reduces(const anax_rounds_spec *spec)
{
    return spec->collective == ANAX_ALLREDUCE || spec->collective == ANAX_REDUCE_SCATTER;
}

/* Only the V all-to-all can leave out some pairs of ranks. */
static bool picks_pairs(const anax_rounds_spec *spec)
{
    return spec->step || spec->skips_own_block;
}

static anax_status check_spec(const anax_rounds_spec *spec)
{
    CHECK_SIZED(anax_rounds_spec, spec);
    const char *name = anax_collective_name(spec->collective);
    if (!is_all_to_all(spec) && !reduces(spec) && spec->collective != ANAX_ALLGATHER)
        return REFUSE("a server runs allreduce, allgather, reduce_scatter, alltoall and alltoallv, "
                      "but not %s",
                      name ? name : "an unknown collective");
    TRY(check_count(spec->type, spec->count));
    TRY(check_count(spec->type, spec->stride));
    if (reduces(spec))
        TRY(check_op(spec->type, spec->op));
    if (spec->stride && spec->stride < spec->count)
        return REFUSE("the stride %zu is less than the count %zu, so blocks would overlap",
                      spec->stride, spec->count);
    if ((spec->step && !is_all_to_all(spec)) || (spec->skips_own_block && reduces(spec)))
        return REFUSE("%s does not take `%s`", name, spec->step ? "step" : "skips_own_block");
    if (spec->collective == ANAX_ALLTOALLV) {
        REQUIRE(spec->send_counts);
        REQUIRE(spec->recv_counts);
    }
    return ANAX_OK;
}

/* Sums that overflow are caught by check_extent, since one of their terms is then too large. */
static void lay_out_given(struct layout layout, int ranks, const size_t *counts,
                          const size_t *offsets)
{
    size_t sum = 0;
    for (int rank = 0; rank < ranks; sum += counts[rank++]) {
        layout.counts[rank] = counts[rank];
        layout.offsets[rank] = offsets ? offsets[rank] : sum;
    }
}

/* With a stride of 0, all blocks are the same one. */
static void lay_out_evenly(struct layout layout, int ranks, size_t count, size_t stride)
{
    for (int rank = 0; rank < ranks; rank++) {
        layout.counts[rank] = count;
        layout.offsets[rank] = (size_t)rank * stride;
    }
}

static void lay_out(struct rounds *rounds, const anax_rounds_spec *given)
{
    const anax_rounds_spec *spec = &rounds->spec;
    const int ranks = rounds->comm->size;
    if (spec->collective == ANAX_ALLTOALLV) {
        lay_out_given(rounds->send, ranks, given->send_counts, given->send_offsets);
        lay_out_given(rounds->recv, ranks, given->recv_counts, given->recv_offsets);
        return;
    }
    const bool sends_blocks = is_all_to_all(spec) || spec->collective == ANAX_REDUCE_SCATTER;
    lay_out_evenly(rounds->send, ranks, spec->count, sends_blocks ? spec->stride : 0);
    lay_out_evenly(rounds->recv, ranks, spec->count, reduces(spec) ? 0 : spec->stride);
}

/* Gives the bytes that all rounds together span. */
static anax_status check_extent(const struct rounds *rounds, const char *name, const void *buffer,
                                struct layout layout, size_t *bytes)
{
    const anax_rounds_spec *spec = &rounds->spec;
    const size_t most = MOST_BYTES >> dtype_shift(spec->type);
    size_t end = 0;
    for (int rank = 0; rank < rounds->comm->size; rank++) {
        const size_t count = layout.counts[rank], offset = layout.offsets[rank];
        if (count == 0)
            continue;
        if (count > most / spec->repeat || offset > most - count * spec->repeat)
            return REFUSE("%u rounds of block %d of %s (count %zu, offset %zu) overflow the size "
                          "of a buffer",
                          spec->repeat, rank, name, count, offset);
        end = MAX(end, offset + count * spec->repeat);
    }
    *bytes = dtype_bytes(spec->type, end);
    return check_user_buffer(name, buffer, spec->type, end);
}

static bool is_in_place(const struct rounds *rounds)
{
    const anax_rounds_spec *spec = &rounds->spec;
    const int me = rounds->comm->rank;
    if (spec->collective == ANAX_ALLTOALLV) /* a layout's offsets follow its counts */
        return spec->send == spec->recv && !memcmp(rounds->send.counts, rounds->recv.counts,
                                                   2 * (size_t)rounds->comm->size * sizeof(size_t));
    return (uintptr_t)spec->send + dtype_bytes(spec->type, rounds->send.offsets[me]) ==
           (uintptr_t)spec->recv + dtype_bytes(spec->type, rounds->recv.offsets[me]);
}

static anax_status check_buffers(const struct rounds *rounds)
{
    const anax_rounds_spec *spec = &rounds->spec;
    const int me = rounds->comm->rank;
    size_t sent, received;
    TRY(check_extent(rounds, "`send`", spec->send, rounds->send, &sent));
    TRY(check_extent(rounds, "`recv`", spec->recv, rounds->recv, &received));
    if (rounds->send.counts[me] != rounds->recv.counts[me] && !spec->skips_own_block)
        return REFUSE("the count that rank %d sends to itself is %zu, but it expects %zu", me,
                      rounds->send.counts[me], rounds->recv.counts[me]);
    if (ranges_overlap(spec->send, sent, spec->recv, received) &&
        (picks_pairs(spec) || !is_in_place(rounds)))
        return refuse_overlap();
    if (spec->repeat > UINT32_MAX / rounds->parts)
        return REFUSE("%u rounds of %u parts each are too many", spec->repeat, rounds->parts);
    return ANAX_OK;
}

anax_status rounds_create(anax_comm *comm, const anax_rounds_spec *spec, struct rounds **rounds)
{
    TRY(check_spec(spec));
    const size_t ranks = (size_t)comm->size;
    struct rounds *made = malloc(sizeof *made + LAYOUTS * (2 * ranks * sizeof(size_t)));
    if (!made)
        return OUT_OF_MEMORY("a copy of the counts");
    made->comm = comm;
    made->spec = *spec;
    made->spec.repeat = MAX(spec->repeat, 1);
    made->spec.stride = MAX(spec->stride, spec->count);
    made->parts = spec->step ? (uint32_t)divide_up(ranks, spec->step) : 1;
    struct layout *layouts[LAYOUTS] = {&made->send, &made->recv, &made->send_now, &made->recv_now};
    for (size_t i = 0; i < LAYOUTS; i++)
        *layouts[i] =
            (struct layout){made->arrays + 2 * i * ranks, made->arrays + (2 * i + 1) * ranks};
    lay_out(made, spec);
    const anax_status status = check_buffers(made);
    if (status == ANAX_OK)
        *rounds = made;
    else
        free(made);
    return status;
}

uint32_t rounds_count(const struct rounds *rounds)
{
    return rounds->spec.repeat * rounds->parts;
}

static void place_block(struct layout now, struct layout first, int rank, size_t round, bool moves)
{
    now.counts[rank] = moves ? first.counts[rank] : 0;
    now.offsets[rank] = first.offsets[rank] + round * first.counts[rank];
}

static anax_status issue_pairs(struct rounds *rounds, size_t round, uint32_t part,
                               anax_stream *stream)
{
    const anax_rounds_spec *spec = &rounds->spec;
    const int me = rounds->comm->rank, ranks = rounds->comm->size;
    for (int distance = 0; distance < ranks; distance++) {
        const bool moves = (!spec->step || (uint32_t)distance / spec->step == part) &&
                           (distance > 0 || !spec->skips_own_block);
        place_block(rounds->send_now, rounds->send, (me + distance) % ranks, round, moves);
        place_block(rounds->recv_now, rounds->recv, (me + ranks - distance) % ranks, round, moves);
    }
    return anax_alltoallv(rounds->comm, spec->send, rounds->send_now.counts,
                          rounds->send_now.offsets, spec->recv, rounds->recv_now.counts,
                          rounds->recv_now.offsets, spec->type, stream);
}

anax_status rounds_issue(struct rounds *rounds, uint32_t round, anax_stream *stream)
{
    const anax_rounds_spec *spec = &rounds->spec;
    anax_comm *comm = rounds->comm;
    const bool is_packed = spec->stride == spec->count;
    if (picks_pairs(spec) || spec->collective == ANAX_ALLTOALLV ||
        (spec->collective == ANAX_ALLTOALL && !is_packed))
        return issue_pairs(rounds, round / rounds->parts, round % rounds->parts, stream);

    const size_t passed = dtype_bytes(spec->type, round * spec->count);
    const void *send = advance(spec->send, passed);
    void *recv = advance(spec->recv, passed);
    switch (spec->collective) {
    case ANAX_ALLGATHER:
        return is_packed ? anax_allgather(comm, send, recv, spec->count, spec->type, stream)
                         : anax_allgatherv(comm, send, recv, rounds->recv.counts,
                                           rounds->recv.offsets, spec->type, stream);
    case ANAX_REDUCE_SCATTER:
        return is_packed ? anax_reduce_scatter(comm, send, recv, spec->count, spec->type, spec->op,
                                               stream)
                         : anax_reduce_scatterv(comm, send, recv, rounds->send.counts,
                                                rounds->send.offsets, spec->type, spec->op, stream);
    case ANAX_ALLTOALL:
        return anax_alltoall(comm, send, recv, spec->count, spec->type, stream);
    default:
        return anax_allreduce(comm, send, recv, spec->count, spec->type, spec->op, stream);
    }
}
