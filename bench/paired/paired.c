#include "paired.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void check_result(int result)
{
    if (result != 0) {
        fprintf(stderr, "%s\n", anax_last_error());
        exit(EXIT_FAILURE);
    }
}

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}

static double time_way(const struct contest *contest, int way, size_t count)
{
    const size_t calls = 2 + 2000000 / (count * 2 + 2000);
    contest->recv[count - 1] = 0;
    contest->reduce(contest, way, count);
    CHECK(anax_barrier(contest->comm, NULL));
    const double start = microseconds();
    for (size_t i = 0; i < calls; i++)
        contest->reduce(contest, way, count);
    double time = (microseconds() - start) / (double)calls;
    if (contest->recv[count - 1] != (float)anax_comm_size(contest->comm)) {
        fprintf(stderr, "a sum is wrong\n");
        exit(EXIT_FAILURE);
    }
    CHECK(anax_allreduce(contest->comm, &time, &time, 1, ANAX_F64, ANAX_MAX, NULL));
    return time;
}

void contest_run(const struct contest *contest, size_t bytes, double times[][ROUNDS])
{
    for (int round = 0; round < ROUNDS; round++)
        for (int turn = 0; turn < contest->ways; turn++) {
            const int way = (round + turn) % contest->ways;
            times[way][round] = time_way(contest, way, bytes / sizeof(float));
        }
}

static int compare(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double sort_to_median(double samples[ROUNDS])
{
    qsort(samples, ROUNDS, sizeof *samples, compare);
    return samples[ROUNDS / 2];
}
