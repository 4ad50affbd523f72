#include "measure/timing.h"

#include "common/clock.h"
#include "common/report.h"

#include <anax/collectives.h>
#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;

    return (a > b) - (a < b);
}

double median_of(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct timing timing_of(double *times, int count)
{
    double median = median_of(times, count);

    return (struct timing){times[0], median, times[count - 1 - count / 20], 0};
}

static double time_one_call(const struct workload *workload)
{
    /* A ping-pong keeps its two ranks in step by itself, and more closely than a barrier does. */
    bool is_pingpong = workload->spec.operation == OPERATION_PINGPONG;

    workload_write_input(workload);
    if (!is_pingpong)
        require(anax_barrier(workload->comm, NULL));

    int64_t start = now_ns();
    anax_status status = workload_call(workload);
    double elapsed = (double)(now_ns() - start);

    require(status);
    if (is_pingpong)
        return workload->rank == 0 ? elapsed / 2 : 0;
    return elapsed;
}

void timing_warm_up(const struct workload *workload, int calls)
{
    for (int i = 0; i < calls; i++)
        time_one_call(workload);
}

struct timing timing_measure(const struct workload *workload, int calls)
{
    /* One more entry carries the cycle through the same reduction. */
    size_t entries = (size_t)calls + 1;
    double *times = allocate(entries, sizeof *times);
    int64_t start = now_ns();

    for (int i = 0; i < calls; i++)
        times[i] = time_one_call(workload);
    times[calls] = (double)(now_ns() - start) / calls;
    require(anax_allreduce(workload->comm, times, times, entries, ANAX_F64, ANAX_MAX, NULL));

    struct timing timing = timing_of(times, calls);
    timing.cycle_ns = times[calls];
    free(times);
    return timing;
}

int timing_calls_within(const struct timing *probe, double budget_ns, int min, int max)
{
    return (int)fmin(fmax(budget_ns / probe->cycle_ns, min), max);
}
