/* Times another library on the batches of `anax bench batch_write`: rank 0 writes 1024 items to
 * rank 1, and a batch lasts until it is complete there.
 *
 *   PROGRAM BYTES adjacent|scattered      prints "items_per_s RATE" */
#ifndef ANAX_BENCH_BATCH_RATE_H
#define ANAX_BENCH_BATCH_RATE_H

#include <stddef.h>

enum { ITEMS = 1024 };

struct workload {
    size_t bytes, window_bytes;
    size_t places[ITEMS]; /* in the window; item i comes from source + i * bytes */
    unsigned char *source;
};

_Noreturn void die(const char *what, const char *why);

void workload_create(int argc, char **argv, struct workload *workload);

/* On rank 0. Gives items a second, from the median batch. */
double workload_time(const struct workload *workload, void (*batch)(const struct workload *));

/* On rank 1: prints the rate if the window holds the items, and otherwise dies. */
void workload_report(const struct workload *workload, const unsigned char *window, double rate);

#endif
