#include "print.h"

#include "numbers.h"

#include <stdio.h>
#include <string.h>

#define SAME_PLACEMENT 1.3 /* probes that differ by less than this factor */

void print_batches(struct cell cell, const struct measurement *measurement)
{
    for (int i = 0; i < measurement->batches; i++)
        printf("batch %s %zu %.4f %.1f %.1f\n", cell.operation->name, cell.bytes,
               measurement->microseconds[i], measurement->probe_ns[i],
               measurement->probe_ns[i + 1]);
    fflush(stdout);
}

void print_heading(void)
{
    printf("%-15s %7s %11s %11s %11s %9s %8s\n", "operation", "bytes", "median us", "min us",
           "max us", "probe ns", "batches");
}

static void format_size(char *text, size_t capacity, size_t bytes)
{
    static const char *const units[] = {"", "K", "M", "G"};
    int unit = 0;
    for (; unit < 3 && bytes != 0 && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    snprintf(text, capacity, "%zu%s", bytes, units[unit]);
}

static bool alike(double a, double b)
{
    return a <= b * SAME_PLACEMENT && b <= a * SAME_PLACEMENT;
}

/* Summarises only the batches that ran in the typical placement. */
void print_summary(struct cell cell, const struct measurement *measurement)
{
    const double *probes = measurement->probe_ns;
    const int probe_count = measurement->batches | 1; /* odd, so that the median is a real probe */
    double values[MAX_BATCHES + 1];
    memcpy(values, probes, (size_t)probe_count * sizeof *values);
    const double typical = median(values, probe_count);

    int kept = 0;
    for (int i = 0; i < measurement->batches; i++)
        if (alike(probes[i], typical) && alike(probes[i + 1], typical))
            values[kept++] = measurement->microseconds[i];

    char size[32];
    format_size(size, sizeof size, cell.bytes);
    printf("%-15s %7s ", cell.operation->name, size);
    if (kept == 0) {
        printf("the placement changed in every batch\n");
    } else {
        const double middle = median(values, kept);
        printf("%11.3f %11.3f %11.3f %9.0f %5d/%d\n", middle, values[0], values[kept - 1], typical,
               kept, measurement->batches);
    }
    fflush(stdout);
}
