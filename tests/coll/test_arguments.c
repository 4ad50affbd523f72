/* What collectives refuse, and what they must accept. Only one rank makes the bad calls, so if any
 * counted as a call, the good one after it would be a mismatch. */
#include "survey.h"

#include <string.h>
#include <sys/mman.h>

static const anax_config impatient = {sizeof(anax_config), .timeout = 20};

enum { RANKS = 3, ROOT = 1, COUNT = 8 };

struct attempt {
    anax_comm *comm;
    anax_stream *stream;
    anax_arguments good;
};

/* Makes the call with one field changed. */
#define EXPECT_REFUSED_WITH(attempt, field, value, cause)                                          \
    do {                                                                                           \
        anax_arguments bad = (attempt)->good;                                                      \
        bad.field = value;                                                                         \
        EXPECT_REFUSED(issue((attempt)->comm, &bad, (attempt)->stream), cause);                    \
        EXPECT_ERROR_HAS("%s", anax_collective_name(bad.collective));                              \
    } while (0)

static void spoil_scalars(const struct attempt *attempt)
{
    const anax_collective collective = attempt->good.collective;
    EXPECT_REFUSED_WITH(attempt, type, (anax_dtype)TYPE_COUNT, "12 is not an element type");
    EXPECT_REFUSED_WITH(attempt, type, (anax_dtype)-1, "-1 is not an element type");
    if (is_reduction(collective)) {
        EXPECT_REFUSED_WITH(attempt, op, (anax_op)OP_COUNT, "8 is not a reduction operator");
        EXPECT_REFUSED_WITH(attempt, op, ANAX_BXOR, "bxor takes integers, not f32");
    }
    if (has_root(collective)) {
        EXPECT_REFUSED_WITH(attempt, root, RANKS, "the root is 3");
        EXPECT_REFUSED_WITH(attempt, root, -1, "the root is -1");
    }
    if (!has_counts(collective) || has_root(collective)) {
        EXPECT_REFUSED_WITH(attempt, count, SIZE_MAX, "overflow");
        EXPECT_REFUSED_WITH(attempt, count, SIZE_MAX / 4 + 2, "overflow"); /* wraps to 4 bytes */
    }
    if (!has_counts(collective) && !counts_whole_vector(collective))
        EXPECT_REFUSED_WITH(attempt, count, (size_t)1 << 54, "3 blocks of");
    if (has_counts(collective) && has_root(collective))
        EXPECT_REFUSED_WITH(attempt, count, COUNT - 1, "sends to itself");
}

static ptrdiff_t own_block_at(const struct call *call, const struct buffer *buffer)
{
    return block_data(call, buffer, buffer->blocks > 1 ? call->rank : 0) - buffer->data;
}

static void spoil_buffers(const struct attempt *attempt, const struct call *call)
{
    const char *send = attempt->good.send;
    char *recv = attempt->good.recv;
    EXPECT_REFUSED_WITH(attempt, recv, NULL, "is NULL");
    EXPECT_REFUSED_WITH(attempt, recv, recv + 1, "not aligned for f32");
    if (attempt->good.collective == ANAX_BROADCAST)
        return;
    EXPECT_REFUSED_WITH(attempt, send, NULL, "`send` is NULL");
    EXPECT_REFUSED_WITH(attempt, send, send + 2, "not aligned for f32");
    const char *in_place = recv + own_block_at(call, &call->recv) - own_block_at(call, &call->send);
    EXPECT_REFUSED_WITH(attempt, send, in_place + sizeof(float), "overlap");
    /* Only the buffers of a whole vector, or of an alltoall, may start at one address on rank 1. */
    if (!counts_whole_vector(attempt->good.collective) && !has_counts(attempt->good.collective) &&
        attempt->good.collective != ANAX_ALLTOALL)
        EXPECT_REFUSED_WITH(attempt, send, recv, "overlap");
}

static void spoil_arrays(const struct attempt *attempt)
{
    static const size_t huge[RANKS] = {SIZE_MAX, COUNT, COUNT};
    static const size_t wrapping[RANKS] = {SIZE_MAX / 2, COUNT, SIZE_MAX / 2};
    static const size_t overlapping[RANKS] = {COUNT - 1, 2 * COUNT, 0};
    if (attempt->good.send_counts) {
        EXPECT_REFUSED_WITH(attempt, send_counts, NULL, "counts");
        EXPECT_REFUSED_WITH(attempt, send_counts, wrapping, "overflows");
        EXPECT_REFUSED_WITH(attempt, send_offsets, huge, "block 0 of `send`");
    }
    if (attempt->good.recv_counts) {
        EXPECT_REFUSED_WITH(attempt, recv_counts, NULL, "counts");
        EXPECT_REFUSED_WITH(attempt, recv_counts, wrapping, "overflows");
        EXPECT_REFUSED_WITH(attempt, recv_offsets, huge, "block 0 of `recv`");
        EXPECT_REFUSED_WITH(attempt, recv_offsets, overlapping, "0 and 2 of `recv` overlap");
    }
}

static void spoil_every_argument(struct rank *self)
{
    anax_stream *streams[2] = {NULL};
    EXPECT_OK(anax_stream_create(&streams[1]));
    for (anax_collective collective = 0; anax_collective_name(collective); collective++)
        for (size_t i = 0; i < LENGTH(streams); i++) {
            const struct trial trial = {collective,   .count = COUNT, ANAX_F32,
                                        .root = ROOT, .seed = i,      .is_queued = true};
            struct call call;
            call_prepare(&call, self->comm, &trial);
            const struct attempt attempt = {self->comm, streams[i], call.arguments};
            EXPECT_REFUSED(issue(NULL, &call.arguments, streams[i]), "comm");
            if (self->rank == ROOT && collective != ANAX_BARRIER) {
                spoil_scalars(&attempt);
                spoil_buffers(&attempt, &call);
                spoil_arrays(&attempt);
            }
            call_finish(&call, NOTHING_IS_WRITTEN);
            trial_run(self->comm, &trial, streams[i]);
        }
    EXPECT_OK(anax_stream_destroy(streams[1]));
}

static void a_refusal_names_its_cause_and_changes_nothing(void **state)
{
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = spoil_every_argument, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void pass_rubbish_where_ignored(struct rank *self)
{
    char *page = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(page != MAP_FAILED);
    for (struct forced forced = {0}; force_next(self->comm, &forced);) {
        struct call call;
        call_prepare(&call, self->comm,
                     &(struct trial){forced.collective, .count = 5000, ANAX_F32, .root = ROOT});
        anax_arguments *arguments = &call.arguments;
        if (call.send.blocks == 0) {
            arguments->send = page + 1;
            arguments->send_counts = arguments->send_offsets = (const size_t *)page;
        }
        if (call.recv.blocks == 0) {
            arguments->recv = page + 1;
            arguments->recv_counts = arguments->recv_offsets = (const size_t *)page;
        }
        EXPECT_OK(issue(self->comm, arguments, NULL));
        call_finish(&call, RESULT_IS_RIGHT);
    }
    munmap(page, PAGE_BYTES);
}

static void what_only_the_root_needs_is_ignored_elsewhere(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 5, .run = pass_rubbish_where_ignored, .config = &impatient);
}

/* A copy of the buffer that ends where an inaccessible page begins, and cannot be written if it is
 * an input. Guard bytes show neither a read past the end nor an input that is changed and restored.
 */
static char *fence_in(const struct call *call, const struct buffer *buffer, char *pages,
                      size_t room, size_t *bytes)
{
    *bytes = 0;
    for (int block = 0; block < buffer->blocks; block++)
        if (buffer->counts[block])
            *bytes = MAX(*bytes, (buffer->offsets[block] + buffer->counts[block]) *
                                     element_bytes(call->trial.type));
    EXPECT(*bytes <= room);
    EXPECT_EQ(mprotect(pages, room, PROT_READ | PROT_WRITE), 0);
    if (*bytes)
        memcpy(pages + room - *bytes, buffer->data, *bytes);
    if (buffer == &call->send)
        EXPECT_EQ(mprotect(pages, room, PROT_READ), 0);
    return pages + room - *bytes;
}

static void run_against_fences(struct rank *self)
{
    const size_t room = 64 * KIB; /* a whole number of pages on any machine */
    char *pages = mmap(NULL, 4 * room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(pages != MAP_FAILED);
    struct random random = random_seeded(0);
    for (struct forced forced = {0}; force_next(self->comm, &forced);)
        for (int i = 0; i < 20; i++) {
            struct trial trial = random_trial(&random, forced.collective, self->size);
            trial.count = random_below(&random, i ? 258 : 2000);
            trial.placing = OUT_OF_PLACE;
            struct call call;
            size_t bytes;
            call_prepare(&call, self->comm, &trial);
            call.arguments.send = fence_in(&call, &call.send, pages, room, &bytes);
            call.arguments.recv = fence_in(&call, &call.recv, pages + 2 * room, room, &bytes);
            EXPECT_OK(issue(self->comm, &call.arguments, NULL));
            if (bytes)
                memcpy(call.recv.data, call.arguments.recv, bytes);
            call_finish(&call, RESULT_IS_RIGHT);
        }
    munmap(pages, 4 * room);
}

static void inputs_may_be_read_only_and_buffers_may_end_at_a_page(void **state)
{
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = run_against_fences, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void change_arrays_once_queued(struct rank *self)
{
    anax_stream *stream;
    EXPECT_OK(anax_stream_create(&stream));
    size_t counts[RANKS] = {1, 0, 2}, offsets[RANKS] = {2, SIZE_MAX, 0};
    const int own[2] = {10 * self->rank + 1, 10 * self->rank + 2};
    int all[3] = {0};
    if (self->rank == 0) /* the others' calls cannot end before this */
        ranks_meet(self);
    EXPECT_OK(anax_allgatherv(self->comm, own, all, counts, offsets, ANAX_I32, stream));
    memset(counts, 0xff, sizeof counts);
    memset(offsets, 0xff, sizeof offsets);
    if (self->rank != 0)
        ranks_meet(self);
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT(all[0] == 21 && all[1] == 22 && all[2] == 1);
}

static void arrays_are_copied_and_an_empty_block_may_have_any_offset(void **state)
{
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = change_arrays_once_queued, .config = &impatient);
}

/* Even elements of one array are sent, and odd ones received. */
static void interleave_in_one_array(struct rank *self)
{
    static const size_t counts[RANKS] = {1, 1, 1}, even[RANKS] = {0, 2, 4}, odd[RANKS] = {1, 3, 5};
    const char *algorithm;
    for (int index = 0; (algorithm = anax_algorithm_name(ANAX_ALLTOALLV, index)); index++) {
        int values[2 * RANKS] = {0};
        for (int peer = 0; peer < RANKS; peer++)
            values[even[peer]] = 10 * self->rank + peer;
        force(self->comm, ANAX_ALLTOALLV, algorithm);
        EXPECT_OK(
            anax_alltoallv(self->comm, values, counts, even, values, counts, odd, ANAX_I32, NULL));
        for (int peer = 0; peer < RANKS; peer++)
            EXPECT(values[even[peer]] == 10 * self->rank + peer &&
                   values[odd[peer]] == 10 * peer + self->rank);
    }
}

static void blocks_of_send_and_recv_may_interleave(void **state)
{
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = interleave_in_one_array, .config = &impatient);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_names_its_cause_and_changes_nothing),
        cmocka_unit_test(what_only_the_root_needs_is_ignored_elsewhere),
        cmocka_unit_test(inputs_may_be_read_only_and_buffers_may_end_at_a_page),
        cmocka_unit_test(arrays_are_copied_and_an_empty_block_may_have_any_offset),
        cmocka_unit_test(blocks_of_send_and_recv_may_interleave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
