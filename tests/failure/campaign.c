#include "campaign.h"

#include "bed.h"
#include "census.h"
#include "fixtures.h"

#include <anax/launcher.h>
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_RANKS = 5, LARGEST = 60000, TEXT_BYTES = 1024 };

/* A rank that dies before it has called on anybody is like one that is late, unless a launcher says
 * otherwise. Only the timeout of start-up can name it. */
#define TIMEOUT_WITHOUT_LAUNCHER 1.5

struct outcome {
    _Atomic double started_at; /* when it got its communicator */
    double returned_at;
    anax_status status;
    char text[TEXT_BYTES];
};

struct trial {
    const struct campaign *campaign;
    int number, size, victim;
    pid_t pids[MOST_RANKS];
    struct outcome outcomes[MOST_RANKS];
};

struct buffers {
    int32_t *send, *recv;
    anax_stream *stream;
};

static int32_t value_of(int rank, int round, size_t index)
{
    return (rank + 1) * 1000003 + round * 17 + (int32_t)index;
}

enum kind { ALLREDUCE, BROADCAST, ALLGATHER, ALLTOALL, SHIFT, KINDS };

struct step {
    enum kind kind;
    int round, rank, size;
    size_t count;
};

static anax_status issue(anax_comm *comm, const struct step *step, const struct buffers *with)
{
    const int size = step->size;
    const size_t count = step->count, block = count / (size_t)size;
    const anax_message shift[] = {
        {ANAX_SEND, ANAX_I32, with->send, count, (step->rank + 1) % size, 0},
        {ANAX_RECV, ANAX_I32, with->recv, count, (step->rank + size - 1) % size, 0}};
    switch (step->kind) {
    case ALLREDUCE:
        return anax_allreduce(comm, with->send, with->recv, count, ANAX_I32, ANAX_SUM,
                              with->stream);
    case BROADCAST:
        memcpy(with->recv, with->send, count * sizeof *with->recv);
        return anax_broadcast(comm, with->recv, count, ANAX_I32, step->round % size, with->stream);
    case ALLGATHER:
        return anax_allgather(comm, with->send, with->recv, block, ANAX_I32, with->stream);
    case ALLTOALL:
        return anax_alltoall(comm, with->send, with->recv, block, ANAX_I32, with->stream);
    default:
        return anax_send_recv_batch(comm, shift, LENGTH(shift), with->stream);
    }
}

static int32_t expected(const struct step *step, size_t index)
{
    const size_t block = step->count / (size_t)step->size;
    int32_t sum = 0;
    switch (step->kind) {
    case ALLREDUCE:
        for (int rank = 0; rank < step->size; rank++)
            sum += value_of(rank, step->round, index);
        return sum;
    case BROADCAST:
        return value_of(step->round % step->size, step->round, index);
    case ALLGATHER:
        return value_of((int)(index / block), step->round, index % block);
    case ALLTOALL:
        return value_of((int)(index / block), step->round,
                        (size_t)step->rank * block + index % block);
    default:
        return value_of((step->rank + step->size - 1) % step->size, step->round, index);
    }
}

static anax_status work_until_failure(anax_comm *comm, int seed, const struct buffers *with)
{
    static const size_t counts[] = {60, 60, 3000, LARGEST}; /* which every size divides */
    struct random random = random_seeded((uint64_t)seed);
    struct step step = {.rank = anax_comm_rank(comm), .size = anax_comm_size(comm)};
    for (;; step.round++) {
        step.kind = (enum kind)random_below(&random, KINDS);
        step.count = counts[random_below(&random, LENGTH(counts))];
        for (size_t i = 0; i < step.count; i++)
            with->send[i] = value_of(step.rank, step.round, i);
        TRY(issue(comm, &step, with));
        if (with->stream)
            TRY(anax_stream_synchronize(with->stream));
        for (size_t i = 0; i < step.count; i++)
            EXPECT_THAT(with->recv[i] == expected(&step, i),
                        "round %d succeeded with a wrong element %zu", step.round, i);
    }
}

static void set_number(const char *name, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(name, text, true);
}

static _Noreturn void be_rank(struct trial *trial, int rank)
{
    static int32_t ordinary[2 * LARGEST];
    const int hosts = trial->campaign->hosts;
    const anax_config config = {sizeof config, .timeout = hosts ? TIMEOUT_WITHOUT_LAUNCHER : 60};
    struct outcome *outcome = &trial->outcomes[rank];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    expect_set_rank(rank);
    if (hosts)
        bed_move_to((rank + trial->number) % hosts);
    set_number("ANAX_RANK", rank);

    anax_comm *comm = NULL;
    struct buffers with = {0};
    outcome->status = anax_comm_from_env(&config, &comm);
    if (outcome->status == ANAX_OK) {
        outcome->started_at = wall_seconds();
        with.send = trial->number % 3 ? new_shareable(sizeof ordinary) : ordinary;
        with.recv = with.send + LARGEST;
        with.stream = (rank + trial->number) % 4 ? NULL : new_stream();
        outcome->status = work_until_failure(comm, trial->number, &with);
    }
    outcome->returned_at = wall_seconds();
    snprintf(outcome->text, sizeof outcome->text, "%s", anax_last_error());
    anax_stream_destroy(with.stream);
    /* Whichever way a survivor goes, nobody may blame it. */
    if ((rank + trial->number) % 2)
        EXPECT_OK(anax_comm_destroy(comm));
    if (UNDER_ASAN) /* which would take what is left for a leak */
        _exit(0);
    exit(0);
}

static bool blames(const char *text, int victim)
{
    static const char *const charges[] = {" (process", " died", " was killed",
                                          " of ",      ": ",    ", at which"};
    for (size_t i = 0; i < LENGTH(charges); i++) {
        char words[64];
        snprintf(words, sizeof words, "rank %d%s", victim, charges[i]);
        if (strstr(text, words))
            return true;
    }
    return false;
}

static anax_job *describe_job(const struct trial *trial)
{
    const int hosts = trial->campaign->hosts;
    anax_job *job = NULL;
    char root[32];
    set_number("ANAX_SIZE", trial->size);
    if (hosts) {
        snprintf(root, sizeof root, "host%d:29400", trial->number % hosts);
        setenv("ANAX_ROOT", root, true);
        set_number("ANAX_SECRET", trial->number);
    } else {
        EXPECT_OK(anax_job_create(&job));
        setenv("ANAX_JOB", anax_job_ticket(job), true);
    }
    return job;
}

struct tally {
    double start_up; /* how long the latest took */
    int in_start_up, by_timeout;
    double slowest; /* apart from those */
};

static void judge(const struct trial *trial, double killed_at, struct tally *tally)
{
    bool in_start_up = false, by_timeout = false;
    for (int rank = 0; rank < trial->size; rank++) {
        const struct outcome *outcome = &trial->outcomes[rank];
        const double delay = outcome->returned_at - killed_at;
        if (rank == trial->victim)
            continue;
        const bool never_came = trial->campaign->hosts && outcome->started_at == 0 &&
                                outcome->status == ANAX_ERR_TIMEOUT;
        EXPECT_THAT((outcome->status == ANAX_ERR_PEER || never_came) &&
                        blames(outcome->text, trial->victim) && delay < trial->campaign->seconds,
                    "after %.3f s rank %d got %s: %s", delay, rank,
                    anax_status_name(outcome->status), outcome->text);
        in_start_up |= outcome->started_at == 0;
        by_timeout |= never_came;
        tally->slowest = never_came ? tally->slowest : MAX(tally->slowest, delay);
    }
    tally->in_start_up += in_start_up;
    tally->by_timeout += by_timeout;
}

/* Every other moment is in mid-call. The rest are within the time that start-up has just taken. */
static void start_and_await_moment(struct trial *trial, struct random *random, struct tally *tally)
{
    const double fraction = (double)random_below(random, 1000) / 1000;
    const double begun_at = wall_seconds();
    fflush(NULL);
    for (int rank = 0; rank < trial->size; rank++) {
        const pid_t child = fork();
        EXPECT(child >= 0);
        if (child == 0)
            be_rank(trial, rank);
        trial->pids[rank] = child;
    }
    if (trial->number % 2 == 0) {
        AWAIT(trial->outcomes[trial->victim].started_at > 0 ||
              trial->outcomes[trial->victim].status);
        tally->start_up = trial->outcomes[trial->victim].started_at - begun_at;
        sleep_seconds(fraction * fraction * 0.02);
    } else {
        sleep_seconds(MAX(begun_at + fraction * tally->start_up - wall_seconds(), 0));
    }
}

static void run_trial(struct trial *trial, struct random *random, struct tally *tally)
{
    anax_job *job = describe_job(trial);
    start_and_await_moment(trial, random, tally);
    const double killed_at = wall_seconds();
    int status;
    kill(trial->pids[trial->victim], SIGKILL);
    EXPECT(waitpid(trial->pids[trial->victim], &status, 0) > 0);
    EXPECT_THAT(WIFSIGNALED(status), "it ended early: %s", trial->outcomes[trial->victim].text);
    if (job)
        EXPECT_OK(anax_job_rank_ended(job, trial->victim, "was killed"));
    for (int rank = 0; rank < trial->size; rank++)
        EXPECT(rank == trial->victim ||
               (waitpid(trial->pids[rank], &status, 0) > 0 && status == 0));
    EXPECT_OK(anax_job_destroy(job));
    judge(trial, killed_at, tally);
}

void kill_at_random_moments(struct rank *self)
{
    const struct campaign *campaign = self->context;
    struct trial *trial = self->scratch;
    struct tally tally = {0};
    EXPECT_OK(anax_id_cancel(&self->id));
    for (int number = 0; number < campaign->trials; number++) {
        const int size = 3 + (int)random_below(&self->random, MOST_RANKS - 2);
        *trial = (struct trial){campaign, number, size,
                                .victim = (int)random_below(&self->random, (uint64_t)size)};
        expect_case("trial %d, which kills rank %d of %d", number, trial->victim, size);
        run_trial(trial, &self->random, &tally);
    }
    printf("%d kills, %d of them in start-up. Only its timeout could name %d; after the others the "
           "slowest survivor took %.0f ms\n",
           campaign->trials, tally.in_start_up, tally.by_timeout, tally.slowest * 1e3);
    EXPECT(tally.in_start_up > 0 && tally.in_start_up < campaign->trials);
}

static void expect_nothing_left(int hosts)
{
    struct dirent **entries;
    const int count = scandir("/dev/shm", &entries, NULL, NULL);
    EXPECT_EQ(count, 2); /* . and .. */
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    for (int host = 0; host < hosts; host++) {
        bed_move_to(host);
        EXPECT_EQ(count_lines("/proc/thread-self/net/unix", "anax"), 0);
    }
}

void kill_all_at_random_moments(struct rank *self)
{
    const struct campaign *campaign = self->context;
    struct trial *trial = self->scratch;
    struct tally tally = {0};
    EXPECT_OK(anax_id_cancel(&self->id));
    for (int number = 0; number < campaign->trials; number++) {
        *trial = (struct trial){campaign, number, .size = 4};
        expect_case("trial %d", number);
        describe_job(trial);
        start_and_await_moment(trial, &self->random, &tally);
        EXPECT_THAT(trial->outcomes[0].status == ANAX_OK, "%s", trial->outcomes[0].text);
        for (int rank = 0; rank < trial->size; rank++)
            kill(trial->pids[rank], SIGKILL);
        for (int rank = 0; rank < trial->size; rank++)
            EXPECT(waitpid(trial->pids[rank], NULL, 0) > 0);
        expect_nothing_left(campaign->hosts);
    }
}
