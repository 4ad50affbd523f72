/* What the journal costs an AllReduce. Short blocks of calls with and without it take turns in the
 * same processes, so both meet the same placement and the same noise.
 *
 *   anax run -n 2 --traffic /tmp/traffic.csv trace_cost [BYTES [PAIRS]] */
#include "base/clock.h"
#include "engine/journal.h"

#include <anax/anax.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A block spans several pages of the journal. The totals include the rarer costs too. */
enum { CALLS_PER_BLOCK = 1000 };

static void require(anax_status status)
{
    if (status == ANAX_OK)
        return;
    fprintf(stderr, "trace_cost: %s\n", anax_last_error());
    exit(EXIT_FAILURE);
}

static void switch_journal(bool is_on)
{
    atomic_store(&is_journaling, is_on);
    atomic_store(&recorders, is_on);
}

/* Nanoseconds a call. */
static double time_block(anax_comm *comm, float *buffers, size_t count, bool is_recorded)
{
    switch_journal(false);
    require(anax_barrier(comm, NULL));
    switch_journal(is_recorded);
    const uint64_t start = clock_now();
    for (int i = 0; i < CALLS_PER_BLOCK; i++)
        require(anax_allreduce(comm, buffers, buffers + count, count, ANAX_F32, ANAX_SUM, NULL));
    return (double)(clock_now() - start) / CALLS_PER_BLOCK;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(anax_comm *comm, const char *title, float *buffers, size_t count, int pairs)
{
    double *ratios = calloc((size_t)pairs, sizeof *ratios), sums[2] = {0};
    require(ratios && buffers ? ANAX_OK : OUT_OF_MEMORY("the buffers"));
    memset(buffers, 0, 2 * count * sizeof *buffers);
    time_block(comm, buffers, count, true);
    for (int pair = 0; pair < pairs; pair++) {
        double times[2];
        for (int turn = 0; turn < 2; turn++) {
            const int is_recorded = (pair + turn) % 2;
            sums[is_recorded] += times[is_recorded] = time_block(comm, buffers, count, is_recorded);
        }
        ratios[pair] = 100 * (times[1] / times[0] - 1);
    }
    qsort(ratios, (size_t)pairs, sizeof *ratios, compare_doubles);
    const int middle = pairs / 2, margin = MIN((int)ceil(0.98 * sqrt(pairs)), middle - 1);
    if (anax_comm_rank(comm) == 0)
        printf("%-9s off %7.0f ns  on %7.0f ns  total %+5.1f%%  median %+5.1f%% (95%%: %+.1f to "
               "%+.1f)\n",
               title, sums[0] / pairs, sums[1] / pairs, 100 * (sums[1] / sums[0] - 1),
               ratios[middle], ratios[middle - margin], ratios[middle + margin]);
    free(ratios);
}

int main(int argc, char **argv)
{
    const size_t count = (argc > 1 ? strtoul(argv[1], NULL, 10) : 32 * KIB) / sizeof(float);
    const long pairs = argc > 2 ? strtol(argv[2], NULL, 10) : 200;
    if (!atomic_load(&is_journaling) || count == 0 || count > GIB || pairs < 10 || pairs > 100000) {
        fputs("usage: anax run -n N --traffic FILE trace_cost [BYTES [PAIRS, at least 10]]\n",
              stderr);
        return 2;
    }
    anax_comm *comm;
    void *shareable,
        *ordinary = aligned_alloc(PAGE_BYTES, round_up(2 * count * sizeof(float), PAGE_BYTES));
    require(anax_comm_from_env(NULL, &comm));
    require(anax_mem_alloc(2 * count * sizeof(float), &shareable));
    measure(comm, "ordinary", ordinary, count, (int)pairs);
    measure(comm, "shareable", shareable, count, (int)pairs);
    require(anax_comm_destroy(comm));
    free(ordinary);
    return 0;
}
