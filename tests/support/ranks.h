/* Runs a function on several ranks from a cmocka test.
 *
 * The ranks always live in child processes, so a crash or a hang fails one test and no more, and a
 * rank may change its environment or limits freely. They inherit the test's memory; what they write
 * reaches the test only through `scratch`. */
#ifndef ANAX_TESTS_SUPPORT_RANKS_H
#define ANAX_TESTS_SUPPORT_RANKS_H

#include "expect.h"
#include "random.h"

#include <anax/anax.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

#if defined(__SANITIZE_THREAD__)
#define UNDER_TSAN 1
#elif defined(__SANITIZE_ADDRESS__)
#define UNDER_ASAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_TSAN 1
#elif __has_feature(address_sanitizer)
#define UNDER_ASAN 1
#endif
#endif
#ifndef UNDER_TSAN
#define UNDER_TSAN 0
#endif
#ifndef UNDER_ASAN
#define UNDER_ASAN 0
#endif
#define UNDER_SANITIZER (UNDER_TSAN || UNDER_ASAN)

/* Values of `per_process`. Any other gives a mix. */
enum { AS_THREADS = 0, AS_PROCESSES = 1 };

enum { SCRATCH_BYTES = 16 << 20 };

/* The exit status with which a whole program is reported as skipped. */
enum { EXIT_SKIPPED = 77 };

#define RANK_BIT(rank) (UINT64_C(1) << (rank))

struct rank {
    int rank;
    int size;
    anax_comm *comm; /* destroyed afterwards, so set it to NULL if you do that yourself */
    anax_id id;
    const void *context;
    void *scratch;        /* SCRATCH_BYTES, shared by all ranks and zero at first */
    struct random random; /* seeded with the rank */
    struct job_board *board;
};

struct job {
    int ranks;
    void (*run)(struct rank *self);
    const void *context;
    /* Consecutive ranks that are threads of one process. TSan sees no race between processes, so
     * under it all ranks are threads, and a job that `needs_processes` or has `killed` is skipped.
     */
    int per_process;
    bool needs_processes;
    uint64_t killed; /* the RANK_BIT of each rank that must die of a signal, with its process */

    const anax_config *config; /* may be NULL */
    bool without_comm;         /* the ranks get only the id, which rank 0's process made */
    /* Optional. Runs in each process before its first Anax call, given its lowest rank. */
    void (*prepare)(int rank, const void *context);
    double seconds; /* the time limit; 0 for the default */
};

/* Fails or skips the test unless every rank ends as the job says. Returns the scratch, which stays
 * valid until the next job. */
const void *run_job(const struct job *job);

/* RUN_JOB(.ranks = 4, .run = sums_are_right) */
#define RUN_JOB(...) run_job(&(struct job){__VA_ARGS__})

/* A barrier of all ranks that does not use Anax. */
void ranks_meet(struct rank *self);

/* The process of a rank of this job. */
int ranks_pid(const struct rank *self, int rank);

/* On any rank: ends the job and reports the test as skipped. */
_Noreturn void ranks_skip(const char *reason);

void sleep_seconds(double seconds);

#endif
