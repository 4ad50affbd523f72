/* How much of anax_allreduce's speed a preloaded MPI_Allreduce keeps.
 *
 *   anax run --mpi -n 2 bench_preload
 *
 * A figure is the median over the rounds, and its interval the 95% one of the paired ratios. */
#include "../paired/paired.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum way { NATIVE, PRELOADED, MPI_ITSELF, WAYS };

#define MOST_BYTES ((size_t)16 << 20)

static void reduce(const struct contest *contest, int way, size_t count)
{
    if (way == NATIVE)
        CHECK(anax_allreduce(contest->comm, contest->send, contest->recv, count, ANAX_F32, ANAX_SUM,
                             NULL));
    else
        (way == PRELOADED ? MPI_Allreduce : PMPI_Allreduce)(
            contest->send, contest->recv, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static int allgather(const void *send, void *recv, size_t bytes, void *unused)
{
    (void)unused;
    return PMPI_Allgather(send, (int)bytes, MPI_BYTE, recv, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void measure(const struct contest *contest, size_t bytes)
{
    double times[WAYS][ROUNDS], kept[ROUNDS];
    contest_run(contest, bytes, times);
    for (int round = 0; round < ROUNDS; round++)
        kept[round] = 100 * times[NATIVE][round] / times[PRELOADED][round];
    const double usual = sort_to_median(kept);
    if (anax_comm_rank(contest->comm) == 0)
        printf("%9zu %10.2f %12.2f %10.2f %6.1f [%.1f, %.1f]\n", bytes,
               sort_to_median(times[NATIVE]), sort_to_median(times[PRELOADED]),
               sort_to_median(times[MPI_ITSELF]), usual, kept[LOW], kept[HIGH]);
}

int main(int argc, char **argv)
{
    static const size_t sizes[] = {8, 1024, 32768, 1 << 20, MOST_BYTES};
    static float send[MOST_BYTES / sizeof(float)], recv[MOST_BYTES / sizeof(float)];
    struct contest contest = {.send = send, .recv = recv, .ways = WAYS, .reduce = reduce};
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(anax_comm_from_allgather(allgather, NULL, rank, ranks, NULL, &contest.comm));
    for (size_t i = 0; i < MOST_BYTES / sizeof(float); i++)
        send[i] = 1;
    if (rank == 0)
        printf("%9s %10s %12s %10s %s\n", "bytes", "native us", "preloaded us", "MPI us",
               "% kept [95%]");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        measure(&contest, sizes[i]);
    CHECK(anax_comm_destroy(contest.comm));
    return MPI_Finalize();
}
