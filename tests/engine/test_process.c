/* Living in someone else's process: fork, signals, affinity, and what is left behind. With
 * ANAX_FABRIC set, these run across hosts. */
#include "census.h"
#include "fixtures.h"

#include "boot/id.h"
#include "failure/network.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Makes a communicator, and everything that takes a thread, a descriptor or a mapping. */
static void use_everything(anax_comm *parent)
{
    const size_t count = 100000;
    anax_comm *comm = duplicate(parent);
    anax_stream *stream = new_stream();
    int32_t *values = new_shareable(count * sizeof *values);
    values[0] = 1;
    new_window(comm, MIB);
    EXPECT_OK(anax_allreduce(comm, values, values, count, ANAX_I32, ANAX_SUM, stream));
    EXPECT_OK(anax_barrier(comm, NULL));
    EXPECT_EQ(values[0], anax_comm_size(comm));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_OK(anax_mem_free(values));
    EXPECT_OK(anax_comm_destroy(comm));
}

static int descriptors_before_anax;

static void note_descriptors(int rank, const void *context)
{
    (void)rank, (void)context;
    descriptors_before_anax = count_descriptors();
}

static pid_t fork_child(void)
{
    const pid_t child = fork();
    EXPECT(child >= 0);
    return child;
}

static void expect_clean_exit(pid_t child)
{
    int status;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
}

#define EXPECT_INHERITED(call) EXPECT_FAILS(call, ANAX_ERR_STATE, "before fork()")

static void a_child_cannot_use_its_parents_handles(struct rank *self)
{
    anax_comm *comm = self->comm;
    anax_channel *channel = channel_to(comm, 0, 0);
    anax_window *window = new_window(comm, 1);
    anax_stream *stream = new_stream();
    anax_event *event = new_event();
    anax_notify *notify = new_notify();
    anax_job *job;
    void *address;
    EXPECT_OK(anax_job_create(&job));
    const pid_t child = fork_child();
    if (child == 0) {
        EXPECT_INHERITED(anax_barrier(comm, NULL));
        EXPECT_INHERITED(anax_comm_status(comm));
        EXPECT_INHERITED(anax_comm_abort(comm, NULL));
        EXPECT_INHERITED(anax_comm_destroy(comm));
        EXPECT_INHERITED(anax_channel_get(comm, 0, 0, &channel));
        EXPECT_INHERITED(anax_channel_record(channel, 0, NULL));
        EXPECT_INHERITED(anax_post(channel, NULL, NULL, 0, NULL));
        EXPECT_INHERITED(anax_window_address(window, 0, &address));
        EXPECT_INHERITED(anax_window_destroy(window));
        EXPECT_INHERITED(anax_copy(NULL, NULL, 0, stream));
        EXPECT_INHERITED(anax_stream_destroy(stream));
        EXPECT_INHERITED(anax_event_record(event, NULL));
        EXPECT_INHERITED(anax_notify_record(notify, NULL));
        EXPECT_INHERITED(anax_job_destroy(job));
        _exit(0);
    }
    expect_clean_exit(child);
    expect_comm_works(comm);
    EXPECT_OK(anax_job_destroy(job));
    EXPECT_OK(anax_notify_destroy(notify));
    EXPECT_OK(anax_event_destroy(event));
    EXPECT_OK(anax_stream_destroy(stream));
}

static void *join_as_rank_1(void *id)
{
    anax_comm *comm;
    EXPECT_OK(anax_comm_create(id, 1, 2, NULL, &comm));
    use_everything(comm);
    EXPECT_OK(anax_comm_destroy(comm));
    return NULL;
}

static void run_a_job_of_two_threads(void)
{
    anax_id id;
    anax_comm *comm;
    EXPECT_OK(anax_id_create(&id));
    const pthread_t other = start_thread(join_as_rank_1, &id);
    EXPECT_OK(anax_comm_create(&id, 0, 2, NULL, &comm));
    use_everything(comm);
    EXPECT_OK(anax_comm_destroy(comm));
    pthread_join(other, NULL);
}

static void a_child_forked_during_traffic_starts_afresh(struct rank *self)
{
    enum { COUNT = 20000 };
    /* Its allocator does not lock itself for a fork, so the child of a busy process may hang. */
    if (UNDER_ASAN)
        ranks_skip("ASan cannot fork while other threads allocate");
    anax_stream *stream = new_stream();
    int32_t *traffic = new_shareable(COUNT * sizeof *traffic);
    char *heirloom = new_shareable(100);
    fill_pattern(heirloom, 100, 1);
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 50; i++)
            EXPECT_OK(
                anax_allreduce(self->comm, traffic, traffic, COUNT, ANAX_I32, ANAX_MAX, stream));
        const pid_t child = fork_child();
        if (child == 0) {
            EXPECT_EQ(count_descriptors(), descriptors_before_anax);
            EXPECT(has_pattern(heirloom, 100, 1));
            fill_pattern(heirloom, 100, 2);
            EXPECT_OK(anax_mem_free(heirloom));
            run_a_job_of_two_threads();
            exit(0); /* which must not count as its parent leaving */
        }
        expect_clean_exit(child);
        EXPECT_OK(anax_stream_synchronize(stream));
        EXPECT(has_pattern(heirloom, 100, 1));
    }
    EXPECT_OK(anax_stream_destroy(stream));
}

static void a_live_child_does_not_hide_its_parents_death(struct rank *self)
{
    struct gate *gate = self->scratch;
    ranks_meet(self);
    if (self->rank == 1) {
        if (fork_child() == 0) {
            alarm(300); /* in case the test fails, and nobody opens the gate */
            wait_at_gate(gate);
            _exit(0);
        }
        AWAIT(gate->is_reached);
        raise(SIGKILL);
    }
    EXPECT_FAILS(anax_barrier(self->comm, NULL), ANAX_ERR_PEER, "rank 1 (process");
    gate->is_open = true;
}

struct habits {
    void (*handlers[NSIG])(int);
    sigset_t blocked;
    cpu_set_t cpus;
};

static struct habits habits_before_anax;

static void read_habits(struct habits *habits)
{
    memset(habits, 0, sizeof *habits);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            habits->handlers[number] = action.sa_handler;
    }
    EXPECT_EQ(pthread_sigmask(SIG_BLOCK, NULL, &habits->blocked), 0);
    EXPECT_EQ(sched_getaffinity(0, sizeof habits->cpus, &habits->cpus), 0);
}

static void keep_only_the_last_cpu(int rank, const void *context)
{
    (void)rank, (void)context;
    cpu_set_t cpus;
    EXPECT_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    for (int cpu = 0; CPU_COUNT(&cpus) > 1; cpu++)
        CPU_CLR(cpu, &cpus);
    EXPECT_EQ(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    read_habits(&habits_before_anax);
}

static void eight_ranks_on_one_cpu_leave_signals_and_affinity_alone(struct rank *self)
{
    use_everything(self->comm);
    for (int round = 0; round < 200; round++)
        expect_comm_works(self->comm);
    struct habits now;
    read_habits(&now);
    for (int number = 1; number < NSIG; number++) {
        EXPECT(now.handlers[number] == habits_before_anax.handlers[number]);
        EXPECT_EQ(sigismember(&now.blocked, number),
                  sigismember(&habits_before_anax.blocked, number));
    }
    EXPECT(CPU_EQUAL(&now.cpus, &habits_before_anax.cpus));
}

static atomic_int ticks;

static void tick(int number)
{
    (void)number;
    ticks++;
}

static void start_fast_timer(int rank, const void *context)
{
    (void)rank, (void)context;
    const struct timeval period = {.tv_usec = 500};
    EXPECT_EQ(sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL), 0);
    EXPECT_EQ(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL), 0);
}

static void a_fast_timer_breaks_no_call_and_shortens_no_wait(struct rank *self)
{
    for (int round = 0; round < 10; round++) {
        sleep_seconds(round % self->size == self->rank ? 0.005 : 0);
        use_everything(self->comm);
    }
    anax_notify *notify = new_notify();
    const double start = wall_seconds();
    EXPECT_STATUS(anax_notify_wait(notify, BRIEFLY, NULL), ANAX_ERR_TIMEOUT);
    EXPECT(wall_seconds() - start >= BRIEFLY && ticks > 0);
    EXPECT_OK(anax_notify_destroy(notify));
}

static void limit_descriptors(int most)
{
    struct rlimit limit;
    EXPECT_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = (rlim_t)most;
    EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

struct holdings {
    int descriptors, threads, shared_mappings, mappings;
};

static struct holdings count_holdings(void)
{
    return (struct holdings){count_descriptors(), count_threads(),
                             count_lines("/proc/self/maps", "memfd:anax"),
                             count_lines("/proc/self/maps", "")};
}

/* A thread that has been joined may stay listed for a moment, and so may a peer's connection. */
static void await_holdings(struct holdings most)
{
    struct holdings now = count_holdings();
    for (int i = 0; i < 5000 && (now.descriptors > most.descriptors || now.threads > most.threads);
         i++) {
        sleep_seconds(0.001);
        now = count_holdings();
    }
    EXPECT_THAT(now.descriptors <= most.descriptors && now.threads <= most.threads,
                "%d descriptors and %d threads have become %d and %d", most.descriptors,
                most.threads, now.descriptors, now.threads);
    EXPECT_EQ(now.shared_mappings, most.shared_mappings);
    /* The C library keeps stacks and heaps for later threads, and sanitizers keep much more. */
    EXPECT_THAT(UNDER_SANITIZER || now.mappings <= most.mappings + 40, "%d mappings have become %d",
                most.mappings, now.mappings);
}

static void rounds_of_communicators_leak_nothing(struct rank *self)
{
    limit_descriptors(getenv("ANAX_FABRIC") ? 256 : 64);
    use_everything(self->comm);
    ranks_meet(self);
    const struct holdings before = count_holdings();
    ranks_meet(self);
    for (int round = 0; round < count_rounds(UNDER_SANITIZER ? 50 : 100); round++)
        use_everything(self->comm);
    ranks_meet(self);
    await_holdings(before);
    ranks_meet(self);
}

static void rounds_of_ids_leak_nothing(struct rank *self)
{
    (void)self;
    limit_descriptors(64);
    run_a_job_of_two_threads();
    const struct holdings before = count_holdings();
    for (int round = 0; round < (UNDER_SANITIZER ? 20 : 60); round++)
        run_a_job_of_two_threads();
    await_holdings(before);
}

/* The rank in the context gets one more descriptor each time, so every place that needs one runs
 * out in turn. */
static void running_out_of_descriptors_is_explained(struct rank *self)
{
    if (UNDER_SANITIZER)
        ranks_skip("the sanitizers need descriptors of their own");
    anax_comm *comm = NULL;
    int failures = 0;
    for (int spare = 0; !comm; spare++) {
        anax_comm *parent = duplicate(self->comm);
        ranks_meet(self);
        if (self->rank == *(const int *)self->context)
            limit_descriptors(count_descriptors() + spare);
        if (anax_comm_split(parent, 0, 0, NULL, &comm) != ANAX_OK) {
            EXPECT_ERROR_HAS("ulimit -n");
            failures++;
        }
        limit_descriptors(256);
        ranks_meet(self);
        EXPECT_OK(anax_comm_destroy(parent));
    }
    EXPECT(failures > 0);
    expect_comm_works(comm);
    EXPECT_OK(anax_comm_destroy(comm));
}

/* What no file system names goes with its last process, however that ends. */
static void die_holding_nothing_with_a_name(struct rank *self)
{
    use_everything(self->comm);
    new_window(self->comm, MIB);
    EXPECT_EQ(count_lines("/proc/self/maps", " rw-s ") + count_lines("/proc/self/maps", " ---s "),
              count_lines("/proc/self/maps", "memfd:anax") + 1); /* and the harness's board */
    EXPECT_EQ(count_lines("/proc/self/maps", "/dev/shm"), 0);
    for (int fd = descriptors_before_anax; fd < 64; fd++) {
        struct stat about;
        if (fstat(fd, &about) == 0 && (fcntl(fd, F_GETFD) & FD_CLOEXEC))
            EXPECT(!S_ISREG(about.st_mode) || about.st_nlink == 0);
    }
    struct pass pass;
    char *name = (char *)self->scratch;
    if (self->rank == 0) {
        EXPECT_OK(id_read(&self->id, &pass));
        for (size_t i = 0; i < sizeof pass.service; i++)
            sprintf(name + 2 * i, "%02x", pass.service.bytes[i]);
        EXPECT(count_lines("/proc/net/unix", name) > 0);
    }
    ranks_meet(self);
    raise(SIGKILL);
}

static void nothing_is_left_after_sigkill(void **state)
{
    (void)state;
    const char *socket_name =
        RUN_JOB(.ranks = 3, .run = die_holding_nothing_with_a_name, .prepare = note_descriptors,
                .per_process = AS_PROCESSES, .killed = RANK_BIT(3) - 1);
    assert_int_equal(count_lines("/proc/net/unix", socket_name), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    if (getenv("ANAX_FABRIC") && !has_network())
        ranks_skip("this needs libfabric");
    const struct CMUnitTest tests[] = {
        PROCESS_TEST(a_child_cannot_use_its_parents_handles, .ranks = 2),
        PROCESS_TEST(a_child_forked_during_traffic_starts_afresh, .ranks = 2,
                     .prepare = note_descriptors),
        PROCESS_TEST(a_live_child_does_not_hide_its_parents_death, .ranks = 2,
                     .killed = RANK_BIT(1)),
        PROCESS_TEST(eight_ranks_on_one_cpu_leave_signals_and_affinity_alone, .ranks = 8,
                     .prepare = keep_only_the_last_cpu),
        LAYOUT_TEST(a_fast_timer_breaks_no_call_and_shortens_no_wait, .ranks = 3,
                    .prepare = start_fast_timer),
        JOB_TEST(rounds_of_communicators_leak_nothing, .ranks = 3, .per_process = 2),
        BARE_TEST(rounds_of_ids_leak_nothing),
        PROCESS_TEST(running_out_of_descriptors_is_explained, .ranks = 2, .context = &(int){0}),
        PROCESS_TEST(running_out_of_descriptors_is_explained, .ranks = 2, .context = &(int){1}),
        cmocka_unit_test(nothing_is_left_after_sigkill),
    };
    return RUN_TESTS(tests, argv);
}
