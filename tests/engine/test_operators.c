/* Operators: their arguments, their order, their signatures and their failures. */
#include "fixtures.h"

struct tally {
    atomic_int runs, releases;
};

struct errand {
    struct tally *tally;
    int number;
};

static anax_status run_errand(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)comm, (void)stream;
    const struct errand *errand = arguments;
    EXPECT_EQ(errand->tally->runs++, errand->number);
    return ANAX_OK;
}

static void release_errand(const void *arguments)
{
    ((const struct errand *)arguments)->tally->releases++;
}

static anax_status launch_errand(anax_comm *comm, struct errand errand, anax_order order, int peer,
                                 uint64_t tag, anax_stream *stream)
{
    anax_operator op = operator_of(run_errand, &errand, order);
    op.argument_bytes = sizeof errand;
    op.release = release_errand;
    op.peer = peer;
    op.tag = tag;
    const anax_status status = anax_launch(comm, &op, stream);
    explicit_bzero(&errand, sizeof errand); /* a queued operator has its own copy */
    return status;
}

static void arguments_are_copied_and_released_once(struct rank *self, const struct way *way)
{
    struct tally tally = {0};
    for (int order = ANAX_ORDER_COLLECTIVE; order <= ANAX_ORDER_STREAM; order++)
        EXPECT_OK(launch_errand(self->comm, (struct errand){&tally, order}, (anax_order)order, 0, 0,
                                way->stream));
    settle(way);
    EXPECT(tally.runs == 4 && tally.releases == 4);
}

static void refused_and_skipped_operators_are_released(struct rank *self)
{
    struct tally tally = {0};
    const struct errand errand = {&tally, 0};
    anax_stream *stream = new_stream();
    EXPECT_REFUSED(launch_errand(self->comm, errand, ANAX_ORDER_OUTGOING, 1, 0, stream), "peer");
    EXPECT_REFUSED(launch_errand(NULL, errand, ANAX_ORDER_STREAM, 0, 0, NULL), "comm");
    EXPECT_OK(issue_call(fail_as_unsupported, NULL, stream));
    EXPECT_OK(launch_errand(self->comm, errand, ANAX_ORDER_OUTGOING, 0, 0, stream));
    EXPECT_STATUS(anax_stream_synchronize(stream), ANAX_ERR_UNSUPPORTED);
    EXPECT_STATUS(launch_errand(self->comm, errand, ANAX_ORDER_COLLECTIVE, 0, 0, stream),
                  ANAX_ERR_ABORTED);
    EXPECT_STATUS(launch_errand(self->comm, errand, ANAX_ORDER_COLLECTIVE, 0, 0, NULL),
                  ANAX_ERR_ABORTED);
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT(tally.runs == 0 && tally.releases == 5);
}

static void only_operators_of_one_order_peer_and_tag_wait_in_line(struct rank *self)
{
    struct tally tally = {0};
    struct gate gate = {0};
    anax_comm *comm = self->comm;
    anax_stream *first = new_stream(), *second = new_stream();
    EXPECT_OK(issue_call(wait_at_gate, &gate, first));
    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 5}, ANAX_ORDER_OUTGOING, 0, 7, first));
    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 6}, ANAX_ORDER_OUTGOING, 0, 7, second));

    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 0}, ANAX_ORDER_OUTGOING, 1, 7, NULL));
    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 1}, ANAX_ORDER_OUTGOING, 0, 8, NULL));
    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 2}, ANAX_ORDER_INCOMING, 0, 7, NULL));
    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 3}, ANAX_ORDER_STREAM, 0, 7, NULL));
    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 4}, ANAX_ORDER_COLLECTIVE, 0, 7, NULL));
    gate.is_open = true;
    EXPECT_OK(launch_errand(comm, (struct errand){&tally, 7}, ANAX_ORDER_OUTGOING, 0, 7, NULL));
    EXPECT_OK(anax_stream_destroy(first));
    EXPECT_OK(anax_stream_destroy(second));
    EXPECT_EQ(tally.runs, 8);
}

static anax_status sum_twice(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    int32_t *value = (int32_t *)arguments;
    anax_allreduce(comm, value, value, 1, ANAX_I32, ANAX_SUM, stream);
    return anax_allreduce(comm, value, value, 1, ANAX_I32, ANAX_SUM, stream);
}

/* If they were calls of their own, they would wait behind the ones queued after their operator. */
static void nested_collectives_are_part_of_their_operator(struct rank *self)
{
    int32_t value = 1;
    const anax_operator op = operator_of(sum_twice, &value, ANAX_ORDER_COLLECTIVE);
    anax_stream *stream = new_stream();
    EXPECT_OK(anax_launch(self->comm, &op, stream));
    EXPECT_OK(anax_launch(self->comm, &op, NULL));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_EQ(value, self->size * self->size * self->size * self->size);
}

static anax_status greet_by_post(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)arguments;
    anax_channel *channel = channel_to(comm, 1 - anax_comm_rank(comm), ANAX_LANE_COLLECTIVE);
    anax_post(channel, NULL, NULL, 0, stream);
    return anax_take(channel, NULL, NULL, 0, stream);
}

static anax_status greet_by_notify(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)arguments;
    anax_channel *channel = channel_to(comm, 1 - anax_comm_rank(comm), ANAX_LANE_COLLECTIVE);
    anax_channel_record(channel, 0, stream);
    return anax_channel_wait(channel, 0, ANAX_FOREVER, stream);
}

static void a_mismatch_names_the_field_and_both_ranks(struct rank *self)
{
    static const struct {
        anax_signature signature;
        const char *field;
    } cases[] = {
        {{.name = "other"}, "collective"},
        {{.name = "trial", .count = 1}, "count"},
        {{.name = "trial", .type = ANAX_F64}, "type"},
        {{.name = "trial", .op = ANAX_MAX}, "operator"},
        {{.name = "trial", .root = 1}, "root"},
        {{.name = "trial", .detail = 1}, "counts or other arguments"},
        {{.name = "trial", .algorithm = 1}, "algorithm"},
    };
    /* Both greet by post, both by notify, or each its own way, so that they stall. */
    for (int by_notify = 0; by_notify < 3; by_notify++)
        for (size_t i = 0; i < LENGTH(cases); i++) {
            anax_comm *comm = duplicate(self->comm);
            anax_operator op = operator_of(by_notify > self->rank ? greet_by_notify : greet_by_post,
                                           NULL, ANAX_ORDER_COLLECTIVE);
            if (self->rank == 1)
                op.signature = cases[i].signature;
            EXPECT_FAILS(anax_launch(comm, &op, NULL), ANAX_ERR_MISMATCH,
                         "disagree on the %s of call 1 (trial): rank 0 has", cases[i].field);
            EXPECT_ERROR_HAS("rank 1 has");
            EXPECT_OK(anax_comm_destroy(comm));
        }
}

static anax_status give_up(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    if (anax_comm_rank(comm) == 0)
        return greet_by_post(comm, arguments, stream);
    int untouched = 0;
    atomic_int calls = 0;
    EXPECT_STATUS(anax_fail(stream, ANAX_ERR_MEMORY, "%d bytes short", 12), ANAX_ERR_MEMORY);
    EXPECT_STATUS(anax_copy(&untouched, &(int){1}, sizeof untouched, stream), ANAX_ERR_MEMORY);
    EXPECT_STATUS(issue_call(count_up, &calls, stream), ANAX_ERR_MEMORY);
    EXPECT(untouched == 0 && calls == 0);
    return ANAX_OK; /* which does not undo the failure */
}

static void a_failed_operator_does_no_more_and_tells_its_peers(struct rank *self)
{
    const anax_operator op = operator_of(give_up, NULL, ANAX_ORDER_COLLECTIVE);
    EXPECT_FAILS(anax_launch(self->comm, &op, NULL),
                 self->rank == 0 ? ANAX_ERR_ABORTED : ANAX_ERR_MEMORY,
                 "rank 1 failed in trial: 12 bytes short");
    EXPECT_STATUS(anax_comm_status(self->comm), ANAX_ERR_ABORTED);
}

static anax_status return_a_failure(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)comm, (void)arguments, (void)stream;
    return ANAX_ERR_SYSTEM;
}

static void returning_a_failure_fails_the_communicator(struct rank *self)
{
    const anax_operator op = operator_of(return_a_failure, NULL, ANAX_ORDER_STREAM);
    EXPECT_FAILS(anax_launch(self->comm, &op, NULL), ANAX_ERR_SYSTEM, "rank 0 failed in trial");
    EXPECT_STATUS(anax_comm_status(self->comm), ANAX_ERR_ABORTED);
}

static anax_status misuse_own_stream(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)arguments;
    EXPECT_FAILS(anax_stream_synchronize(stream), ANAX_ERR_STATE, "an operator's own stream");
    EXPECT_STATUS(anax_stream_destroy(stream), ANAX_ERR_STATE);
    EXPECT_STATUS(anax_stream_detach(stream), ANAX_ERR_STATE);
    EXPECT_REFUSED(anax_fail(stream, ANAX_OK, "fine"), "other than ANAX_OK");
    return anax_channel_record(channel_to(comm, 0, ANAX_LANE_COLLECTIVE), 0, stream);
}

static void some_things_work_only_inside_or_outside_an_operator(struct rank *self)
{
    anax_channel *lane = channel_to(self->comm, 0, ANAX_LANE_COLLECTIVE);
    anax_stream *stream = new_stream();
    anax_ref ref = {0};
    void *address;
    EXPECT_FAILS(anax_channel_record(lane, 0, NULL), ANAX_ERR_STATE, "collective lane");
    EXPECT_FAILS(anax_post(lane, NULL, NULL, 0, stream), ANAX_ERR_STATE, "collective lane");
    EXPECT_FAILS(anax_lend(&ref, 1, &ref, NULL), ANAX_ERR_STATE, "operator's own stream");
    EXPECT_FAILS(anax_borrow(0, ref, 1, &address, stream), ANAX_ERR_STATE, "operator's own stream");
    EXPECT_REFUSED(anax_fail(stream, ANAX_ERR_SYSTEM, "no"), "operator's own stream");
    EXPECT_OK(anax_stream_destroy(stream));
    const anax_operator op = operator_of(misuse_own_stream, NULL, ANAX_ORDER_STREAM);
    EXPECT_FAILS(anax_launch(self->comm, &op, NULL), ANAX_ERR_STATE, "collective lane");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(arguments_are_copied_and_released_once, 1),
        LONE_TEST(refused_and_skipped_operators_are_released),
        JOB_TEST(only_operators_of_one_order_peer_and_tag_wait_in_line, .ranks = 2),
        LAYOUT_TEST(nested_collectives_are_part_of_their_operator, .ranks = 3),
        LAYOUT_TEST(a_mismatch_names_the_field_and_both_ranks, .ranks = 2),
        LAYOUT_TEST(a_failed_operator_does_no_more_and_tells_its_peers, .ranks = 2),
        LONE_TEST(returning_a_failure_fails_the_communicator),
        LONE_TEST(some_things_work_only_inside_or_outside_an_operator),
    };
    return RUN_TESTS(tests, argv);
}
