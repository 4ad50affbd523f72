#include "ranks.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_RANKS = 1024, DEFAULT_SECONDS = UNDER_SANITIZER ? 300 : 100 };

struct job_board {
    _Alignas(128) unsigned char scratch[SCRATCH_BYTES];
    anax_id id;
    sem_t id_is_ready;
    pthread_barrier_t meeting;
    pid_t pids[MAX_RANKS];
};

struct thread {
    pthread_t handle;
    const struct job *job;
    struct rank self;
};

enum outcome { PASSED, FAILED, SKIPPED };

#if UNDER_TSAN
/* TSan would otherwise sleep for a second at the end of every job. */
__attribute__((visibility("default"))) const char *__tsan_default_options(void)
{
    return "atexit_sleep_ms=0";
}
#endif

void sleep_seconds(double seconds)
{
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (nanosleep(&left, &left) != 0)
        continue;
}

void ranks_meet(struct rank *self)
{
    pthread_barrier_wait(&self->board->meeting);
}

int ranks_pid(const struct rank *self, int rank)
{
    return self->board->pids[rank];
}

void ranks_skip(const char *reason)
{
    fprintf(stderr, "skipped: %s\n", reason);
    _exit(EXIT_SKIPPED);
}

static void *run_rank(void *argument)
{
    struct thread *thread = argument;
    const struct job *job = thread->job;
    struct rank *self = &thread->self;
    expect_set_rank(self->rank);
    if (!job->without_comm)
        EXPECT_OK(anax_comm_create(&self->id, self->rank, self->size, job->config, &self->comm));
    job->run(self);
    /* The run has checked whatever failure it expected; here only a hang or a leak is one. */
    (void)anax_comm_destroy(self->comm);
    return NULL;
}

static void share_id(struct job_board *board, int first_rank)
{
    if (first_rank == 0)
        EXPECT_OK(anax_id_create(&board->id));
    else
        while (sem_wait(&board->id_is_ready) != 0)
            continue;
    sem_post(&board->id_is_ready);
}

/* cmocka's handlers would carry on with the remaining tests in the child. */
static void forget_signal_handlers(void)
{
    static const int caught[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
    for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
        signal(caught[i], SIG_DFL);
}

static _Noreturn void run_process(const struct job *job, struct job_board *board, int first,
                                  int count)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    forget_signal_handlers();
    expect_set_rank(first);
    for (int i = 0; i < count; i++)
        board->pids[first + i] = getpid();
    if (job->prepare)
        job->prepare(first, job->context);
    share_id(board, first);

    struct thread *threads = calloc((size_t)count, sizeof *threads);
    EXPECT(threads && count > 0);
    for (int i = count - 1; i >= 0; i--) {
        threads[i].job = job;
        threads[i].self = (struct rank){.rank = first + i,
                                        .size = job->ranks,
                                        .id = board->id,
                                        .context = job->context,
                                        .scratch = board->scratch,
                                        .random = random_seeded((uint64_t)first + (uint64_t)i),
                                        .board = board};
        if (i > 0)
            EXPECT_EQ(pthread_create(&threads[i].handle, NULL, run_rank, &threads[i]), 0);
    }
    run_rank(&threads[0]);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i].handle, NULL);
    free(threads);
    /* Not _exit: the sanitizers report leaks and races on the way out. */
    exit(EXIT_SUCCESS);
}

static struct job_board *renew_board(int ranks)
{
    static struct job_board *board;
    if (board)
        munmap(board, sizeof *board);
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(board != MAP_FAILED);
    sem_init(&board->id_is_ready, 1, 0);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&board->meeting, &shared, (unsigned)ranks);
    pthread_barrierattr_destroy(&shared);
    return board;
}

static bool must_be_killed(const struct job *job, int first, int count)
{
    for (int rank = first; rank < first + count && rank < 64; rank++)
        if (job->killed & RANK_BIT(rank))
            return true;
    return false;
}

static enum outcome judge(int status, int first_rank, bool must_die)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
        return SKIPPED;
    if (must_die ? WIFSIGNALED(status) : status == 0)
        return PASSED;
    if (WIFSIGNALED(status))
        fprintf(stderr, "rank %d's process died: %s\n", first_rank, strsignal(WTERMSIG(status)));
    else
        fprintf(stderr, "rank %d's process exited with status %d%s\n", first_rank,
                WEXITSTATUS(status), must_die ? ", but should have been killed" : "");
    return FAILED;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Waits until all have ended well or one has not, and clears the entries of those that ended. */
static enum outcome await(const struct job *job, pid_t *children, int processes, int per_process)
{
    const double seconds = job->seconds > 0 ? job->seconds : DEFAULT_SECONDS;
    const double start = now();
    for (int left = processes; left > 0;) {
        const double waited = now() - start;
        if (waited > seconds) {
            fprintf(stderr, "%d processes were still running after %g s\n", left, seconds);
            return FAILED;
        }
        sleep_seconds(waited < 0.1 ? 0.001 : 0.01);
        for (int i = 0; i < processes; i++) {
            int status;
            if (!children[i] || waitpid(children[i], &status, WNOHANG) <= 0)
                continue;
            children[i] = 0;
            left--;
            const int first = i * per_process;
            const enum outcome outcome =
                judge(status, first, must_be_killed(job, first, per_process));
            if (outcome != PASSED)
                return outcome;
        }
    }
    return PASSED;
}

const void *run_job(const struct job *job)
{
    assert_in_range(job->ranks, 1, MAX_RANKS);
    if (UNDER_TSAN && (job->needs_processes || job->killed)) {
        fprintf(stderr, "skipped: this needs processes, and under TSan ranks are threads\n");
        skip();
    }
    const bool all_threads = UNDER_TSAN || job->per_process == AS_THREADS;
    const int per_process = all_threads ? job->ranks : job->per_process;
    struct job_board *board = renew_board(job->ranks);

    pid_t children[MAX_RANKS] = {0};
    int processes = 0;
    enum outcome outcome = PASSED;
    fflush(NULL);
    for (int first = 0; first < job->ranks && outcome == PASSED; first += per_process) {
        const int left = job->ranks - first;
        const pid_t child = fork();
        if (child == 0)
            run_process(job, board, first, left < per_process ? left : per_process);
        if (child > 0) {
            children[processes++] = child;
        } else {
            perror("fork");
            outcome = FAILED;
        }
    }
    if (outcome == PASSED)
        outcome = await(job, children, processes, per_process);
    for (int i = 0; i < processes; i++)
        if (children[i])
            kill(children[i], SIGKILL);
    for (int i = 0; i < processes; i++)
        if (children[i])
            waitpid(children[i], NULL, 0);

    if (outcome == SKIPPED)
        skip();
    if (outcome == FAILED)
        fail_msg("a job of %d ranks, %d to a process, failed", job->ranks, per_process);
    return board->scratch;
}
