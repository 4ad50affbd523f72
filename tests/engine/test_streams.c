/* Streams, the events and notifies between them, and what a failure does to them. */
#include "fixtures.h"

static bool is_reached(anax_event *event)
{
    int reached;
    EXPECT_OK(anax_event_query(event, &reached));
    return reached;
}

/* Holds a stream back, without taking up a thread, until `release`. */
static anax_notify *hold(anax_stream *stream)
{
    anax_notify *latch = new_notify();
    EXPECT_OK(anax_notify_wait(latch, ANAX_FOREVER, stream));
    return latch;
}

static void release(anax_notify *latch)
{
    EXPECT_OK(anax_notify_record(latch, NULL));
    EXPECT_OK(anax_notify_destroy(latch));
}

static void queued_work_progresses_with_no_call_from_its_owner(struct rank *self)
{
    anax_stream *stream = new_stream();
    atomic_int done = 0;
    for (int round = 1; round <= 100; round++) {
        int32_t sum = round;
        EXPECT_OK(anax_allreduce(self->comm, &sum, &sum, 1, ANAX_I32, ANAX_SUM, stream));
        EXPECT_OK(issue_call(count_up, &done, stream));
        if (round % 10 < 7) /* which teaches the scheduler to leave the stream to its caller */
            EXPECT_OK(anax_stream_synchronize(stream));
        AWAIT(done == round);
        EXPECT_EQ(sum, round * self->size);
    }
    EXPECT_OK(anax_stream_destroy(stream));
}

static void queuing_never_waits_for_a_peer(struct rank *self)
{
    enum { CALLS = 10 * ANAX_MAILBOX_DEPTH };
    anax_stream *stream = new_stream();
    anax_channel *channel = channel_to(self->comm, 1 - self->rank, 0);
    int32_t values[CALLS];
    if (self->rank == 1)
        ranks_meet(self);
    for (int i = 0; i < CALLS; i++) {
        values[i] = self->rank == 0 ? i : 0;
        EXPECT_OK(self->rank == 0 ? anax_post(channel, NULL, &values[i], sizeof *values, stream)
                                  : anax_take(channel, NULL, &values[i], sizeof *values, stream));
        EXPECT_OK(
            anax_allreduce(self->comm, &values[i], &values[i], 1, ANAX_I32, ANAX_SUM, stream));
    }
    if (self->rank == 0) {
        EXPECT(!is_idle(stream));
        ranks_meet(self);
    }
    EXPECT_OK(anax_stream_destroy(stream));
    for (int i = 0; i < CALLS; i++)
        EXPECT_EQ(values[i], 2 * i);
}

static void destroying_a_communicator_waits_for_its_queued_work(struct rank *self)
{
    anax_stream *stream = new_stream();
    int32_t sum = 1;
    sleep_seconds(self->rank * BRIEFLY);
    EXPECT_OK(anax_allreduce(self->comm, &sum, &sum, 1, ANAX_I32, ANAX_SUM, stream));
    EXPECT_OK(anax_comm_destroy(self->comm));
    self->comm = NULL;
    EXPECT_EQ(sum, self->size);
    EXPECT_OK(anax_stream_destroy(stream));
}

static void a_wait_is_for_the_point_that_the_event_marked(struct rank *self)
{
    (void)self;
    anax_stream *first = new_stream(), *second = new_stream(), *waiter = new_stream();
    anax_event *event = new_event();
    EXPECT(is_reached(event));
    EXPECT_OK(anax_event_wait(event, NULL));

    anax_notify *first_latch = hold(first), *second_latch = hold(second);
    int written = 0, seen = 0;
    EXPECT_OK(anax_copy(&written, &(int){42}, sizeof written, first));
    EXPECT_OK(anax_event_record(event, first));
    EXPECT_OK(anax_event_wait(event, waiter));
    EXPECT_OK(anax_copy(&seen, &written, sizeof seen, waiter));
    EXPECT_OK(anax_event_record(event, second));
    EXPECT(!is_idle(waiter));

    release(first_latch);
    EXPECT_OK(anax_stream_destroy(waiter));
    EXPECT_EQ(seen, 42);
    EXPECT(!is_reached(event));
    EXPECT_OK(anax_event_destroy(event)); /* while its record is queued */
    release(second_latch);
    EXPECT_OK(anax_stream_destroy(first));
    EXPECT_OK(anax_stream_destroy(second));
}

static void notifies_and_events_join_another_stream(struct rank *self, const struct way *way)
{
    (void)self;
    anax_stream *helper = new_stream();
    anax_notify *go = new_notify();
    anax_event *done = new_event();
    const int value = 42;
    int staged = 0, relayed = 0, seen = 0;
    EXPECT_OK(anax_notify_wait_until(go, 2, ANAX_DEFAULT_TIMEOUT, helper));
    EXPECT_OK(anax_copy(&relayed, &staged, sizeof staged, helper));
    EXPECT_OK(anax_event_record(done, helper));
    EXPECT_OK(anax_notify_record(go, way->stream));
    EXPECT_OK(anax_copy(&staged, &value, sizeof value, way->stream));
    EXPECT_OK(anax_notify_record(go, way->stream));
    EXPECT_OK(anax_notify_destroy(go));
    EXPECT_OK(anax_event_wait(done, way->stream));
    EXPECT_OK(anax_copy(&seen, &relayed, sizeof seen, way->stream));
    settle(way);
    EXPECT_EQ(seen, value);
    EXPECT_OK(anax_event_destroy(done));
    EXPECT_OK(anax_stream_destroy(helper));
}

static void only_a_wait_that_succeeds_consumes_a_record(struct rank *self)
{
    (void)self;
    anax_notify *notify = new_notify();
    EXPECT_FAILS(anax_notify_wait(notify, 0.001, NULL), ANAX_ERR_TIMEOUT, "to record a notify");
    EXPECT_OK(anax_notify_record(notify, NULL));
    EXPECT_OK(anax_notify_wait_until(notify, 1, 0.001, NULL));
    EXPECT_OK(anax_notify_wait(notify, 0.001, NULL));
    EXPECT_STATUS(anax_notify_wait(notify, 0.001, NULL), ANAX_ERR_TIMEOUT);
    EXPECT_OK(anax_notify_wait_until(notify, 1, 0.001, NULL));
    EXPECT_STATUS(anax_notify_wait_until(notify, 2, 0.001, NULL), ANAX_ERR_TIMEOUT);
    EXPECT_OK(anax_notify_destroy(notify));
}

static void a_detached_stream_finishes_and_reports_through_events(struct rank *self)
{
    (void)self;
    anax_stream *stream = new_stream();
    anax_event *before = new_event(), *after = new_event();
    anax_notify *latch = hold(stream);
    EXPECT_OK(anax_event_record(before, stream));
    EXPECT_OK(issue_call(fail_as_unsupported, NULL, stream));
    EXPECT_OK(anax_event_record(after, stream));
    EXPECT_OK(anax_stream_detach(stream));
    EXPECT(!is_reached(before));
    release(latch);
    EXPECT_FAILS(anax_event_wait(after, NULL), ANAX_ERR_UNSUPPORTED, "the function of the call");
    EXPECT(is_reached(before));
    EXPECT_OK(anax_event_destroy(before));
    EXPECT_OK(anax_event_destroy(after));
}

static void a_failed_stream_skips_until_it_is_synchronized(struct rank *self)
{
    (void)self;
    anax_stream *stream = new_stream();
    atomic_int calls = 0;
    int idle;
    EXPECT_OK(issue_call(count_up, &calls, stream));
    EXPECT_OK(issue_call(fail_as_unsupported, NULL, stream));
    EXPECT_OK(issue_call(count_up, &calls, stream));
    AWAIT(is_idle(stream));
    EXPECT_FAILS(anax_stream_query(stream, &idle), ANAX_ERR_UNSUPPORTED, "fixtures.c:");
    EXPECT_OK(issue_call(count_up, &calls, stream));
    EXPECT_FAILS(anax_stream_synchronize(stream), ANAX_ERR_UNSUPPORTED, "fixtures.c:");
    EXPECT_EQ(calls, 1);

    EXPECT_OK(issue_call(count_up, &calls, stream));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_EQ(calls, 2);
}

static void a_skipped_record_fails_those_who_wait_for_it(struct rank *self)
{
    (void)self;
    anax_stream *failing = new_stream(), *by_notify = new_stream(), *by_event = new_stream();
    anax_notify *notify = new_notify();
    anax_event *event = new_event();
    atomic_int calls = 0;
    int reached;
    EXPECT_OK(anax_notify_record(notify, failing));
    EXPECT_OK(issue_call(fail_as_unsupported, NULL, failing));
    EXPECT_OK(anax_notify_record(notify, failing));
    EXPECT_OK(anax_event_record(event, failing));
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(anax_notify_wait(notify, ANAX_FOREVER, by_notify));
        EXPECT_OK(issue_call(count_up, &calls, by_notify));
    }
    EXPECT_OK(anax_event_wait(event, by_event));
    EXPECT_OK(issue_call(count_up, &calls, by_event));

    EXPECT_FAILS(anax_stream_destroy(by_notify), ANAX_ERR_UNSUPPORTED, "the function of the call");
    EXPECT_FAILS(anax_stream_destroy(by_event), ANAX_ERR_UNSUPPORTED, "the function of the call");
    EXPECT_STATUS(anax_event_query(event, &reached), ANAX_ERR_UNSUPPORTED);
    EXPECT(reached && calls == 1);
    EXPECT_STATUS(anax_stream_destroy(failing), ANAX_ERR_UNSUPPORTED);
    EXPECT_OK(anax_notify_destroy(notify));
    EXPECT_OK(anax_event_destroy(event));
}

static void a_skipped_collective_fails_its_communicator_alone(struct rank *self)
{
    anax_comm *other = duplicate(self->comm);
    anax_stream *stream = new_stream();
    if (self->rank == 1) {
        EXPECT_OK(issue_call(fail_as_unsupported, NULL, stream));
        EXPECT_OK(anax_barrier(other, stream));
        EXPECT_STATUS(anax_stream_synchronize(stream), ANAX_ERR_UNSUPPORTED);
    }
    EXPECT_FAILS(anax_barrier(other, NULL), ANAX_ERR_ABORTED, "rank 1 skipped a task");
    EXPECT_OK(anax_barrier(self->comm, stream));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_comm_destroy(other));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        LAYOUT_TEST(queued_work_progresses_with_no_call_from_its_owner, .ranks = 3),
        LAYOUT_TEST(queuing_never_waits_for_a_peer, .ranks = 2),
        LAYOUT_TEST(destroying_a_communicator_waits_for_its_queued_work, .ranks = 2),
        BARE_TEST(a_wait_is_for_the_point_that_the_event_marked),
        PROGRAM_TEST(notifies_and_events_join_another_stream, 1),
        BARE_TEST(only_a_wait_that_succeeds_consumes_a_record),
        BARE_TEST(a_detached_stream_finishes_and_reports_through_events),
        BARE_TEST(a_failed_stream_skips_until_it_is_synchronized),
        BARE_TEST(a_skipped_record_fails_those_who_wait_for_it),
        LAYOUT_TEST(a_skipped_collective_fails_its_communicator_alone, .ranks = 3),
    };
    return RUN_TESTS(tests, argv);
}
