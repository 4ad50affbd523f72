/* What HcclAllReduce and aclrtSynchronizeStream cost beyond the blocking anax_allreduce.
 *
 *   anax run -n 2 bench_hccl
 *
 * The ways take turns on the same communicator and buffers, in rounds whose order rotates. A figure
 * is the median over the rounds, and its interval the 95% one of the paired differences. The
 * column "stream" is Anax's own call on a stream: it tells the engine's share from the layer's. */
#include "../paired/paired.h"

#include <hccl/anax_ext.h>
#include <hccl/hccl.h>
#include <stdio.h>
#include <stdlib.h>

enum way { NATIVE, NATIVE_STREAM, HCCL, WAYS };

#define MOST_BYTES ((size_t)16 << 20)

struct bench {
    HcclComm comm;
    aclrtStream stream;
    anax_stream *native_stream;
};

static void reduce(const struct contest *contest, int way, size_t count)
{
    const struct bench *bench = contest->context;
    if (way == HCCL) {
        CHECK(HcclAllReduce(contest->send, contest->recv, count, HCCL_DATA_TYPE_FP32,
                            HCCL_REDUCE_SUM, bench->comm, bench->stream));
        CHECK(aclrtSynchronizeStream(bench->stream));
        return;
    }
    anax_stream *stream = way == NATIVE ? NULL : bench->native_stream;
    CHECK(anax_allreduce(contest->comm, contest->send, contest->recv, count, ANAX_F32, ANAX_SUM,
                         stream));
    if (stream)
        CHECK(anax_stream_synchronize(stream));
}

static void measure(const struct contest *contest, size_t bytes)
{
    double times[WAYS][ROUNDS], more[ROUNDS], percent[ROUNDS];
    contest_run(contest, bytes, times);
    for (int round = 0; round < ROUNDS; round++) {
        more[round] = times[HCCL][round] - times[NATIVE][round];
        percent[round] = 100 * more[round] / times[NATIVE][round];
    }
    if (anax_comm_rank(contest->comm) != 0)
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
    struct contest contest = {view->comm, .ways = WAYS, .reduce = reduce, .context = &bench};
    CHECK(aclrtCreateStream(&bench.stream));
    CHECK(anax_hccl_stream(bench.stream, &bench.native_stream));
    CHECK(aclrtMalloc((void **)&contest.send, MOST_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMalloc((void **)&contest.recv, MOST_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (size_t i = 0; i < MOST_BYTES / sizeof(float); i++)
        contest.send[i] = 1;

    if (anax_comm_rank(contest.comm) == 0)
        printf("%9s %10s %10s %10s %23s %21s\n", "bytes", "native us", "stream us", "HCCL us",
               "more us [95%]", "more % [95%]");
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        measure(&contest, sizes[i]);

    CHECK(aclrtFree(contest.send));
    CHECK(aclrtFree(contest.recv));
    CHECK(HcclCommDestroy(bench.comm));
    CHECK(aclrtResetDevice(0));
    return EXIT_SUCCESS;
}
