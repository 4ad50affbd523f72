/* Start-up: ids, launchers, and ranks that are wrong, late or dead. */
#include "fixtures.h"

#include "base/process.h"
#include "boot/handshake.h"
#include "boot/id.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_TEST(function, size) LAYOUT_TEST(function, .ranks = (size), .without_comm = true)

/* The process that made the id has to stay until all have heard from it. */
static anax_status join_and_linger(struct rank *self, int rank, int size, const anax_config *config)
{
    const anax_status status = anax_comm_create(&self->id, rank, size, config, &self->comm);
    ranks_meet(self);
    return status;
}

static void a_duplicate_rank_fails_everyone(struct rank *self)
{
    EXPECT_FAILS(join_and_linger(self, MIN(self->rank, 1), 3, NULL), ANAX_ERR_MISMATCH,
                 "both claim rank 1");
    EXPECT(!self->comm);
}

static void an_unequal_size_fails_everyone(struct rank *self)
{
    EXPECT_FAILS(join_and_linger(self, self->rank, self->rank == 2 ? 4 : 3, NULL),
                 ANAX_ERR_MISMATCH, "size");
    EXPECT_ERROR_HAS("rank 2 gives");
}

static void an_unequal_setting_fails_everyone(struct rank *self)
{
    const anax_config config = {.size = sizeof config,
                                .flags = self->rank == 2 ? ANAX_DETERMINISTIC : 0};
    EXPECT_FAILS(join_and_linger(self, self->rank, 3, &config), ANAX_ERR_MISMATCH,
                 "rank 0 and rank 2 differ in deterministic mode");
}

/* The limit on file sizes covers shared memory, and passing it raises a fatal signal. */
static void a_lack_of_shared_memory_is_explained_to_everyone(struct rank *self)
{
    struct rlimit usual;
    EXPECT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
    ranks_meet(self);
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, usual.rlim_max}), 0);
    const anax_status status = join_and_linger(self, self->rank, self->size, NULL);
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
    EXPECT_FAILS(status, self->rank == 0 ? ANAX_ERR_MEMORY : ANAX_ERR_PEER,
                 "bytes of shared memory are needed");
}

static void a_missing_rank_is_named(struct rank *self)
{
    const anax_config config = {.size = sizeof config, .timeout = 1};
    EXPECT_FAILS(anax_comm_create(&self->id, 0, 2, &config, &self->comm), ANAX_ERR_TIMEOUT,
                 "rank 1 of 2 did not arrive");
    EXPECT_FAILS(anax_comm_create(&self->id, 1, 2, NULL, &self->comm), ANAX_ERR_TIMEOUT,
                 "rank 1 of 2 did not arrive");
}

static int interrupt_when_set(void *flag)
{
    return *(atomic_bool *)flag;
}

static void *set_soon(void *flag)
{
    sleep_seconds(BRIEFLY);
    *(atomic_bool *)flag = true;
    return NULL;
}

static void the_wait_hook_can_interrupt_start_up(struct rank *self)
{
    atomic_bool flag = false;
    const anax_config config = {
        .size = sizeof config, .wait_hook = interrupt_when_set, .wait_context = &flag};
    const pthread_t watchdog = start_thread(set_soon, &flag);
    EXPECT_FAILS(anax_comm_create(&self->id, 0, 2, &config, &self->comm), ANAX_ERR_ABORTED,
                 "wait hook");
    pthread_join(watchdog, NULL);
}

static void an_id_serves_one_communicator(struct rank *self)
{
    anax_comm *second;
    ranks_meet(self);
    EXPECT_FAILS(anax_comm_create(&self->id, self->rank, self->size, NULL, &second), ANAX_ERR_PEER,
                 "an id serves only one communicator");
    expect_comm_works(self->comm);
}

static int connect_as_stranger(const struct pass *pass, size_t bytes)
{
    char noise[2 * sizeof(struct proof)];
    const int fd = token_connect(&pass->service);
    EXPECT(fd >= 0);
    fill_pattern(noise, bytes, 1);
    EXPECT_EQ(send(fd, noise, bytes, MSG_NOSIGNAL), bytes);
    return fd;
}

/* The listener is the one that this job's own id opened. */
static void strangers_do_not_keep_a_job_from_forming(struct rank *self)
{
    struct pass pass;
    EXPECT_OK(id_read(&self->id, &pass));
    int strangers[] = {connect_as_stranger(&pass, 0), connect_as_stranger(&pass, 0),
                       connect_as_stranger(&pass, 3),
                       connect_as_stranger(&pass, 2 * sizeof(struct proof))};
    descriptor_close(&strangers[0]);

    anax_id forged = self->id;
    unsigned char *secret = memmem(&forged, sizeof forged, &pass.secret, sizeof pass.secret);
    *secret ^= 1;
    EXPECT_FAILS(anax_comm_create(&forged, self->rank, self->size, NULL, &self->comm),
                 ANAX_ERR_PEER, "does not know this secret");

    EXPECT_OK(anax_comm_create(&self->id, self->rank, self->size, NULL, &self->comm));
    expect_comm_works(self->comm);
    for (size_t i = 0; i < LENGTH(strangers); i++)
        descriptor_close(&strangers[i]);
}

static void a_program_without_a_launcher_is_one_rank(struct rank *self)
{
    setenv("PMI_SIZE", "4", 1);
    EXPECT_FAILS(anax_comm_from_env(NULL, &self->comm), ANAX_ERR_UNSUPPORTED, "PMI_SIZE is 4");
    unsetenv("PMI_SIZE");
    EXPECT_OK(anax_comm_from_env(NULL, &self->comm));
    EXPECT(anax_comm_rank(self->comm) == 0 && anax_comm_size(self->comm) == 1);
    expect_comm_works(self->comm);
}

static void many_ranks_form_a_communicator(struct rank *self)
{
    EXPECT(anax_comm_rank(self->comm) == self->rank && anax_comm_size(self->comm) == self->size);
    expect_comm_works(self->comm);
}

/* ---- The test as a launcher ---- */

enum { RANKS = 4 };

static void set_number(const char *name, int number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    setenv(name, text, 1);
}

static pid_t spawn_rank(const anax_job *job, int rank, void (*run)(int), int argument)
{
    const pid_t pid = fork();
    EXPECT(pid >= 0);
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    expect_set_rank(rank);
    setenv("ANAX_JOB", anax_job_ticket(job), 1);
    set_number("ANAX_RANK", rank);
    set_number("ANAX_SIZE", RANKS);
    run(argument);
    _exit(0);
}

static int reap(pid_t pid)
{
    int status;
    EXPECT_EQ(waitpid(pid, &status, 0), pid);
    return status;
}

static void join_twice_over(int times)
{
    for (int i = 0; i < times; i++) {
        anax_comm *first, *second;
        EXPECT_OK(anax_comm_from_env(NULL, &first));
        EXPECT_OK(anax_comm_from_env(NULL, &second));
        expect_comm_works(second);
        expect_comm_works(first);
        EXPECT_OK(anax_comm_destroy(first));
        EXPECT_OK(anax_comm_destroy(second));
    }
}

static void jobs_run_side_by_side_and_meet_repeatedly(struct rank *self)
{
    (void)self;
    anax_job *jobs[4];
    pid_t pids[LENGTH(jobs)][RANKS];
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        EXPECT_OK(anax_job_create(&jobs[i]));
        for (int rank = 0; rank < RANKS; rank++)
            pids[i][rank] = spawn_rank(jobs[i], rank, join_twice_over, 3);
    }
    for (size_t i = 0; i < LENGTH(jobs); i++) {
        for (int rank = 0; rank < RANKS; rank++)
            EXPECT_EQ(reap(pids[i][rank]), 0);
        EXPECT_OK(anax_job_destroy(jobs[i]));
    }
}

static void restart_until_failure(int victim)
{
    anax_status status = ANAX_OK;
    while (status == ANAX_OK) {
        anax_comm *comm = NULL;
        status = anax_comm_from_env(NULL, &comm);
        if (status == ANAX_OK)
            status = anax_barrier(comm, NULL);
        EXPECT_OK(anax_comm_destroy(comm));
    }
    EXPECT_FAILS(status, ANAX_ERR_PEER, "rank %d", victim);
}

static void survivors_name_a_rank_that_is_killed_during_start_up(struct rank *self)
{
    for (int round = 0; round < (UNDER_SANITIZER ? 20 : 60); round++) {
        const int victim = round % RANKS;
        anax_job *job;
        pid_t pids[RANKS];
        EXPECT_OK(anax_job_create(&job));
        for (int rank = 0; rank < RANKS; rank++)
            pids[rank] = spawn_rank(job, rank, restart_until_failure, victim);
        sleep_seconds((double)random_below(&self->random, 10000) * 1e-6);
        kill(pids[victim], SIGKILL);
        EXPECT(WIFSIGNALED(reap(pids[victim])));
        EXPECT_OK(anax_job_rank_ended(job, victim, "was killed"));
        for (int rank = 0; rank < RANKS; rank++)
            if (rank != victim)
                EXPECT_EQ(reap(pids[rank]), 0);
        EXPECT_OK(anax_job_destroy(job));
    }
}

static void expect_report_of_end(int rank)
{
    anax_comm *comm;
    EXPECT_FAILS(anax_comm_from_env(NULL, &comm), ANAX_ERR_PEER,
                 "rank %d exited with status 7 before start-up", rank);
}

static void a_launcher_reports_a_rank_that_never_came(struct rank *self)
{
    (void)self;
    anax_job *job;
    EXPECT_OK(anax_job_create(&job));
    const pid_t early = spawn_rank(job, 0, expect_report_of_end, 3);
    sleep_seconds(BRIEFLY);
    EXPECT_REFUSED(anax_job_rank_ended(job, -1, "ended"), "rank is -1");
    EXPECT_REFUSED(anax_job_rank_ended(job, 3, NULL), "`how` is NULL");
    EXPECT_OK(anax_job_rank_ended(job, 3, "exited with status 7"));
    EXPECT_ERROR_HAS("`how` is NULL"); /* a success leaves the last error alone */
    EXPECT_EQ(reap(early), 0);
    EXPECT_EQ(reap(spawn_rank(job, 1, expect_report_of_end, 3)), 0);
    EXPECT_OK(anax_job_destroy(job));
}

static void a_communicator_outlives_its_job(struct rank *self)
{
    anax_job *job = NULL;
    if (self->rank == 0) {
        EXPECT_OK(anax_job_create(&job));
        memcpy(self->scratch, anax_job_ticket(job), strlen(anax_job_ticket(job)) + 1);
    }
    ranks_meet(self);
    setenv("ANAX_JOB", self->scratch, 1);
    set_number("ANAX_RANK", self->rank);
    set_number("ANAX_SIZE", self->size);
    EXPECT_OK(anax_comm_from_env(NULL, &self->comm));
    EXPECT_OK(anax_job_destroy(job));
    expect_comm_works(self->comm);
    EXPECT(new_window(self->comm, 1));
    anax_comm *second;
    EXPECT_FAILS(anax_comm_from_env(NULL, &second), ANAX_ERR_PEER, "cannot be reached");
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        START_TEST(a_duplicate_rank_fails_everyone, 3),
        START_TEST(an_unequal_size_fails_everyone, 3),
        START_TEST(an_unequal_setting_fails_everyone, 3),
        START_TEST(a_lack_of_shared_memory_is_explained_to_everyone, 3),
        BARE_TEST(a_missing_rank_is_named),
        BARE_TEST(the_wait_hook_can_interrupt_start_up),
        LAYOUT_TEST(an_id_serves_one_communicator, .ranks = 3),
        START_TEST(strangers_do_not_keep_a_job_from_forming, 3),
        BARE_TEST(a_program_without_a_launcher_is_one_rank),
        JOB_TEST(many_ranks_form_a_communicator, .ranks = UNDER_SANITIZER ? 32 : 256,
                 .per_process = 8),
        PROCESS_TEST(jobs_run_side_by_side_and_meet_repeatedly, .ranks = 1),
        PROCESS_TEST(survivors_name_a_rank_that_is_killed_during_start_up, .ranks = 1),
        PROCESS_TEST(a_launcher_reports_a_rank_that_never_came, .ranks = 1),
        PROCESS_TEST(a_communicator_outlives_its_job, .ranks = 3, .without_comm = true),
    };
    return RUN_TESTS(tests, argv);
}
