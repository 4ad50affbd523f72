/* Call tasks. Their functions may block, and must then hold up only what waits for them. */
#include "fixtures.h"

static anax_status double_number(void *number)
{
    *(int *)number *= 2;
    return ANAX_OK;
}

static void a_call_runs_in_order_with_other_tasks(struct rank *self, const struct way *way)
{
    (void)self;
    const int start = 21;
    int number = 0, seen = 0;
    const anax_range range = {&number, sizeof number};
    const anax_call_spec spec = {sizeof spec, double_number, &number, &range, &range, 1, 1};
    EXPECT_OK(anax_copy(&number, &start, sizeof start, way->stream));
    EXPECT_OK(anax_call(&spec, way->stream));
    EXPECT_OK(anax_copy(&seen, &number, sizeof seen, way->stream));
    settle(way);
    EXPECT_EQ(seen, 42);
}

static anax_status fill_the_stack(void *is_whole)
{
    char deep[MIB];
    fill_pattern(deep, sizeof deep, 1);
    *(bool *)is_whole = has_pattern(deep, sizeof deep, 1);
    return ANAX_OK;
}

static void a_call_has_a_mebibyte_of_stack(struct rank *self, const struct way *way)
{
    (void)self;
    bool is_whole = false;
    EXPECT_OK(issue_call(fill_the_stack, &is_whole, way->stream));
    settle(way);
    EXPECT(is_whole);
}

static void blocked_calls_hold_up_no_other_stream(struct rank *self)
{
    (void)self;
    struct gate gates[8] = {0};
    anax_stream *streams[LENGTH(gates)];
    for (size_t i = 0; i < LENGTH(gates); i++) {
        streams[i] = new_stream();
        EXPECT_OK(issue_call(wait_at_gate, &gates[i], streams[i]));
    }
    for (size_t i = 0; i < LENGTH(gates); i++)
        AWAIT(gates[i].is_reached);
    for (size_t i = 0; i < LENGTH(gates); i++) {
        EXPECT(!is_idle(streams[i]));
        gates[i].is_open = true;
        EXPECT_OK(anax_stream_destroy(streams[i]));
    }
}

/* In the next three, a caller that ran the function itself would never open the gate. */

static void a_caller_is_not_held_up_by_a_call_on_another_stream(struct rank *self)
{
    anax_stream *blocked = new_stream(), *other = new_stream();
    for (int round = 0; round < 100; round++) {
        struct gate gate = {0};
        EXPECT_OK(issue_call(wait_at_gate, &gate, blocked));
        EXPECT_OK(anax_barrier(self->comm, other));
        EXPECT_OK(anax_barrier(self->comm, NULL));
        EXPECT_OK(anax_stream_synchronize(other));
        gate.is_open = true;
        EXPECT_OK(anax_stream_synchronize(blocked));
    }
    EXPECT_OK(anax_stream_destroy(blocked));
    EXPECT_OK(anax_stream_destroy(other));
}

static anax_status expect_open(void *gate)
{
    while (!((struct gate *)gate)->is_open)
        sched_yield();
    return ANAX_OK;
}

static void a_caller_is_not_held_up_by_a_call_after_its_event(struct rank *self)
{
    anax_stream *stream = new_stream();
    anax_event *event = new_event();
    anax_notify *start = new_notify();
    for (int round = 0; round < (UNDER_SANITIZER ? 2000 : 10000); round++) {
        struct gate gate = {0};
        EXPECT_OK(anax_notify_wait(start, ANAX_FOREVER, stream));
        EXPECT_OK(anax_event_record(event, stream));
        EXPECT_OK(issue_call(expect_open, &gate, stream));
        EXPECT_OK(anax_notify_record(start, NULL));
        /* The aim is to arrive just as a worker reaches the event. */
        for (uint64_t polls = random_below(&self->random, 100); polls > 0; polls--)
            is_idle(stream);
        EXPECT_OK(anax_event_wait(event, NULL));
        gate.is_open = true;
        EXPECT_OK(anax_stream_synchronize(stream));
    }
    EXPECT_OK(anax_notify_destroy(start));
    EXPECT_OK(anax_event_destroy(event));
    EXPECT_OK(anax_stream_destroy(stream));
}

struct interlude {
    anax_notify *never;
    struct gate gate;
};

static anax_status wait_in_anax_then_at_gate(void *argument)
{
    struct interlude *interlude = argument;
    EXPECT_STATUS(anax_notify_wait(interlude->never, BRIEFLY, NULL), ANAX_ERR_TIMEOUT);
    return wait_at_gate(&interlude->gate);
}

static void a_caller_is_not_held_up_by_a_call_that_resumes(struct rank *self)
{
    (void)self;
    anax_stream *stream = new_stream();
    struct interlude interlude = {.never = new_notify()};
    EXPECT_OK(issue_call(wait_in_anax_then_at_gate, &interlude, stream));
    while (!interlude.gate.is_reached)
        EXPECT_STATUS(anax_notify_wait_until(interlude.never, 1, 2 * BRIEFLY, NULL),
                      ANAX_ERR_TIMEOUT);
    interlude.gate.is_open = true;
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_notify_destroy(interlude.never));
}

static anax_status use_anax(void *comm)
{
    anax_stream *inner = new_stream();
    expect_comm_works(comm);
    EXPECT_OK(anax_barrier(comm, inner));
    return anax_stream_destroy(inner);
}

static void a_call_may_make_blocking_calls(struct rank *self, const struct way *way)
{
    EXPECT_OK(issue_call(use_anax, self->comm, way->stream));
}

static anax_status end_own_stream(void *stream)
{
    EXPECT_FAILS(anax_stream_synchronize(stream), ANAX_ERR_STATE, "its own stream");
    EXPECT_FAILS(anax_stream_destroy(stream), ANAX_ERR_STATE, "its own stream");
    return ANAX_OK;
}

static void a_call_cannot_wait_for_its_own_stream(struct rank *self)
{
    (void)self;
    anax_stream *stream = new_stream();
    EXPECT_OK(issue_call(end_own_stream, stream, stream));
    EXPECT_OK(anax_stream_destroy(stream));
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        PROGRAM_TEST(a_call_runs_in_order_with_other_tasks, 1),
        PROGRAM_TEST(a_call_has_a_mebibyte_of_stack, 1),
        BARE_TEST(blocked_calls_hold_up_no_other_stream),
        LAYOUT_TEST(a_caller_is_not_held_up_by_a_call_on_another_stream, .ranks = 2),
        BARE_TEST(a_caller_is_not_held_up_by_a_call_after_its_event),
        BARE_TEST(a_caller_is_not_held_up_by_a_call_that_resumes),
        PROGRAM_TEST(a_call_may_make_blocking_calls, 3),
        BARE_TEST(a_call_cannot_wait_for_its_own_stream),
    };
    return RUN_TESTS(tests, argv);
}
