/* What a rank learns of failures on other hosts, here pretended ones. */
#include "hosts.h"

#include "engine/comm.h"
#include "transport/watch/watch.h"

#include <unistd.h>

static void an_abort_reaches_ranks_that_make_no_call(struct rank *self)
{
    EXPECT_EQ(count_hosts(self->comm), (self->size + 1) / 2);
    EXPECT_OK(anax_barrier(self->comm, NULL));
    ranks_meet(self);
    if (self->rank == 5)
        EXPECT_OK(anax_comm_abort(self->comm, "the input is bad"));
    AWAIT(anax_comm_status(self->comm) != ANAX_OK);
    EXPECT_FAILS(anax_comm_status(self->comm), ANAX_ERR_ABORTED,
                 "rank 5 aborted the communicator: the input is bad");
    ranks_meet(self);
}

static void a_stopped_rank_hides_no_death(struct rank *self)
{
    atomic_int *told = self->scratch;
    ranks_meet(self);
    if (self->rank == 2)
        raise(SIGSTOP);
    if (self->rank == 3) {
        await_stop(self, 2);
        raise(SIGKILL);
    }
    AWAIT(anax_comm_status(self->comm) != ANAX_OK);
    EXPECT_FAILS(anax_comm_status(self->comm), ANAX_ERR_PEER, "rank 3 (process %d) died",
                 ranks_pid(self, 3));
    if (++*told == self->size - 2)
        kill(ranks_pid(self, 2), SIGCONT);
    AWAIT(*told >= self->size - 2);
}

/* All ranks that had a link to either of the two have left. */
static void a_death_is_noticed_after_others_have_left(struct rank *self)
{
    ranks_meet(self);
    if (self->rank != 0 && self->rank != 3) {
        EXPECT_OK(anax_comm_destroy(self->comm));
        self->comm = NULL;
    }
    ranks_meet(self);
    if (self->rank == 3)
        raise(SIGKILL);
    int32_t value;
    if (self->rank == 0)
        EXPECT_FAILS(anax_recv(self->comm, &value, 1, ANAX_I32, 3, NULL), ANAX_ERR_PEER, "rank 3 ");
}

/* Rank 2 is stopped and rank 3 is busy, on one host. Rank 4 is stopped, and alone on its own. */
static void a_timeout_says_where_the_absent_ranks_are(struct rank *self)
{
    expect_comm_works(self->comm);
    ranks_meet(self);
    if (self->rank == 2 || self->rank == 4)
        raise(SIGSTOP);
    if (self->rank == 0) {
        await_stop(self, 2);
        await_stop(self, 4);
    }
    if (self->rank != 3)
        EXPECT_STATUS(stall(self->comm, BRIEFLY), ANAX_ERR_TIMEOUT);
    AWAIT(anax_comm_status(self->comm) != ANAX_OK);
    EXPECT_ERROR_HAS("rank 2 last finished allreduce, call 1; rank 3 last finished allreduce");
    EXPECT_ERROR_HAS("Cannot be reached, so cut off or stopped: rank 4.");
    if (self->rank == 0) {
        kill(ranks_pid(self, 2), SIGCONT);
        kill(ranks_pid(self, 4), SIGCONT);
    }
    ranks_meet(self);
}

static void a_slow_rank_is_not_declared_dead(struct rank *self)
{
    ranks_meet(self);
    if (self->rank == 1)
        raise(SIGSTOP);
    if (self->rank == 2) {
        await_stop(self, 1);
        sleep_seconds(0.7);
        kill(ranks_pid(self, 1), SIGCONT);
        for (const double start = wall_seconds(); wall_seconds() < start + 0.3;)
            continue;
    }
    expect_comm_works(self->comm);
    EXPECT_OK(anax_comm_status(self->comm));
}

static void a_short_wait_asks_nothing(struct rank *self)
{
    double longest = 0;
    for (int round = 0; round < 20; round++) {
        const double start = wall_seconds();
        sleep_seconds(round % 2 == self->rank ? 0.004 : 0);
        expect_comm_works(self->comm);
        longest = MAX(longest, wall_seconds() - start);
    }
    if (longest > 0.045)
        ranks_skip("the machine was too busy for the waits to be short");
    const struct contact contact = watch_contact(self->comm->transport, 1 - self->rank);
    EXPECT(!contact.heard_at && !contact.unanswered_since);
}

static void a_message_from_another_call_names_the_field(struct rank *self)
{
    int32_t value = 0;
    EXPECT_FAILS(anax_allreduce(self->comm, &value, &value, 1, ANAX_I32,
                                self->rank == 2 ? ANAX_MAX : ANAX_SUM, NULL),
                 ANAX_ERR_MISMATCH, "disagree on the operator of call 1 (allreduce)");
    EXPECT_ERROR_HAS("rank 2 has max");
}

static void ranks_that_wait_for_each_other_name_the_field(struct rank *self)
{
    int32_t value = 0;
    EXPECT_FAILS(anax_broadcast(self->comm, &value, 1, ANAX_I32, 1 - self->rank, NULL),
                 ANAX_ERR_MISMATCH, "the root of call 1 (broadcast): rank 0 has 1");
}

static void a_rank_that_exits_fails_only_those_who_need_it(struct rank *self)
{
    int32_t value = 42;
    expect_comm_works(self->comm);
    if (self->rank == 2) {
        EXPECT_OK(anax_send(self->comm, &value, 1, ANAX_I32, 0, NULL));
        exit(0);
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d", ranks_pid(self, 2));
    AWAIT(access(path, F_OK) != 0);
    sleep_seconds(BRIEFLY);
    EXPECT_OK(anax_comm_status(self->comm));
    if (self->rank == 1) {
        EXPECT_OK(anax_send(self->comm, &value, 1, ANAX_I32, 0, NULL));
        return;
    }
    EXPECT_OK(anax_recv(self->comm, &value, 1, ANAX_I32, 2, NULL));
    EXPECT_OK(anax_recv(self->comm, &value, 1, ANAX_I32, 1, NULL));
    EXPECT_FAILS(anax_recv(self->comm, &value, 1, ANAX_I32, 2, NULL), ANAX_ERR_PEER,
                 "rank 2 exited or destroyed the communicator");
    EXPECT_ERROR_HAS("rank 2 last finished allreduce, call 1");
}

/* The owner answers only after the reads have failed, when their buffers are the caller's again. */
static void a_failed_read_writes_nothing_later(struct rank *self)
{
    enum { BYTES = 1 << 18, SMALL = 64 };
    anax_window *window = new_window(self->comm, BYTES);
    char *theirs = part_of(window, 1), *data = self->scratch;
    if (self->rank == 1)
        memset(theirs, 1, BYTES);
    expect_comm_works(self->comm);
    anax_channel *channel = channel_to(self->comm, 1, 0);
    if (self->rank == 0)
        EXPECT_OK(anax_read(channel, data, theirs, BYTES, NULL));
    ranks_meet(self);
    if (self->rank == 1) {
        raise(SIGSTOP);
    } else {
        anax_stream *streams[] = {new_stream(), new_stream()};
        await_stop(self, 1);
        EXPECT_OK(anax_read(channel, data, theirs, SMALL, streams[0]));
        EXPECT_OK(anax_read(channel, data + SMALL, theirs, BYTES - SMALL, streams[1]));
        sleep_seconds(BRIEFLY);
        EXPECT_OK(anax_comm_abort(self->comm, "enough"));
        for (size_t i = 0; i < LENGTH(streams); i++) {
            EXPECT_FAILS(anax_stream_synchronize(streams[i]), ANAX_ERR_ABORTED, "enough");
            EXPECT_OK(anax_stream_destroy(streams[i]));
        }
        memset(data, 0, BYTES);
        kill(ranks_pid(self, 1), SIGCONT);
        sleep_seconds(BRIEFLY);
        EXPECT(!memchr(data, 1, BYTES));
    }
    ranks_meet(self);
}

int main(int argc, char **argv)
{
    (void)argc;
    load_network();
    const struct CMUnitTest tests[] = {
        TEST_ENTRY("an_abort_reaches_ranks_that_make_no_call", run_once,
                   .run = an_abort_reaches_ranks_that_make_no_call,
                   .ranks = UNDER_SANITIZER ? 6 : 17, .per_process = 6, .prepare = in_pairs),
        ALL_APART(a_stopped_rank_hides_no_death, .ranks = 6, .killed = RANK_BIT(3)),
        ALL_APART(a_death_is_noticed_after_others_have_left, .ranks = 6, .killed = RANK_BIT(3)),
        IN_PAIRS(a_timeout_says_where_the_absent_ranks_are, .ranks = 5, .needs_processes = true),
        ON_ONE_HOST(a_slow_rank_is_not_declared_dead, .ranks = 3, .needs_processes = true),
        ALL_APART(a_slow_rank_is_not_declared_dead, .ranks = 3, .needs_processes = true),
        ALL_APART(a_short_wait_asks_nothing, .ranks = 2),
        IN_PAIRS(a_message_from_another_call_names_the_field, .ranks = 3),
        ALL_APART(ranks_that_wait_for_each_other_name_the_field, .ranks = 2),
        ALL_APART(a_rank_that_exits_fails_only_those_who_need_it, .ranks = 3,
                  .needs_processes = true),
        ALL_APART(a_failed_read_writes_nothing_later, .ranks = 2, .needs_processes = true),
    };
    return RUN_TESTS(tests, argv);
}
