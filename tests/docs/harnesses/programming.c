#include "harness.h"

enum { MAX_RANKS = RANKS, LAYERS = 3, COUNT = 20000 };

static const size_t count = COUNT;
static anax_comm *comm;

static void errors(void)
{
#include "errors.inc"
    assert(status == ANAX_ERR_MISMATCH);
    assert(strstr(anax_last_error(), "ranks disagree on the count of call"));
}

static void communicators(void)
{
#include "communicators.inc"
    assert(anax_comm_size(half) == (rank % 2 ? 1 : 2) && anax_comm_rank(half) == rank / 2);
    CHECK(anax_comm_destroy(half));
}

static void collectives(void)
{
    const size_t my_count = (size_t)rank + 1;
    const double my_values[] = {rank, rank, rank}, expected[] = {0, 1, 1, 2, 2, 2};
#include "collectives.inc"
    assert(total == 6 && memcmp(all_values, expected, sizeof expected) == 0);
    free(all_values);
}

static void messages(void)
{
#include "messages.inc"
    assert(from_left == (rank ? rank - 1 : RANKS - 1));
}

static void memory(void)
{
    void (*const apply)(const float *, size_t) = expect_summed;
#include "memory.inc"
}

static void streams(void)
{
    static float layers[LAYERS][COUNT];
#include "streams.inc"
    for (int layer = 0; layer < LAYERS; layer++)
        expect_summed(layers[layer], count);
}

static void apply(const float *values, size_t length)
{
    expect_computed(values, length, 0);
}

static void events(void)
{
    static float first[COUNT], second[COUNT];
    anax_stream *stream;
    CHECK(anax_stream_create(&stream));
    compute(first, count);
    compute(second, count);
#include "streams-2.inc"
    CHECK(anax_stream_destroy(stream));
    expect_computed(second, count, 0);
}

int main(void)
{
    comm = join();
    communicators();
    collectives();
    messages();
    memory();
    streams();
    events();
    CHECK(anax_barrier(comm, NULL));
    errors();
    anax_comm_destroy(comm);
    return 0;
}
