/* What a rank costs: CPU time while it waits, and resident memory. */
#include "census.h"
#include "failure/network.h"
#include "fixtures.h"

#include <stdio.h>

enum manner { BLOCKING, SYNCHRONIZING, IN_THE_BACKGROUND, MANNERS };

#define WAIT_SECONDS 2.0

static int count_hook_calls(void *calls)
{
    ++*(int *)calls;
    return 0;
}

static void wait_in_barrier(anax_comm *comm, enum manner manner)
{
    anax_stream *stream = manner == BLOCKING ? NULL : new_stream();
    EXPECT_OK(anax_barrier(comm, stream));
    if (manner == IN_THE_BACKGROUND)
        sleep_seconds(WAIT_SECONDS);
    EXPECT_OK(anax_stream_destroy(stream));
}

/* Rank 0 keeps all the others waiting, each in its own manner and in a communicator of two, which
 * two CPUs do not make crowded. */
static void a_waiting_rank_uses_under_5_percent_of_a_core(struct rank *self)
{
    static const char *const names[] = {"blocking", "synchronizing", "in the background"};
    anax_comm *pairs[1 + 2 * MANNERS] = {0};
    const bool has_hook = self->rank > MANNERS;
    int hook_calls = 0;
    const anax_config config = {.size = sizeof config,
                                .wait_hook = has_hook ? count_hook_calls : NULL,
                                .wait_context = &hook_calls};
    anax_id *ids = self->scratch;
    for (int waiter = 1; waiter < self->size && self->rank == 0; waiter++)
        EXPECT_OK(anax_id_create(&ids[waiter]));
    ranks_meet(self);
    for (int waiter = 1; waiter < self->size; waiter++)
        if (self->rank == 0 || self->rank == waiter)
            EXPECT_OK(anax_comm_create(&ids[waiter], self->rank != 0, 2, &config, &pairs[waiter]));
    ranks_meet(self);

    if (self->rank == 0) {
        sleep_seconds(WAIT_SECONDS);
        for (int waiter = 1; waiter < self->size; waiter++)
            EXPECT_OK(anax_barrier(pairs[waiter], NULL));
    } else {
        const enum manner manner = (enum manner)((self->rank - 1) % MANNERS);
        const double start = cpu_seconds();
        hook_calls = 0;
        wait_in_barrier(pairs[self->rank], manner);
        const double percent = 100 * (cpu_seconds() - start) / WAIT_SECONDS;
        printf("%s%s: %.2f%% of a core\n", names[manner], has_hook ? ", with a hook" : "", percent);
        EXPECT(percent < 5);
        EXPECT(!has_hook || manner == IN_THE_BACKGROUND || hook_calls > 0);
    }
    for (int waiter = 1; waiter < self->size; waiter++)
        EXPECT_OK(anax_comm_destroy(pairs[waiter]));
}

enum { RANKS = 8, LARGEST_BYTES = 32 << 20 };

static float *send, *recv;
static size_t resident_before_anax;

static void touch_buffers(int rank, const void *context)
{
    (void)rank, (void)context;
    if (UNDER_SANITIZER)
        ranks_skip("a sanitizer's own memory would be counted");
    send = malloc(LARGEST_BYTES);
    recv = malloc(LARGEST_BYTES);
    EXPECT(send && recv);
    explicit_bzero(send, LARGEST_BYTES);
    explicit_bzero(recv, LARGEST_BYTES);
    resident_before_anax = status_bytes("VmRSS");
    EXPECT(resident_before_anax > 2 * (size_t)LARGEST_BYTES);
}

static void run_every_collective(const struct rank *self, size_t count, int root,
                                 anax_stream *stream)
{
    anax_comm *comm = self->comm;
    const size_t block = count / RANKS;
    size_t counts[RANKS], offsets[RANKS];
    for (size_t rank = 0; rank < RANKS; rank++) {
        counts[rank] = block;
        offsets[rank] = rank * block;
    }
    const anax_message ring[] = {{ANAX_SEND, ANAX_F32, send, count, next_rank(self), 0},
                                 {ANAX_RECV, ANAX_F32, recv, count, previous_rank(self), 0}};
    EXPECT_OK(anax_allreduce(comm, send, recv, count, ANAX_F32, ANAX_SUM, stream));
    EXPECT_OK(anax_allreduce(comm, send, recv, count, ANAX_BF16, ANAX_AVG, stream));
    EXPECT_OK(anax_reduce(comm, send, recv, count, ANAX_F32, ANAX_SUM, root, stream));
    EXPECT_OK(anax_reduce_scatter(comm, send, recv, block, ANAX_F32, ANAX_SUM, stream));
    EXPECT_OK(anax_allgather(comm, send, recv, block, ANAX_F32, stream));
    EXPECT_OK(anax_alltoall(comm, send, recv, block, ANAX_F32, stream));
    EXPECT_OK(anax_alltoallv(comm, send, counts, offsets, recv, counts, offsets, ANAX_F32, stream));
    EXPECT_OK(anax_broadcast(comm, recv, count, ANAX_F32, root, stream));
    EXPECT_OK(anax_gather(comm, send, recv, block, ANAX_F32, root, stream));
    EXPECT_OK(anax_scatter(comm, send, recv, block, ANAX_F32, root, stream));
    EXPECT_OK(anax_send_recv_batch(comm, ring, LENGTH(ring), stream));
    EXPECT_OK(anax_barrier(comm, stream));
    if (stream)
        EXPECT_OK(anax_stream_synchronize(stream));
}

/* Shared pages count in full for every rank that touches them. */
static void the_library_adds_under_16_mib_to_each_of_8_ranks(struct rank *self)
{
    anax_stream *stream = new_stream();
    int round = 0;
    for (size_t bytes = LARGEST_BYTES; bytes >= RANKS * sizeof(float); bytes /= 4, round++)
        run_every_collective(self, bytes / sizeof(float), round % RANKS, round % 2 ? stream : NULL);
    const size_t peak = MAX(status_bytes("VmHWM"), status_bytes("VmRSS"));
    const double added = (double)(peak - resident_before_anax) / (double)MIB;
    printf("rank %d: %.1f MiB added\n", self->rank, added);
    EXPECT_THAT(added < 16, "%.1f MiB were added", added);
    EXPECT_OK(anax_stream_destroy(stream));
}

int main(int argc, char **argv)
{
    (void)argc;
    if (getenv("ANAX_FABRIC"))
        need_network();
    const struct CMUnitTest tests[] = {
        PROCESS_TEST(a_waiting_rank_uses_under_5_percent_of_a_core, .ranks = 1 + 2 * MANNERS,
                     .without_comm = true),
        PROCESS_TEST(the_library_adds_under_16_mib_to_each_of_8_ranks, .ranks = RANKS,
                     .prepare = touch_buffers),
    };
    return RUN_TESTS(tests, argv);
}
