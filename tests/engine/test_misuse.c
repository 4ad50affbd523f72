/* Natural mistakes and awkward but legal uses. Each must end promptly, with the right data or the
 * real cause. */
#include "base/common.h"
#include "engine/channel.h"
#include "fixtures.h"

#include <fcntl.h>
#include <unistd.h>

/* A hang shows as the harness's time limit, long before this. */
static const anax_config patient = {sizeof(anax_config), .timeout = 600};

static anax_status launch(anax_comm *comm,
                          anax_status (*run)(anax_comm *, const void *, anax_stream *),
                          anax_stream *stream)
{
    const anax_operator op = {sizeof op, run, "", .signature.name = "trial"};
    return anax_launch(comm, &op, stream);
}

static anax_channel *to_other(anax_comm *comm, int lane)
{
    anax_channel *channel = NULL;
    anax_channel_get(comm, !anax_comm_rank(comm), lane, &channel);
    return channel;
}

static anax_status only_record(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)arguments;
    return anax_channel_record(to_other(comm, ANAX_LANE_COLLECTIVE), 0, stream);
}

static anax_status only_wait(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)arguments;
    return anax_channel_wait(to_other(comm, ANAX_LANE_COLLECTIVE), 0, 0, stream);
}

static void a_record_left_by_an_earlier_call_is_not_taken_for_a_new_one(struct rank *self)
{
    EXPECT_OK(launch(self->comm, only_record, NULL));
    EXPECT_FAILS(launch(self->comm, only_wait, NULL), ANAX_ERR_MISMATCH, "made in another call");
}

static anax_status forget_the_stream(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    (void)arguments, (void)stream;
    return anax_barrier(comm, NULL);
}

static void a_blocking_call_inside_an_operator_fails_at_once(struct rank *self)
{
    EXPECT_FAILS(launch(self->comm, forget_the_stream, NULL), ANAX_ERR_STATE, "operator's stream");
}

static void a_blocking_call_inside_a_queued_operator_fails_at_once(struct rank *self)
{
    anax_stream *stream;
    EXPECT_OK(anax_stream_create(&stream));
    EXPECT_OK(launch(self->comm, forget_the_stream, stream));
    EXPECT_FAILS(anax_stream_destroy(stream), ANAX_ERR_STATE, "operator's stream");
}

static anax_status hand_back(anax_comm *comm, const anax_arguments *call, anax_stream *stream)
{
    return anax_allreduce(comm, call->send, call->recv, call->count, call->type, call->op, stream);
}

static void a_registered_algorithm_can_fall_back_on_the_built_in_ones(struct rank *self)
{
    const anax_algorithm algorithm = {sizeof algorithm, "hand_back", hand_back, ANAX_ALLREDUCE, 0};
    int32_t value = self->rank + 1;
    EXPECT_OK(anax_algorithm_register(&algorithm));
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "hand_back"));
    EXPECT_OK(anax_allreduce(self->comm, &value, &value, 1, ANAX_I32, ANAX_SUM, NULL));
    EXPECT_EQ(value, 3);
}

static void a_listener_on_another_tag_keeps_the_back_pressure(struct rank *self)
{
    enum { MESSAGES = 40000, WORDS = 2048, TAG_STOP = 1 }; /* more than can be set aside */
    uint32_t words[WORDS] = {0}, stop = 0;
    if (self->rank == 0) {
        for (words[0] = 0; words[0] < MESSAGES; words[0]++)
            EXPECT_OK(anax_send(self->comm, words, WORDS, ANAX_U32, 1, NULL));
        EXPECT_OK(anax_send_tagged(self->comm, words, 1, ANAX_U32, 1, TAG_STOP, NULL));
        return;
    }
    anax_stream *listener;
    struct inbox *inbox = &to_other(self->comm, ANAX_LANE_MESSAGE)->inbox;
    EXPECT_OK(anax_stream_create(&listener));
    EXPECT_OK(anax_recv_tagged(self->comm, &stop, 1, ANAX_U32, 0, TAG_STOP, listener));
    for (uint32_t i = 0; i < MESSAGES; i++) {
        if (i % 100 == 0)
            usleep(1000);
        EXPECT_OK(anax_recv(self->comm, words, WORDS, ANAX_U32, 0, NULL));
        EXPECT_EQ(words[0], i);
        spin_lock(&inbox->lock);
        const size_t set_aside = inbox->set_aside_bytes;
        spin_unlock(&inbox->lock);
        EXPECT(set_aside < 129 * MIB); /* 1 MiB, unless a loaded machine stalls this rank */
    }
    EXPECT_OK(anax_stream_destroy(listener));
    EXPECT_EQ(stop, MESSAGES);
}

static void any_number_of_batches_can_be_queued(struct rank *self)
{
    enum { BATCHES = 20000 }; /* a stream for each message would exceed the limit on mappings */
    int32_t out = self->rank + 1, in = 0;
    const anax_message swap[] = {{ANAX_SEND, ANAX_I32, &out, 1, !self->rank, 0},
                                 {ANAX_RECV, ANAX_I32, &in, 1, !self->rank, 0}};
    anax_stream *stream;
    anax_notify *gate;
    EXPECT_OK(anax_stream_create(&stream));
    EXPECT_OK(anax_notify_create(&gate));
    EXPECT_OK(anax_notify_wait(gate, ANAX_DEFAULT_TIMEOUT, stream));
    for (int i = 0; i < BATCHES; i++)
        EXPECT_OK(anax_send_recv_batch(self->comm, swap, LENGTH(swap), stream));
    EXPECT_OK(anax_notify_record(gate, NULL));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_notify_destroy(gate));
    EXPECT_EQ(in, 2 - self->rank);
}

static void a_queued_move_keeps_its_window(struct rank *self)
{
    anax_window *window;
    anax_stream *stream;
    anax_notify *gate;
    void *part;
    uint64_t in = 7, out = 0;
    EXPECT_OK(anax_window_create(self->comm, sizeof in, &window));
    EXPECT_OK(anax_window_address(window, 0, &part));
    EXPECT_OK(anax_stream_create(&stream));
    EXPECT_OK(anax_notify_create(&gate));
    EXPECT_OK(anax_notify_wait(gate, ANAX_DEFAULT_TIMEOUT, stream));
    EXPECT_OK(anax_copy(part, &in, sizeof in, stream));
    EXPECT_OK(anax_copy(&out, part, sizeof out, stream));
    EXPECT_OK(anax_window_destroy(window));
    EXPECT_OK(anax_notify_record(gate, NULL));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_notify_destroy(gate));
    EXPECT_EQ(out, 7);
}

static void members_in_different_orders_are_a_mismatch(struct rank *self)
{
    anax_comm *part;
    const int members[] = {self->rank, !self->rank};
    EXPECT_FAILS(anax_comm_subset(self->comm, members, 2, NULL, &part), ANAX_ERR_MISMATCH,
                 "different orders");
}

static void a_member_that_has_left_is_named(struct rank *self)
{
    anax_comm *part;
    if (self->rank == 0)
        EXPECT_FAILS(anax_comm_subset(self->comm, (const int[]){0, 1}, 2, NULL, &part),
                     ANAX_ERR_PEER, "rank 1 exited or destroyed");
}

static void a_closed_standard_stream_stays_closed(struct rank *self)
{
    (void)self;
    anax_id id;
    void *memory;
    const int saved = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    EXPECT_OK(anax_mem_alloc(1, &memory));
    EXPECT_OK(anax_id_create(&id));
    EXPECT_EQ(fcntl(STDIN_FILENO, F_GETFD), -1);
    dup2(saved, STDIN_FILENO);
    close(saved);
    EXPECT_OK(anax_id_cancel(&id));
    EXPECT_OK(anax_mem_free(memory));
}

static void a_cancelled_id_is_turned_away(struct rank *self)
{
    (void)self;
    anax_id id;
    anax_comm *comm;
    EXPECT_OK(anax_id_create(&id));
    EXPECT_OK(anax_id_cancel(&id));
    EXPECT_FAILS(anax_comm_create(&id, 0, 2, &patient, &comm), ANAX_ERR_PEER, "made the id");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        JOB_TEST(a_record_left_by_an_earlier_call_is_not_taken_for_a_new_one, .ranks = 2,
                 .config = &patient),
        JOB_TEST(a_blocking_call_inside_an_operator_fails_at_once, .ranks = 1, .config = &patient),
        JOB_TEST(a_blocking_call_inside_a_queued_operator_fails_at_once, .ranks = 1,
                 .config = &patient),
        JOB_TEST(a_registered_algorithm_can_fall_back_on_the_built_in_ones, .ranks = 2,
                 .config = &patient),
        JOB_TEST(a_listener_on_another_tag_keeps_the_back_pressure, .ranks = 2, .config = &patient),
        JOB_TEST(any_number_of_batches_can_be_queued, .ranks = 2, .config = &patient),
        JOB_TEST(a_queued_move_keeps_its_window, .ranks = 1, .config = &patient),
        JOB_TEST(members_in_different_orders_are_a_mismatch, .ranks = 2, .config = &patient),
        JOB_TEST(a_member_that_has_left_is_named, .ranks = 2, .config = &patient),
        JOB_TEST(a_closed_standard_stream_stays_closed, .ranks = 1, .config = &patient),
        JOB_TEST(a_cancelled_id_is_turned_away, .ranks = 1, .config = &patient),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
