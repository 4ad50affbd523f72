#include "rate.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WARM_UP = 5, FEWEST_BATCHES = 5, MOST_BATCHES = 20000, MOST_BYTES = 1 << 20, PAGE = 4096 };
#define MEASURING_SECONDS 0.05
#define SHUFFLE UINT64_C(2654435761) /* a prime, so that it permutes the items */

void die(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

void workload_create(int argc, char **argv, struct workload *workload)
{
    const size_t bytes = workload->bytes = argc == 3 ? strtoull(argv[1], NULL, 10) : 0;
    if (bytes == 0 || bytes > MOST_BYTES)
        die("usage", "PROGRAM BYTES adjacent|scattered");
    const int is_scattered = strcmp(argv[2], "scattered") == 0;
    workload->window_bytes = ITEMS * bytes * (is_scattered ? 2 : 1);
    for (size_t i = 0; i < ITEMS; i++)
        workload->places[i] = bytes * (is_scattered ? 2 * (i * SHUFFLE % ITEMS) : i);
    workload->source = aligned_alloc(PAGE, (ITEMS * bytes / PAGE + 1) * PAGE);
    if (!workload->source)
        die("the source", "out of memory");
    for (size_t at = 0; at < ITEMS * bytes; at++)
        workload->source[at] = (unsigned char)(at % 251 + 1);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

double workload_time(const struct workload *workload, void (*batch)(const struct workload *))
{
    static double times[MOST_BATCHES];
    size_t count = 0;
    for (int i = 0; i < WARM_UP; i++)
        batch(workload);
    for (double total = 0;
         count < FEWEST_BATCHES || (count < MOST_BATCHES && total < MEASURING_SECONDS);) {
        const double start = seconds_now();
        batch(workload);
        total += times[count++] = seconds_now() - start;
    }
    qsort(times, count, sizeof *times, ascending);
    return ITEMS / times[count / 2];
}

void workload_report(const struct workload *workload, const unsigned char *window, double rate)
{
    for (size_t i = 0; i < ITEMS; i++)
        if (memcmp(window + workload->places[i], workload->source + i * workload->bytes,
                   workload->bytes) != 0)
            die("the check", "an item did not arrive");
    printf("items_per_s %.0f\n", rate);
}
