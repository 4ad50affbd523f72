/* The notifies and mailboxes of channels. */
#include "census.h"
#include "fixtures.h"

static void a_channel_is_opened_once_and_without_its_peer(struct rank *self)
{
    if (self->rank != 0)
        return;
    for (int peer = 0; peer < self->size; peer++) {
        anax_channel *channel = channel_to(self->comm, peer, 0);
        EXPECT_EQ(anax_channel_peer(channel), peer);
        EXPECT(channel_to(self->comm, peer, 0) == channel);
        EXPECT(channel_to(self->comm, peer, ANAX_USER_LANES - 1) != channel);
    }
    EXPECT(anax_post_limit(self->comm) >= 8 * KIB);
}

static int records_for(int lane, int index)
{
    return 1 + (lane + index) % 3;
}

static void notifies_count_apart_by_lane_and_index(struct rank *self, const struct way *way)
{
    for (int lane = 0; lane < ANAX_USER_LANES; lane++)
        for (int index = 0; index < ANAX_CHANNEL_NOTIFIES; index++)
            for (int i = 0; i < records_for(lane, index); i++)
                EXPECT_OK(anax_channel_record(channel_to(self->comm, next_rank(self), lane), index,
                                              way->stream));
    for (int lane = ANAX_USER_LANES - 1; lane >= 0; lane--) {
        anax_channel *channel = channel_to(self->comm, previous_rank(self), lane);
        for (int index = 0; index < ANAX_CHANNEL_NOTIFIES; index++) {
            const int records = records_for(lane, index);
            EXPECT_OK(anax_channel_wait_until(channel, index, 0, 0, way->stream));
            EXPECT_OK(anax_channel_wait_until(channel, index, (uint64_t)records, 0, way->stream));
            for (int i = 0; i < records; i++)
                EXPECT_OK(anax_channel_wait(channel, index, 0, way->stream));
        }
    }
}

static void a_wait_beyond_the_records_times_out(struct rank *self)
{
    anax_channel *channel = channel_to(self->comm, 1 - self->rank, 0);
    if (self->rank == 1) {
        EXPECT_OK(anax_channel_record(channel, 3, NULL));
        EXPECT_OK(anax_channel_record(channel, 4, NULL));
        EXPECT_OK(anax_channel_record(channel_to(self->comm, 0, 1), 3, NULL));
    }
    ranks_meet(self);
    const double start = wall_seconds();
    if (self->rank == 0) {
        EXPECT_OK(anax_channel_wait(channel, 3, BRIEFLY, NULL));
        EXPECT_FAILS(anax_channel_wait(channel, 3, BRIEFLY, NULL), ANAX_ERR_TIMEOUT,
                     "waiting for a notify from rank 1");
        EXPECT(wall_seconds() - start >= BRIEFLY);
    } else {
        EXPECT_FAILS(anax_channel_wait(channel, 0, ANAX_FOREVER, NULL), ANAX_ERR_TIMEOUT,
                     "rank 0 timed out after 0.05 s");
    }
    EXPECT_STATUS(anax_comm_status(self->comm), ANAX_ERR_TIMEOUT);
}

static void a_queued_wait_until_takes_the_default_timeout(struct rank *self)
{
    anax_stream *stream = new_stream();
    anax_channel *loop = channel_to(self->comm, 0, 0);
    EXPECT_OK(anax_channel_record(loop, 0, stream));
    EXPECT_OK(anax_channel_wait_until(loop, 0, 2, ANAX_DEFAULT_TIMEOUT, stream));
    AWAIT(is_idle(stream));
    EXPECT_FAILS(anax_stream_destroy(stream), ANAX_ERR_TIMEOUT, "after 0.05 s");
}

static void payloads_of_every_size_arrive_whole(struct rank *self, const struct way *way)
{
    const size_t limit = anax_post_limit(self->comm);
    const size_t sizes[] = {0, 1, ANAX_POST_INLINE, ANAX_POST_INLINE + 1, 4097, limit - 1, limit};
    char *out = malloc(limit), *in = malloc(limit + 1);
    for (size_t round = 0; round < 2 * LENGTH(sizes); round++) {
        const size_t bytes = sizes[round % LENGTH(sizes)];
        const anax_envelope envelope = {round, 10 * bytes};
        fill_pattern(out, bytes, round + (uint64_t)self->rank);
        in[bytes] = 'x';
        EXPECT_OK(anax_post(channel_to(self->comm, next_rank(self), 1), &envelope, out, bytes,
                            way->stream));
        EXPECT_OK(anax_take(channel_to(self->comm, previous_rank(self), 1), &envelope, in, bytes,
                            way->stream));
        settle(way);
        EXPECT(has_pattern(in, bytes, round + (uint64_t)previous_rank(self)) && in[bytes] == 'x');
    }
    free(out);
    free(in);
}

static void a_take_gets_the_oldest_payload_with_its_tag(struct rank *self, const struct way *way)
{
    enum { TAGS = 5, PER_TAG = ANAX_MAILBOX_DEPTH, POSTS = TAGS * PER_TAG };
    anax_channel *channel = channel_to(self->comm, 1 - self->rank, 0);
    int numbers[POSTS];
    for (int i = 0; i < POSTS; i++) {
        const int at = self->rank == 0 ? i : TAGS - 1 - i / PER_TAG + TAGS * (i % PER_TAG);
        const anax_envelope envelope = {.tag = UINT64_MAX - (uint64_t)(at % TAGS)};
        numbers[at] = self->rank == 0 ? at : -1;
        EXPECT_OK(self->rank == 0
                      ? anax_post(channel, &envelope, &numbers[at], sizeof(int), way->stream)
                      : anax_take(channel, &envelope, &numbers[at], sizeof(int), way->stream));
    }
    settle(way);
    for (int i = 0; i < POSTS; i++)
        EXPECT_EQ(numbers[i], i);
}

static void a_take_can_reduce_its_payload(struct rank *self, const struct way *way)
{
    enum { COUNT = 100 };
    int32_t out[COUNT], sum[COUNT];
    for (int i = 0; i < COUNT; i++) {
        out[i] = i * (self->rank + 1);
        sum[i] = 7;
    }
    const anax_source sources[] = {{sum, ANAX_I32}, {NULL, ANAX_I32}};
    const anax_destination destination = {sum, ANAX_I32, 0};
    const anax_move_spec spec = {sizeof spec, COUNT, sources, &destination, 2, 1, ANAX_SUM, 0};
    EXPECT_OK(
        anax_post(channel_to(self->comm, next_rank(self), 0), NULL, out, sizeof out, way->stream));
    EXPECT_OK(anax_take_move(channel_to(self->comm, previous_rank(self), 0), &(anax_envelope){0},
                             &spec, way->stream));
    settle(way);
    for (int i = 0; i < COUNT; i++)
        EXPECT_EQ(sum[i], 7 + i * (previous_rank(self) + 1));
}

static void a_full_mailbox_holds_back_the_next_post(struct rank *self)
{
    anax_channel *channel = channel_to(self->comm, 1 - self->rank, 0);
    if (self->rank == 1) {
        ranks_meet(self);
        for (int i = 0, number; i <= ANAX_MAILBOX_DEPTH; i++) {
            EXPECT_OK(anax_take(channel, NULL, &number, sizeof number, NULL));
            EXPECT_EQ(number, i);
            if (i == 0)
                ranks_meet(self);
        }
        return;
    }
    int number = 0;
    for (; number < ANAX_MAILBOX_DEPTH; number++)
        EXPECT_OK(anax_post(channel, NULL, &number, sizeof number, NULL));
    anax_stream *stream = new_stream();
    EXPECT_OK(anax_post(channel, NULL, &number, sizeof number, stream));
    sleep_seconds(BRIEFLY);
    EXPECT(!is_idle(stream));
    ranks_meet(self);
    EXPECT_OK(anax_stream_destroy(stream)); /* one take makes room */
    ranks_meet(self);
}

static void post_all_then_take_all(anax_channel *loop, const size_t *sizes, size_t count)
{
    const anax_envelope envelope = {.tag = UINT64_MAX};
    char *buffer = malloc(anax_channel_post_limit(loop));
    for (size_t i = 0; i < count; i++) {
        fill_pattern(buffer, sizes[i], i);
        EXPECT_OK(anax_post(loop, &envelope, buffer, sizes[i], NULL));
    }
    for (size_t i = 0; i < count; i++) {
        EXPECT_OK(anax_take(loop, &envelope, buffer, sizes[i], NULL));
        EXPECT(has_pattern(buffer, sizes[i], i));
    }
    free(buffer);
}

/* A sender may write to the place of its next post ahead of time, but only if that is free. */
static void a_mailbox_filled_to_the_brim_loses_nothing(struct rank *self)
{
    const size_t limit = anax_post_limit(self->comm);
    const size_t whole_ring[] = {limit, limit, limit, limit - KIB, KIB};
    post_all_then_take_all(channel_to(self->comm, 0, 0), whole_ring, LENGTH(whole_ring));
    size_t all_cells[ANAX_MAILBOX_DEPTH];
    for (size_t i = 0; i < LENGTH(all_cells); i++)
        all_cells[i] = 8;
    post_all_then_take_all(channel_to(self->comm, 0, 1), all_cells, LENGTH(all_cells));
}

/* A post that did not fit would wait for ever, since its only taker is the posting thread. */
static void a_mailbox_always_has_room_for_three_of_the_largest(struct rank *self)
{
    const size_t limit = anax_post_limit(self->comm);
    anax_channel *loop = channel_to(self->comm, 0, 0);
    char *buffer = calloc(1, limit);
    for (int round = 0; round < 50; round++) {
        const size_t skew = random_below(&self->random, limit);
        EXPECT_OK(anax_post(loop, NULL, buffer, skew, NULL));
        EXPECT_OK(anax_take(loop, NULL, buffer, skew, NULL));
        for (int i = 0; i < 3; i++)
            EXPECT_OK(anax_post(loop, NULL, buffer, limit, NULL));
        for (int i = 0; i < 3; i++)
            EXPECT_OK(anax_take(loop, NULL, buffer, limit, NULL));
    }
    free(buffer);
}

struct talker {
    struct rank *self;
    uint64_t tag;
};

static void *talk(void *argument)
{
    const struct talker *talker = argument;
    anax_channel *channel = channel_to(talker->self->comm, 1 - talker->self->rank, 0);
    const anax_envelope envelope = {.tag = talker->tag};
    struct random random = random_seeded(talker->tag);
    char buffer[8 * KIB];
    for (int i = 0; i < 300; i++) {
        const uint64_t seed = random_next(&random);
        const size_t bytes = seed % (i % 2 ? sizeof buffer : ANAX_POST_INLINE);
        if (talker->self->rank == 0) {
            fill_pattern(buffer, bytes, seed);
            EXPECT_OK(anax_post(channel, &envelope, buffer, bytes, NULL));
        } else {
            EXPECT_OK(anax_take(channel, &envelope, buffer, bytes, NULL));
            EXPECT(has_pattern(buffer, bytes, seed));
        }
    }
    return NULL;
}

static void threads_share_a_mailbox_by_tag(struct rank *self)
{
    struct talker talkers[4];
    pthread_t threads[LENGTH(talkers)];
    for (size_t i = 0; i < LENGTH(talkers); i++) {
        talkers[i] = (struct talker){self, i};
        threads[i] = start_thread(talk, &talkers[i]);
    }
    for (size_t i = 0; i < LENGTH(talkers); i++)
        pthread_join(threads[i], NULL);
}

static void expect_mismatch(struct rank *self, uint64_t total, size_t bytes, const char *account)
{
    anax_comm *comm = duplicate(self->comm);
    anax_channel *channel = channel_to(comm, 1 - self->rank, 0);
    char buffer[16] = "untouched";
    if (self->rank == 0) {
        EXPECT_OK(anax_post(channel, &(anax_envelope){.total = 100}, "a payload", 8, NULL));
        EXPECT_STATUS(anax_channel_wait(channel, 0, ANAX_FOREVER, NULL), ANAX_ERR_MISMATCH);
    } else {
        EXPECT_STATUS(anax_take(channel, &(anax_envelope){.total = total}, buffer, bytes, NULL),
                      ANAX_ERR_MISMATCH);
        EXPECT_EQ(strcmp(buffer, "untouched"), 0);
    }
    EXPECT_ERROR_HAS("%s", account);
    EXPECT_OK(anax_comm_destroy(comm));
}

static void unequal_bytes_or_totals_are_a_mismatch(struct rank *self)
{
    expect_mismatch(self, 100, 4, "rank 0 sends 8 bytes, but rank 1 expects 4");
    expect_mismatch(self, 200, 8, "rank 0 sends 100 bytes, but rank 1 expects 200");
}

int main(int argc, char **argv)
{
    (void)argc;
    const anax_config impatient = {.size = sizeof impatient, .timeout = BRIEFLY};
    const struct CMUnitTest tests[] = {
        LAYOUT_TEST(a_channel_is_opened_once_and_without_its_peer, .ranks = 3),
        PROGRAM_TEST(notifies_count_apart_by_lane_and_index, 1),
        PROGRAM_TEST(notifies_count_apart_by_lane_and_index, 3),
        LAYOUT_TEST(a_wait_beyond_the_records_times_out, .ranks = 2),
        JOB_TEST(a_queued_wait_until_takes_the_default_timeout, .ranks = 1, .config = &impatient),
        PROGRAM_TEST(payloads_of_every_size_arrive_whole, 3),
        PROGRAM_TEST(a_take_gets_the_oldest_payload_with_its_tag, 2),
        PROGRAM_TEST(a_take_can_reduce_its_payload, 3),
        LAYOUT_TEST(a_full_mailbox_holds_back_the_next_post, .ranks = 2),
        LONE_TEST(a_mailbox_filled_to_the_brim_loses_nothing),
        LONE_TEST(a_mailbox_always_has_room_for_three_of_the_largest),
        LAYOUT_TEST(threads_share_a_mailbox_by_tag, .ranks = 2),
        LAYOUT_TEST(unequal_bytes_or_totals_are_a_mismatch, .ranks = 2),
    };
    return RUN_TESTS(tests, argv);
}
