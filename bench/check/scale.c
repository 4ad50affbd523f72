/* What it costs to record and check one AllReduce by halving and doubling on 1,024 ranks, and what
 * ten times the tasks cost. Fails if a target is missed. */
#include <anax/tools/check.h>

#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { RANKS = 1024, ROUNDS = 3, KIB = 1024 };

#define MOST_SECONDS 10.0
#define MOST_MIB 1024.0
#define MOST_GROWTH 15.0 /* for ten times the tasks */

struct cost {
    double tasks, recording_seconds, checking_seconds, mib;
};

static _Noreturn void die(const char *reason)
{
    fprintf(stderr, "check_scale: %s\n", reason);
    _exit(EXIT_FAILURE);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static struct cost measure(size_t bytes)
{
    const anax_virtual_job job = {.size = sizeof job, .ranks = RANKS};
    const anax_collective_case call = {sizeof call, "halving_doubling", bytes / sizeof(float),
                                       ANAX_ALLREDUCE, .type = ANAX_F32};
    anax_recording *recording;
    anax_report *report;
    const double start = now();
    if (anax_record_collective(&job, &call, &recording) != ANAX_OK)
        die(anax_last_error());
    const double recorded = now();
    if (anax_check_recording(recording, NULL, &report) != ANAX_OK)
        die(anax_last_error());
    const double checked = now();
    if (anax_report_verdict(report) != ANAX_VERDICT_PASS ||
        anax_report_totals_of(report)->results != 1)
        die("the AllReduce did not pass");
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (struct cost){(double)anax_report_totals_of(report)->tasks, recorded - start,
                         checked - recorded, (double)usage.ru_maxrss / KIB};
}

/* In a process of its own, so that the peak of memory is its own too. */
static struct cost measure_apart(size_t bytes)
{
    struct cost cost;
    int ends[2];
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        die("cannot start a process");
    if (child == 0) {
        cost = measure(bytes);
        _exit(write(ends[1], &cost, sizeof cost) != sizeof cost);
    }
    close(ends[1]);
    if (read(ends[0], &cost, sizeof cost) != sizeof cost)
        die("a measurement failed");
    close(ends[0]);
    waitpid(child, NULL, 0);
    return cost;
}

static double seconds_of(const struct cost *cost)
{
    return cost->recording_seconds + cost->checking_seconds;
}

static int compare_costs(const void *a, const void *b)
{
    return (seconds_of(a) > seconds_of(b)) - (seconds_of(a) < seconds_of(b));
}

int main(void)
{
    static const size_t sizes[] = {KIB * KIB, 10 * KIB * KIB + 256 * KIB};
    struct cost costs[2][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < 2; i++)
            costs[i][round] = measure_apart(sizes[i]);

    bool is_met = true;
    printf("%10s %10s %12s %12s %10s\n", "bytes", "tasks", "recording_s", "checking_s", "peak_MiB");
    for (int i = 0; i < 2; i++) {
        qsort(costs[i], ROUNDS, sizeof(struct cost), compare_costs);
        const struct cost *median = &costs[i][ROUNDS / 2];
        printf("%10zu %10.0f %12.2f %12.2f %10.0f\n", sizes[i], median->tasks,
               median->recording_seconds, median->checking_seconds, median->mib);
        is_met &= seconds_of(median) < MOST_SECONDS && median->mib < MOST_MIB;
    }
    const struct cost *small = &costs[0][ROUNDS / 2], *large = &costs[1][ROUNDS / 2];
    const double tasks = large->tasks / small->tasks, time = seconds_of(large) / seconds_of(small);
    const double memory = large->mib / small->mib;
    is_met &= tasks >= 10 && time <= MOST_GROWTH && memory <= MOST_GROWTH;
    printf("%.1f times the tasks take %.1f times the time and %.1f times the memory\n", tasks, time,
           memory);
    puts(is_met ? "all targets are met" : "a target is missed");
    return is_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
