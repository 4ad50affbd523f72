/* What HcclAllReduce and aclrtSynchronizeStream cost beyond the blocking anax_allreduce.
 *
 *   anax run -n 2 bench_hccl
 *
 * The ways take turns on the same communicator and buffers, in rounds whose order rotates. A figure
 * is the median over the rounds, and its interval the 95% one of the paired differences. The
 * column "stream" is Anax's own call on a stream: it tells the engine's share from the layer's. */
#include <anax/anax.h>
#include <hccl/anax_ext.h>
#include <hccl/hccl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Of 101 sorted samples, these two enclose the median with 95% confidence. */
enum { ROUNDS = 101, LOW = 40, HIGH = 60 };
enum way { NATIVE, NATIVE_STREAM, HCCL, WAYS };

#define MOST_BYTES ((size_t)16 << 20)

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != 0) {                                                                         \
            fprintf(stderr, "bench_hccl: %s\n", anax_last_error());                                \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)

struct bench {
    HcclComm comm;
    aclrtStream stream;
    anax_comm *native;
    anax_stream *native_stream;
    float *send, *recv;
};

static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}

static void reduce(const struct bench *bench, enum way way, size_t count)
{
    if (way == HCCL) {
        CHECK(HcclAllReduce(bench->send, bench->recv, count, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM,
                            bench->comm, bench->stream));
        CHECK(aclrtSynchronizeStream(bench->stream));
        return;
    }
    anax_stream *stream = way == NATIVE ? NULL : bench->native_stream;
    CHECK(
        anax_allreduce(bench->native, bench->send, bench->recv, count, ANAX_F32, ANAX_SUM, stream));
    if (stream)
        CHECK(anax_stream_synchronize(stream));
}

/* Per call, on the slowest rank. */
static double time_way(const struct bench *bench, enum way way, size_t count)
{
    const size_t calls = 2 + 2000000 / (count * 2 + 2000);
    const int ranks = anax_comm_size(bench->native);
    bench->recv[count - 1] = 0;
    reduce(bench, way, count);
    CHECK(anax_barrier(bench->native, NULL));
    const double start = microseconds();
    for (size_t i = 0; i < calls; i++)
        reduce(bench, way, count);
    double time = (microseconds() - start) / (double)calls;
    if (bench->recv[count - 1] != (float)ranks) {
        fprintf(stderr, "bench_hccl: a sum is wrong\n");
        exit(EXIT_FAILURE);
    }
    CHECK(anax_allreduce(bench->native, &time, &time, 1, ANAX_F64, ANAX_MAX, NULL));
    return time;
}

static int compare(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double sort_to_median(double *samples)
{
    qsort(samples, ROUNDS, sizeof *samples, compare);
    return samples[ROUNDS / 2];
}

static void measure(const struct bench *bench, size_t bytes)
{
    double times[WAYS][ROUNDS], more[ROUNDS], percent[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < WAYS; turn++) {
            const enum way way = (enum way)((round + turn) % WAYS);
            times[way][round] = time_way(bench, way, bytes / sizeof(float));
        }
        more[round] = times[HCCL][round] - times[NATIVE][round];
        percent[round] = 100 * more[round] / times[NATIVE][round];
    }
    if (anax_comm_rank(bench->native) != 0)
        return;
    const double usual_more = sort_to_median(more), usual_percent = sort_to_median(percent);
    printf("%9zu %10.2f %10.2f %10.2f %+8.2f [%+.2f, %+.2f] %+8.1f [%+.1f, %+.1f]\n", bytes,
           sort_to_median(times[NATIVE]), sort_to_median(times[NATIVE_STREAM]),
           sort_to_median(times[HCCL]), usual_more, more[LOW], more[HIGH], usual_percent,
           percent[LOW], percent[HIGH]);
}

static HcclComm join(void)
{
    anax_comm *job;
    HcclRootInfo root;
    HcclComm comm;
    CHECK(anax_comm_from_env(NULL, &job));
    const int rank = anax_comm_rank(job), ranks = anax_comm_size(job);
    CHECK(aclrtSetDevice(0));
    if (rank == 0)
        CHECK(HcclGetRootInfo(&root));
    CHECK(anax_broadcast(job, &root, sizeof root, ANAX_U8, 0, NULL));
    CHECK(HcclCommInitRootInfo((uint32_t)ranks, &root, (uint32_t)rank, &comm));
    CHECK(anax_comm_destroy(job));
    return comm;
}

int main(void)
{
    static const size_t sizes[] = {8, 4096, 65536, 1 << 20, 4 << 20, MOST_BYTES};
    struct bench bench = {.comm = join()};
    const anax_hccl_view *view;
    CHECK(anax_hccl_comm_view(bench.comm, &view));
    bench.native = view->comm;
    CHECK(aclrtCreateStream(&bench.stream));
    CHECK(anax_hccl_stream(bench.stream, &bench.native_stream));
    CHECK(aclrtMalloc((void **)&bench.send, MOST_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMalloc((void **)&bench.recv, MOST_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (size_t i = 0; i < MOST_BYTES / sizeof(float); i++)
        bench.send[i] = 1;

    if (anax_comm_rank(bench.native) == 0)
        printf("%9s %10s %10s %10s %23s %21s\n", "bytes", "native us", "stream us", "HCCL us",
               "more us [95%]", "more % [95%]");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        measure(&bench, sizes[i]);

    CHECK(aclrtFree(bench.send));
    CHECK(aclrtFree(bench.recv));
    CHECK(HcclCommDestroy(bench.comm));
    CHECK(aclrtResetDevice(0));
    return EXIT_SUCCESS;
}
