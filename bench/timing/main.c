/* Times collectives on one host and verifies their results. See options.c for the usage. */
#include "backend.h"
#include "board.h"
#include "measure.h"
#include "options.h"
#include "pattern.h"
#include "print.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096, EXIT_USAGE = 2 };

/* Launchers differ in how they bind ranks. Doing it here puts all of them on the same CPUs. */
static void pin(int rank)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        backend_fail("cannot read the CPU affinity");
    int to_skip = rank % CPU_COUNT(&cpus);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &cpus) || to_skip-- > 0)
        cpu++;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        backend_fail("cannot set the CPU affinity");
}

/* A buffer that is large enough for every cell, with its pages in place. */
static void *allocate_buffer(const struct options *options)
{
    size_t largest = 0;
    for (int i = 0; i < options->cell_count; i++)
        if (options->cells[i].bytes > largest)
            largest = options->cells[i].bytes;

    const size_t bytes = (largest / PAGE_BYTES + 1) * PAGE_BYTES;
    void *buffer = options->memory == MEMORY_SHARED ? backend_alloc_shared(bytes)
                                                    : aligned_alloc(PAGE_BYTES, bytes);
    if (!buffer)
        backend_fail("out of memory");
    return memset(buffer, 0xff, bytes);
}

static void free_buffer(const struct options *options, void *buffer)
{
    if (options->memory == MEMORY_SHARED)
        backend_free_shared(buffer);
    else
        free(buffer);
}

static bool divides_evenly(struct cell cell, int ranks)
{
    const enum collective collective = cell.operation->collective;
    const bool in_blocks =
        collective == ALLGATHER || collective == REDUCE_SCATTER || collective == ALLTOALL;
    const size_t width = element_bytes(cell.operation->element);
    return cell.bytes % (in_blocks ? width * (size_t)ranks : width) == 0;
}

static void time_cell(const struct options *options, struct job job, struct cell cell, void *input,
                      void *output)
{
    const struct operation *operation = cell.operation;
    const size_t count = cell.bytes / element_bytes(operation->element);
    const struct call call = {.collective = operation->collective,
                              .element = operation->element,
                              .count = count,
                              .block = count / (size_t)job.ranks,
                              .input = input,
                              .output = output};
    struct measurement measurement;

    if (!measure(&call, options->effort, &measurement)) {
        char reason[96];
        snprintf(reason, sizeof reason, "wrong result in %s of %zu bytes", operation->name,
                 cell.bytes);
        backend_fail(reason);
    }
    backend_max(0); /* print nothing until every rank has found its result right */
    if (job.rank == 0)
        (options->raw ? print_batches : print_summary)(cell, &measurement);
}

static void time_cells(const struct options *options, struct job job)
{
    if (options->pin)
        pin(job.rank);
    board_open(job);
    pattern_init(job);
    void *input = allocate_buffer(options);
    void *output = allocate_buffer(options);

    if (job.rank == 0 && !options->raw)
        print_heading();
    for (int i = 0; i < options->cell_count; i++) {
        const struct cell cell = options->cells[i];
        if (divides_evenly(cell, job.ranks))
            time_cell(options, job, cell, input, output);
        else if (job.rank == 0)
            fprintf(stderr, "timing: skipping %s of %zu bytes, which do not divide evenly\n",
                    cell.operation->name, cell.bytes);
    }
    free_buffer(options, output);
    free_buffer(options, input);
}

int main(int argc, char **argv)
{
    static struct options options;
    const struct job job = backend_start();
    const char *wrong = options_parse(argc, argv, &options);
    const bool usable = !wrong && options.cell_count > 0 && job.ranks >= 2;

    if (usable) {
        time_cells(&options, job);
    } else if (job.rank == 0) {
        if (wrong)
            fprintf(stderr, "timing: wrong or incomplete argument '%s'\n", wrong);
        else if (job.ranks < 2)
            fprintf(stderr, "timing: needs at least 2 ranks\n");
        fputs(options_usage, stderr);
    }
    backend_stop();
    return usable ? EXIT_SUCCESS : EXIT_USAGE;
}
