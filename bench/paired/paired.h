/* Timing several ways to make one AllReduce, in rounds whose order rotates. */
#ifndef ANAX_BENCH_PAIRED_H
#define ANAX_BENCH_PAIRED_H

#include <anax/anax.h>

/* Of 101 sorted samples, these two enclose the median with 95% confidence. */
enum { ROUNDS = 101, LOW = 40, HIGH = 60 };

/* Ends the program, with Anax's last error, unless the call returns 0. */
#define CHECK(call) check_result((int)(call))
void check_result(int result);

struct contest {
    anax_comm *comm;
    float *send, *recv; /* `send` holds ones */
    int ways;
    void (*reduce)(const struct contest *contest, int way, size_t count);
    void *context;
};

/* Gives the microseconds of a call on the slowest rank, by way and round. */
void contest_run(const struct contest *contest, size_t bytes, double times[][ROUNDS]);

double sort_to_median(double samples[ROUNDS]);

#endif
