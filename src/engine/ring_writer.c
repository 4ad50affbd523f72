#include "engine/ring_writer.h"

#include "base/clock.h"
#include "base/prefetch.h"
#include "kernels/kernels.h"

/* A shorter payload is too quick to time, and gains little. */
#define TIMED_BYTES (4 * KIB)

/* Every PERIOD writes, the last few take turns at the two ways. */
enum { PERIOD = 128, TRIAL = 4 };

/* Bypassing the cache always looks cheaper to the writer, as it leaves the reader to pay for the
 * trip to memory. It must win by this factor. A reader that dirties lines makes ordinary stores
 * cheaper too, so there a smaller factor tells one cache from two. */
enum { MARGIN = 3, MARGIN_IF_DIRTIED = 2 };

static void try_write(struct ring_writer *writer, unsigned turn, void *to, const void *from,
                      size_t bytes)
{
    const bool bypasses = turn % 2;
    prefetch_to_read(from, bytes); /* or a source in memory would hide the difference */
    const uint64_t start = clock_now();
    kernel_copy(to, from, bytes, bypasses);
    const uint32_t cost = (uint32_t)MIN((clock_now() - start) * KIB / bytes, UINT32_MAX / MARGIN);
    /* The least, because an interrupt or a page fault can only add. */
    writer->least_cost[bypasses] = turn < 2 ? cost : MIN(cost, writer->least_cost[bypasses]);
    const uint32_t margin = cpu_migrates_lines() ? MARGIN_IF_DIRTIED : MARGIN;
    if (turn == TRIAL - 1)
        writer->bypasses_cache = writer->least_cost[0] > margin * writer->least_cost[1];
}

NOINLINE void ring_write(struct ring_writer *writer, void *to, const void *from, size_t bytes)
{
    if (bytes < TIMED_BYTES) {
        kernel_copy(to, from, bytes, false);
        return;
    }
    const unsigned turn = (writer->writes++ + TRIAL) % PERIOD;
    if (turn < TRIAL)
        try_write(writer, turn, to, from, bytes);
    else
        kernel_copy(to, from, bytes, writer->bypasses_cache);
}
