/* A communicator whose ranks die, stop, leave or give up. With ANAX_FABRIC set, these run across
 * hosts. */
#include "census.h"
#include "failure/network.h"
#include "fixtures.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { VICTIM = 2, COUNT = 100000 };

static anax_status reduce_until_failure(anax_comm *comm, float *buffer, anax_stream *stream)
{
    for (size_t round = 0;; round++) {
        TRY(anax_allreduce(comm, buffer, buffer, round % 2 ? COUNT : 1, ANAX_F32, ANAX_MAX,
                           stream));
        if (stream)
            TRY(anax_stream_synchronize(stream));
    }
}

static void expect_sticky(anax_comm *comm, anax_status status, const char *cause)
{
    anax_channel *channel = channel_to(comm, 0, 0);
    anax_stream *streams[] = {NULL, new_stream()};
    anax_window *window = anax_comm_scratch(comm);
    anax_comm *part;
    int32_t value = 0;
    EXPECT_FAILS(anax_comm_status(comm), status, "%s", cause);
    for (size_t i = 0; i < LENGTH(streams); i++) {
        anax_stream *stream = streams[i];
        EXPECT_FAILS(anax_barrier(comm, stream), status, "%s", cause);
        EXPECT_FAILS(anax_send(comm, &value, 1, ANAX_I32, 0, stream), status, "%s", cause);
        EXPECT_FAILS(anax_channel_record(channel, 0, stream), status, "%s", cause);
        EXPECT_FAILS(anax_post(channel, NULL, NULL, 0, stream), status, "%s", cause);
        EXPECT_STATUS(anax_write(channel, part_of(window, 0), &value, 1, stream), status);
        EXPECT_OK(anax_stream_destroy(stream));
    }
    EXPECT_STATUS(anax_window_create(comm, 1, &window), status);
    EXPECT_STATUS(anax_comm_split(comm, 0, 0, NULL, &part), status);
    EXPECT_OK(anax_comm_abort(comm, "a later reason"));
    EXPECT_FAILS(anax_comm_status(comm), status, "%s", cause);
}

static void an_abort_is_sticky_on_every_rank_of_its_communicator(struct rank *self)
{
    anax_comm *doomed = duplicate(self->comm);
    if (self->rank == 1)
        EXPECT_OK(anax_comm_abort(doomed, "the input is bad"));
    ranks_meet(self);
    if (getenv("ANAX_FABRIC")) /* the news takes a moment */
        AWAIT(anax_comm_status(doomed) != ANAX_OK);
    expect_sticky(doomed, ANAX_ERR_ABORTED, "rank 1 aborted the communicator: the input is bad");
    EXPECT_OK(anax_comm_destroy(doomed));
    expect_comm_works(self->comm);
}

static void a_mismatch_is_sticky(struct rank *self)
{
    int32_t values[2] = {0};
    EXPECT_STATUS(anax_allreduce(self->comm, values, values, self->rank == 1 ? 2 : 1, ANAX_I32,
                                 ANAX_SUM, NULL),
                  ANAX_ERR_MISMATCH);
    expect_sticky(self->comm, ANAX_ERR_MISMATCH, "disagree on the count");
}

static void *abort_soon(void *comm)
{
    sleep_seconds(BRIEFLY);
    EXPECT_OK(anax_comm_abort(comm, "watchdog"));
    return NULL;
}

static void an_abort_from_another_thread_ends_every_wait(struct rank *self)
{
    anax_stream *stream = new_stream();
    EXPECT_OK(anax_channel_wait(channel_to(self->comm, 0, 0), 0, ANAX_FOREVER, stream));
    ranks_meet(self);
    if (self->rank == 0) {
        const pthread_t watchdog = start_thread(abort_soon, self->comm);
        EXPECT_FAILS(anax_barrier(self->comm, NULL), ANAX_ERR_ABORTED, "watchdog");
        pthread_join(watchdog, NULL);
    }
    AWAIT(is_idle(stream));
    EXPECT_FAILS(anax_stream_destroy(stream), ANAX_ERR_ABORTED, "rank 0 aborted");
    ranks_meet(self);
}

static void *die_soon(void *random)
{
    sleep_seconds((double)random_below(random, 20000) * 1e-6);
    kill(getpid(), SIGKILL);
    return NULL;
}

static void survivors_name_a_rank_that_is_killed_in_mid_call(struct rank *self)
{
    struct random random = random_seeded(*(const uint64_t *)self->context);
    float *buffer = self->rank % 2 ? calloc(COUNT, sizeof(float)) : NULL;
    anax_stream *stream = self->rank == 0 ? new_stream() : NULL;
    const bool is_shared = !buffer || random_below(&random, 2);
    float *used = is_shared ? new_shareable(COUNT * sizeof(float)) : buffer;
    ranks_meet(self);
    if (self->rank == VICTIM)
        start_thread(die_soon, &random);
    EXPECT_FAILS(reduce_until_failure(self->comm, used, stream), ANAX_ERR_PEER, "rank 2");
    expect_sticky(self->comm, ANAX_ERR_PEER, "rank 2");
    EXPECT_OK(anax_stream_destroy(stream));
    free(buffer);
}

static void a_killed_rank_is_named_whenever_it_dies(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++)
        RUN_JOB(.ranks = 5, .run = survivors_name_a_rank_that_is_killed_in_mid_call,
                .context = &seed, .per_process = AS_PROCESSES, .killed = RANK_BIT(VICTIM));
}

/* Only rank 0 is left, so those who were watching the victim have gone. */
static void a_death_is_noticed_after_others_have_left(struct rank *self)
{
    if (self->rank != 0 && self->rank != self->size - 1) {
        EXPECT_OK(anax_comm_destroy(self->comm));
        self->comm = NULL;
    }
    ranks_meet(self);
    if (self->rank == self->size - 1)
        raise(SIGKILL);
    if (self->rank == 0) {
        AWAIT(anax_comm_status(self->comm) != ANAX_OK);
        EXPECT_FAILS(anax_comm_status(self->comm), ANAX_ERR_PEER, "rank %d (process %d) died",
                     self->size - 1, ranks_pid(self, self->size - 1));
    }
}

static void await_stop(int pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    AWAIT(count_lines(path, "(stopped)"));
}

/* Stops the victim, inside the call or before it. Rank 0 times out only once it has stopped. */
static anax_status wait_for_victim(anax_comm *comm, const void *arguments, anax_stream *stream)
{
    const struct rank *self = arguments;
    if (self->rank == VICTIM && self->context)
        raise(SIGSTOP);
    else if (self->rank == 0)
        await_stop(ranks_pid(self, VICTIM));
    return anax_channel_wait(channel_to(comm, next_rank(self), ANAX_LANE_COLLECTIVE), 0,
                             self->rank == 0 ? 6 * BRIEFLY : ANAX_FOREVER, stream);
}

static void a_timeout_names_a_stopped_rank(struct rank *self)
{
    const bool stops_inside = self->context;
    const anax_operator op = operator_of(wait_for_victim, self, ANAX_ORDER_COLLECTIVE);
    expect_comm_works(self->comm);
    if (self->rank == VICTIM && !stops_inside)
        raise(SIGSTOP);
    EXPECT_FAILS(anax_launch(self->comm, &op, NULL), ANAX_ERR_TIMEOUT,
                 "rank 0 timed out after 0.3 s in trial, call 2");
    /* On a loaded machine rank 1 may be listed as well. */
    const char *list = strstr(anax_last_error(), getenv("ANAX_FABRIC") ? "cut off or stopped"
                                                 : stops_inside        ? "perhaps stopped"
                                                                       : "Not arrived");
    EXPECT_THAT(list && memchr(list, '2', strcspn(list, ".(")), "rank 2 is not named");
    if (self->rank == 0)
        kill(ranks_pid(self, VICTIM), SIGCONT);
}

static void abort_and_destroy_do_not_wait_for_a_stopped_rank(struct rank *self)
{
    ranks_meet(self);
    if (self->rank == 1) {
        raise(SIGSTOP);
        EXPECT_FAILS(anax_barrier(self->comm, NULL), ANAX_ERR_ABORTED, "watchdog");
        return;
    }
    await_stop(ranks_pid(self, 1));
    const pthread_t watchdog = start_thread(abort_soon, self->comm);
    EXPECT_STATUS(anax_barrier(self->comm, NULL), ANAX_ERR_ABORTED);
    pthread_join(watchdog, NULL);
    EXPECT_OK(anax_comm_destroy(self->comm));
    self->comm = NULL;
    kill(ranks_pid(self, 1), SIGCONT);
}

static anax_status read_after_lender_gave_up(anax_comm *comm, const void *arguments,
                                             anax_stream *stream)
{
    struct rank *self = (struct rank *)arguments;
    anax_channel *channel = channel_to(comm, 1 - self->rank, ANAX_LANE_COLLECTIVE);
    anax_ref ref;
    void *borrowed;
    if (self->rank == 0) {
        anax_lend(new_shareable(1), 1, &ref, stream);
        anax_post(channel, NULL, &ref, sizeof ref, stream);
        ranks_meet(self);
        const anax_status status = anax_channel_wait(channel, 0, 0.001, stream);
        ranks_meet(self);
        return status;
    }
    anax_take(channel, NULL, &ref, sizeof ref, stream);
    EXPECT_OK(anax_borrow(0, ref, 1, &borrowed, stream));
    ranks_meet(self);
    ranks_meet(self);
    return ANAX_OK;
}

static void a_borrower_fails_if_its_lender_has_left_the_call(struct rank *self)
{
    const anax_operator op = operator_of(read_after_lender_gave_up, self, ANAX_ORDER_COLLECTIVE);
    EXPECT_FAILS(anax_launch(self->comm, &op, NULL), ANAX_ERR_TIMEOUT, "rank 0 timed out");
}

static void a_rank_that_exits_fails_only_those_who_need_it(struct rank *self)
{
    int32_t value = 42;
    if (self->rank == VICTIM) {
        EXPECT_OK(anax_send(self->comm, &value, 1, ANAX_I32, 0, NULL));
        exit(0);
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d", ranks_pid(self, VICTIM));
    AWAIT(access(path, F_OK) != 0);
    sleep_seconds(BRIEFLY); /* for the service thread to see it too */
    if (self->rank == 0) {
        EXPECT_OK(anax_recv(self->comm, &value, 1, ANAX_I32, VICTIM, NULL));
        EXPECT_OK(anax_recv(self->comm, &value, 1, ANAX_I32, 1, NULL));
    } else {
        EXPECT_OK(anax_send(self->comm, &value, 1, ANAX_I32, 0, NULL));
    }
    EXPECT_FAILS(anax_recv(self->comm, &value, 1, ANAX_I32, self->rank ? 0 : VICTIM, NULL),
                 ANAX_ERR_PEER, "rank 2 exited or destroyed the communicator");
}

static void teardown_with_skew_fails_nobody(struct rank *self)
{
    for (int round = 0; round < count_rounds(UNDER_SANITIZER ? 50 : 150); round++) {
        anax_comm *comm = duplicate(self->comm);
        int32_t value = self->rank == 0 ? round : -1;
        if (self->rank != 0 && random_below(&self->random, 4) == 0)
            sleep_seconds((double)random_below(&self->random, 3000) * 1e-6);
        if (round % 2)
            EXPECT_OK(anax_barrier(comm, NULL));
        EXPECT_OK(anax_broadcast(comm, &value, 1, ANAX_I32, 0, NULL));
        EXPECT_EQ(value, round);
        EXPECT_OK(anax_comm_status(comm));
        EXPECT_OK(anax_comm_destroy(comm));
    }
}

static void turn_logging_on(int rank, const void *context)
{
    (void)rank, (void)context;
    setenv("ANAX_LOG", "info", true);
}

static void a_failure_is_logged_once_with_the_last_calls(struct rank *self)
{
    int32_t values[10] = {0};
    for (size_t count = 1; count <= LENGTH(values); count++) {
        EXPECT_OK(anax_broadcast(self->comm, values, count, ANAX_I32, 1, NULL));
        EXPECT_OK(self->rank ? anax_send(self->comm, values, count, ANAX_I32, 0, NULL)
                             : anax_recv(self->comm, values, count, ANAX_I32, 1, NULL));
    }
    ranks_meet(self);
    const int log = memfd_create("log", 0), original = dup(STDERR_FILENO);
    dup2(log, STDERR_FILENO);
    anax_comm_abort(self->comm, NULL);
    const anax_status status = anax_barrier(self->comm, NULL);
    dup2(original, STDERR_FILENO);

    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", log);
    EXPECT_EQ(status, ANAX_ERR_ABORTED);
    EXPECT_EQ(count_lines(path, "aborted the communicator"), 1);
    EXPECT_EQ(count_lines(path, ", call "), 8);
    EXPECT_EQ(count_lines(path, ", message "), 8);
    EXPECT_EQ(count_lines(path, "call 3: broadcast, count 3, type i32"), 1);
    EXPECT_EQ(count_lines(path, self->rank ? "message 10: send, count 10, type i32, peer 0, tag 0"
                                           : "message 10: recv, count 10, type i32, peer 1, tag 0"),
              1);
}

struct hook {
    pthread_t caller;
    bool is_armed;
    int calls;
};

static int interrupt_at_fifth_call(void *context)
{
    struct hook *hook = context;
    EXPECT(pthread_equal(pthread_self(), hook->caller));
    return hook->is_armed && ++hook->calls == 5;
}

static void the_wait_hook_runs_on_the_caller_and_can_abort(struct rank *self)
{
    struct hook hook = {.caller = pthread_self()};
    const anax_config config = {
        .size = sizeof config, .wait_hook = interrupt_at_fifth_call, .wait_context = &hook};
    for (int is_queued = 0; is_queued < 2; is_queued++) {
        anax_comm *comm;
        hook.is_armed = false;
        EXPECT_OK(anax_comm_split(self->comm, 0, 0, &config, &comm));
        hook.is_armed = self->rank == 0;
        hook.calls = 0;
        anax_stream *stream = is_queued ? new_stream() : NULL;
        anax_channel *channel = channel_to(comm, 1 - self->rank, 0);
        anax_status status = anax_channel_wait(channel, 0, ANAX_FOREVER, stream);
        if (is_queued && status == ANAX_OK)
            status = anax_stream_synchronize(stream);
        EXPECT_FAILS(status, ANAX_ERR_ABORTED, "rank 0 was interrupted by its wait hook");
        EXPECT_EQ(hook.calls, self->rank == 0 ? 5 : 0);
        EXPECT_OK(anax_stream_destroy(stream));
        EXPECT_OK(anax_comm_destroy(comm));
    }
}

int main(int argc, char **argv)
{
    (void)argc;
    if (getenv("ANAX_FABRIC"))
        need_network();
    const struct CMUnitTest tests[] = {
        LAYOUT_TEST(an_abort_is_sticky_on_every_rank_of_its_communicator, .ranks = 3),
        LAYOUT_TEST(a_mismatch_is_sticky, .ranks = 3),
        LAYOUT_TEST(an_abort_from_another_thread_ends_every_wait, .ranks = 3),
        cmocka_unit_test(a_killed_rank_is_named_whenever_it_dies),
        PROCESS_TEST(a_death_is_noticed_after_others_have_left, .ranks = 8, .killed = RANK_BIT(7)),
        PROCESS_TEST(a_timeout_names_a_stopped_rank, .ranks = 3),
        PROCESS_TEST(a_timeout_names_a_stopped_rank, .ranks = 3, .context = "inside the call"),
        PROCESS_TEST(abort_and_destroy_do_not_wait_for_a_stopped_rank, .ranks = 2),
        LAYOUT_TEST(a_borrower_fails_if_its_lender_has_left_the_call, .ranks = 2),
        PROCESS_TEST(a_rank_that_exits_fails_only_those_who_need_it, .ranks = 3),
        LAYOUT_TEST(teardown_with_skew_fails_nobody, .ranks = 4),
        PROCESS_TEST(a_failure_is_logged_once_with_the_last_calls, .ranks = 2,
                     .prepare = turn_logging_on),
        LAYOUT_TEST(the_wait_hook_runs_on_the_caller_and_can_abort, .ranks = 2),
    };
    return RUN_TESTS(tests, argv);
}
