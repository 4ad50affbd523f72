/* Times a workload. All ranks call these together, and all get the same answer.
 *
 * Before each call the ranks write their input anew, as a real program would have, and meet at a
 * barrier. Neither is timed. A call takes as long as its slowest rank. */
#ifndef ANAX_CLI_MEASURE_TIMING_H
#define ANAX_CLI_MEASURE_TIMING_H

#include "measure/workload.h"

/* Of one call, or of one way of a ping-pong. */
struct timing {
    double min_ns;
    double median_ns;
    double p95_ns;
    double cycle_ns; /* the mean from one call to the next, untimed work included */
};

void timing_warm_up(const struct workload *workload, int calls);

/* `calls` is at least 1. */
struct timing timing_measure(const struct workload *workload, int calls);

/* How many calls like those of `probe` take about `budget_ns`. */
int timing_calls_within(const struct timing *probe, double budget_ns, int min, int max);

/* These sort the values. The first leaves the cycle at 0. */
struct timing timing_of(double *times, int count);
double median_of(double *values, int count);

#endif
