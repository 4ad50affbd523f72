/* Survivors go on with a smaller communicator. */
#include "hosts.h"

#include <sys/socket.h>
#include <unistd.h>

enum { MOST = 256 };

/* Shrinks self->comm to exactly the ranks that are not in `lost`. */
static void expect_shrinks(struct rank *self, const anax_shrink_options *options, uint64_t lost)
{
    anax_comm *shrunk;
    int old_ranks[MOST], count = 0;
    EXPECT_OK(anax_comm_shrink(self->comm, options, &shrunk, old_ranks));
    EXPECT_EQ(anax_comm_size(shrunk), self->size - __builtin_popcountll(lost));
    for (int rank = 0; rank < self->size; rank++)
        if (rank >= 64 || !(lost & RANK_BIT(rank)))
            EXPECT_EQ(old_ranks[count++], rank);
    EXPECT_EQ(old_ranks[anax_comm_rank(shrunk)], self->rank);
    EXPECT_OK(anax_comm_destroy(self->comm));
    self->comm = shrunk;
    expect_comm_works(shrunk);
}

static void survivors_go_on(struct rank *self)
{
    const uint64_t killed = *(const uint64_t *)self->context;
    ranks_meet(self);
    if (killed & RANK_BIT(self->rank))
        raise(SIGKILL);
    EXPECT_STATUS(anax_barrier(self->comm, NULL), ANAX_ERR_PEER);
    expect_shrinks(self, NULL, killed);
    EXPECT_ERROR_HAS("died");
}

#define KILLING(bits)                                                                              \
    .killed = (bits), .context = &(uint64_t)                                                       \
    {                                                                                              \
        bits                                                                                       \
    }

/* The ranks of the first process die together. */
enum { MANY = UNDER_SANITIZER ? 16 : 96, PER_PROCESS = 8 };

static void many_survivors_go_on(struct rank *self)
{
    ranks_meet(self);
    if (self->rank == 0)
        raise(SIGKILL);
    while (self->rank < PER_PROCESS)
        pause();
    /* On a busy machine so many threads can keep a process silent for seconds. */
    const anax_shrink_options options = {sizeof options, .silence = 90};
    expect_shrinks(self, &options, RANK_BIT(PER_PROCESS) - 1);
}

static void a_slow_rank_is_waited_for_and_one_that_left_is_not(struct rank *self)
{
    ranks_meet(self);
    if (self->rank == 2)
        return;
    sleep_seconds(self->rank == 0 ? 0.7 : 0);
    expect_shrinks(self, &(anax_shrink_options){sizeof(anax_shrink_options), .silence = 0.5},
                   RANK_BIT(2));
}

/* The context is the rank that stops. It wakes when no trace of the others' communicator is left.
 */
static void a_stopped_rank_is_left_out_and_learns_it(struct rank *self)
{
    const int sleeper = *(const int *)self->context;
    const anax_shrink_options options = {sizeof options, .silence = 0.5};
    anax_comm *shrunk;
    ranks_meet(self);
    if (self->rank == sleeper) {
        raise(SIGSTOP);
        EXPECT_FAILS(anax_comm_shrink(self->comm, &options, &shrunk, NULL), ANAX_ERR_PEER,
                     "gone on without rank %d", sleeper);
        return;
    }
    await_stop(self, sleeper);
    if (sleeper != 0)
        EXPECT_STATUS(stall(self->comm, BRIEFLY), ANAX_ERR_TIMEOUT);
    expect_shrinks(self, &options, RANK_BIT(sleeper));
    kill(ranks_pid(self, sleeper), SIGCONT);
}

static void a_rank_that_runs_but_never_calls_is_left_out_at_the_timeout(struct rank *self)
{
    const anax_shrink_options options = {sizeof options, .timeout = 0.5, .silence = 60};
    atomic_bool *have_gone_on = self->scratch;
    anax_comm *shrunk;
    ranks_meet(self);
    if (self->rank == 0) {
        AWAIT(*have_gone_on);
        EXPECT_FAILS(anax_comm_shrink(self->comm, NULL, &shrunk, NULL), ANAX_ERR_PEER, "without");
        return;
    }
    expect_shrinks(self, &options, RANK_BIT(0));
    *have_gone_on = true;
}

static void *die_soon(void *seconds)
{
    sleep_seconds(*(double *)seconds);
    kill(getpid(), SIGKILL);
    return NULL;
}

struct plan {
    int second_victim;
    double delay;
};

/* Rank 0 dies, and another rank some time into the shrinking. Each survivor counts the ranks of
 * every communicator that it gets, and all must count alike. */
static void shrink_until_only_survivors_are_left(struct rank *self)
{
    struct plan plan = *(const struct plan *)self->context;
    int *history = (int *)self->scratch + self->rank;
    ranks_meet(self);
    if (self->rank == 0)
        raise(SIGKILL);
    if (self->rank == plan.second_victim)
        start_thread(die_soon, &plan.delay);
    while (anax_comm_size(self->comm) > self->size - 2) {
        anax_comm *shrunk;
        AWAIT(anax_comm_status(self->comm) != ANAX_OK);
        EXPECT_OK(anax_comm_shrink(self->comm, NULL, &shrunk, NULL));
        EXPECT_OK(anax_comm_destroy(self->comm));
        self->comm = shrunk;
        *history = 10 * *history + anax_comm_size(shrunk);
    }
    EXPECT_EQ(anax_comm_size(self->comm), self->size - 2);
    expect_comm_works(self->comm);
}

static void run_with_second_deaths(void (*prepare)(int, const void *), int trials, double span)
{
    struct random random = random_seeded(1);
    for (int trial = 0; trial < trials; trial++) {
        const struct plan plan = {trial % 2 ? 1 : 3,
                                  span * (double)random_below(&random, 1000) / 1000};
        const int *history =
            RUN_JOB(.ranks = 6, .run = shrink_until_only_survivors_are_left, .context = &plan,
                    .per_process = AS_PROCESSES, .prepare = prepare, .seconds = 30,
                    .killed = RANK_BIT(0) | RANK_BIT(plan.second_victim));
        assert_true(history[2] == 4 || history[2] == 54);
        assert_int_equal(history[4], history[2]);
        assert_int_equal(history[5], history[2]);
    }
}

static void survivors_agree_although_another_dies_meanwhile(void **state)
{
    (void)state;
    const int trials = count_rounds(UNDER_SANITIZER ? 4 : 12);
    run_with_second_deaths(NULL, trials, 0.02);
    run_with_second_deaths(in_pairs, trials / 4, 0.06);
}

/* Of this process's sockets. */
static int count_tcp_sockets(void)
{
    int count = 0;
    for (int fd = 0; fd < 256; fd++) {
        int family = AF_UNIX;
        getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
        count += family == AF_INET || family == AF_INET6;
    }
    return count;
}

static int sockets_before_anax;

static void note_sockets(int rank, const void *context)
{
    (void)rank, (void)context;
    sockets_before_anax = count_tcp_sockets();
}

static int expect_no_network(void *unused)
{
    (void)unused;
    EXPECT_EQ(count_tcp_sockets(), sockets_before_anax);
    return 0;
}

static void on_one_host_it_opens_no_port(struct rank *self)
{
    const anax_config config = {sizeof config, .wait_hook = expect_no_network};
    AWAIT(count_tcp_sockets() == sockets_before_anax); /* the id's own port has closed */
    ranks_meet(self);
    expect_shrinks(self, &(anax_shrink_options){sizeof(anax_shrink_options), .config = &config}, 0);
    expect_no_network(NULL);
    EXPECT_OK(anax_comm_destroy(self->comm));
    self->comm = NULL;
}

static int interrupt(void *unused)
{
    (void)unused;
    return 1;
}

static void a_rank_that_is_interrupted_is_left_out(struct rank *self)
{
    const anax_config config = {sizeof config, .wait_hook = interrupt};
    const anax_shrink_options options = {sizeof options, .config = &config};
    anax_comm *shrunk;
    if (self->rank == 0)
        EXPECT_FAILS(anax_comm_shrink(self->comm, &options, &shrunk, NULL), ANAX_ERR_ABORTED,
                     "hook");
    else
        expect_shrinks(self, NULL, RANK_BIT(0));
    ranks_meet(self);
}

static void bad_arguments_change_nothing(struct rank *self)
{
    const size_t size = sizeof(anax_shrink_options);
    const anax_shrink_options bad[] = {
        {.size = 1}, {size, .timeout = -7}, {size, .silence = -7}, {size, .min_ranks = 2}};
    anax_comm *shrunk;
    EXPECT_REFUSED(anax_comm_shrink(NULL, NULL, &shrunk, NULL), "comm");
    EXPECT_REFUSED(anax_comm_shrink(self->comm, NULL, NULL, NULL), "shrunk");
    for (size_t i = 0; i < LENGTH(bad); i++)
        EXPECT_STATUS(anax_comm_shrink(self->comm, &bad[i], &shrunk, NULL), ANAX_ERR_ARGUMENT);
    expect_comm_works(self->comm);

    EXPECT_OK(anax_comm_shrink(self->comm, NULL, &shrunk, NULL));
    EXPECT_OK(anax_comm_destroy(shrunk));
    EXPECT_FAILS(anax_comm_status(self->comm), ANAX_ERR_ABORTED, "being shrunk");
    EXPECT_FAILS(anax_comm_shrink(self->comm, NULL, &shrunk, NULL), ANAX_ERR_STATE, "before");
}

int main(int argc, char **argv)
{
    (void)argc;
    load_network();
    const struct CMUnitTest tests[] = {
        HERE_AND_IN_PAIRS(survivors_go_on, .ranks = 5, KILLING(RANK_BIT(0))),
        HERE_AND_IN_PAIRS(survivors_go_on, .ranks = 5, KILLING(RANK_BIT(2) | RANK_BIT(3))),
        HERE_AND_IN_PAIRS(survivors_go_on, .ranks = 3, KILLING(RANK_BIT(0) | RANK_BIT(1))),
        JOB_TEST(many_survivors_go_on, .ranks = MANY, .per_process = PER_PROCESS, .killed = 1),
        IN_PAIRS(a_slow_rank_is_waited_for_and_one_that_left_is_not, .ranks = 4),
        ON_ONE_HOST(a_stopped_rank_is_left_out_and_learns_it, .ranks = 3, .needs_processes = true,
                    .context = &(int){0}),
        IN_PAIRS(a_stopped_rank_is_left_out_and_learns_it, .ranks = 3, .needs_processes = true,
                 .context = &(int){2}),
        ON_ONE_HOST(a_rank_that_runs_but_never_calls_is_left_out_at_the_timeout, .ranks = 3),
        cmocka_unit_test(survivors_agree_although_another_dies_meanwhile),
        PROCESS_TEST(on_one_host_it_opens_no_port, .ranks = 3, .prepare = note_sockets),
        LAYOUT_TEST(a_rank_that_is_interrupted_is_left_out, .ranks = 3),
        LONE_TEST(bad_arguments_change_nothing),
    };
    return RUN_TESTS(tests, argv);
}
