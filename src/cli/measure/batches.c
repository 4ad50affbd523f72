#include "measure/batches.h"

#include "common/clock.h"
#include "common/report.h"
#include "common/table.h"
#include "measure/timing.h"

#include <anax/anax.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_BATCHES = 5, MOST_BATCHES = 20000, ROW_NS = 50000000, PAGE = 4096 };

/* A prime above any number of items, so that multiplying by it permutes them. */
#define SHUFFLE UINT64_C(2654435761)

struct run {
    const struct series *series;
    const struct batch_shape *shape;
    anax_comm *comm;
    int rank, ranks;
    anax_window *window;
    unsigned char *local; /* aligned to a page, as the windows are */
    struct table table;

    /* Of the current row. */
    size_t bytes;
    anax_batch_spec spec;
    anax_batch *batch;
};

size_t batches_buffer_bytes(const struct batch_shape *shape, size_t item_bytes)
{
    size_t bytes;
    size_t slots = (size_t)shape->items * (shape->is_scattered ? 2 : 1);

    return __builtin_mul_overflow(slots, item_bytes, &bytes) ? SIZE_MAX : bytes;
}

static int target_of(const struct run *run, int item)
{
    return run->ranks == 1 ? 0 : 1 + item % (run->ranks - 1);
}

static unsigned char *local_of(const struct run *run, int item)
{
    return run->local + (size_t)item * run->bytes;
}

static unsigned char *remote_of(const struct run *run, int item)
{
    const struct batch_shape *shape = run->shape;
    size_t slot = (size_t)item;
    void *part;

    if (shape->is_scattered)
        slot = 2 * (slot * SHUFFLE % (size_t)shape->items);
    require(anax_window_address(run->window, target_of(run, item), &part));
    return (unsigned char *)part + slot * run->bytes;
}

static void describe_item(const struct run *run, int item, void *items)
{
    uint64_t local = (uintptr_t)local_of(run, item), remote = (uintptr_t)remote_of(run, item);
    uint64_t from = run->shape->is_read ? remote : local, to = run->shape->is_read ? local : remote;

    if (run->shape->layout == ANAX_ITEMS_32)
        ((anax_item32 *)items)[item] =
            (anax_item32){local, remote, run->bytes, ANAX_U8, (uint32_t)target_of(run, item)};
    else
        ((anax_item64 *)items)[item] = (anax_item64){.bytes = (uint32_t)run->bytes,
                                                     .from_low = (uint32_t)from,
                                                     .from_high = (uint32_t)(from >> 32),
                                                     .to_low = (uint32_t)to,
                                                     .to_high = (uint32_t)(to >> 32)};
}

static double time_one_batch(const struct run *run)
{
    int64_t start = now_ns();
    anax_status status = run->batch ? anax_batch_post(run->batch, NULL)
                                    : anax_batch_issue(run->comm, &run->spec, NULL);
    double elapsed = (double)(now_ns() - start);

    require(status);
    return elapsed;
}

static struct timing time_batches(const struct run *run, int *batches)
{
    for (int i = 0; i < run->series->warmup; i++)
        time_one_batch(run);
    *batches = run->series->iterations;
    if (*batches == 0)
        *batches = timing_calls_within(&(struct timing){.cycle_ns = time_one_batch(run)}, ROW_NS,
                                       FEWEST_BATCHES, MOST_BATCHES);

    double *times = allocate((size_t)*batches, sizeof *times);
    for (int i = 0; i < *batches; i++)
        times[i] = time_one_batch(run);
    struct timing timing = timing_of(times, *batches);
    free(times);
    return timing;
}

/* An item's source or destination, if it is this rank's own memory; otherwise NULL. */
static unsigned char *end_of(const struct run *run, int item, bool is_source)
{
    if (is_source != run->shape->is_read)
        return run->rank == 0 ? local_of(run, item) : NULL;
    return run->rank == target_of(run, item) ? remote_of(run, item) : NULL;
}

/* The two editions differ in every byte. */
static unsigned char datum(int item, size_t at, int edition)
{
    return (unsigned char)((((uint64_t)item << 32 ^ at) * UINT64_C(0x9e3779b97f4a7c15) >> 56) +
                           (uint64_t)edition);
}

/* Also spoils the destinations, so that no earlier result can pass the check. */
static void write_data(const struct run *run, int edition)
{
    for (int item = 0; item < run->shape->items; item++) {
        unsigned char *from = end_of(run, item, true), *to = end_of(run, item, false);
        for (size_t at = 0; from && at < run->bytes; at++)
            from[at] = datum(item, at, edition);
        for (size_t at = 0; to && at < run->bytes; at++)
            to[at] = datum(item, at, edition + 2);
    }
    require(anax_barrier(run->comm, NULL));
}

static uint64_t count_wrong_items(const struct run *run, int edition)
{
    uint64_t wrong = 0;

    require(anax_barrier(run->comm, NULL));
    for (int item = 0; item < run->shape->items; item++) {
        const unsigned char *to = end_of(run, item, false);
        bool is_wrong = false;
        for (size_t at = 0; to && at < run->bytes; at++)
            is_wrong |= to[at] != datum(item, at, edition);
        wrong += is_wrong;
    }
    return wrong;
}

/* Checks the timed batches, and one more on other data. */
static uint64_t verify(const struct run *run)
{
    uint64_t wrong = count_wrong_items(run, 0);

    write_data(run, 1);
    if (run->rank == 0)
        time_one_batch(run);
    wrong += count_wrong_items(run, 1);
    require(anax_allreduce(run->comm, &wrong, &wrong, 1, ANAX_U64, ANAX_SUM, NULL));
    return wrong;
}

static const char *name_of(const struct batch_shape *shape)
{
    return shape->is_read ? "batch_read" : "batch_write";
}

static void print_row(struct run *run, const struct timing *timing, int batches, uint64_t wrong)
{
    const struct batch_shape *shape = run->shape;
    double per_ns = timing->median_ns > 0 ? shape->items / timing->median_ns : 0;

    const struct table_cell cells[] = {
        cell_text("collective", 0, name_of(shape)),
        cell_integer("ranks", 0, run->ranks),
        cell_integer("bytes", 10, (int64_t)run->bytes),
        cell_integer("items", 7, shape->items),
        cell_integer("layout", 0, shape->layout == ANAX_ITEMS_32 ? 32 : 64),
        cell_boolean("scattered", 0, shape->is_scattered),
        cell_boolean("reused", 0, shape->is_reused),
        cell_text("memory", 0, memory_kind_name((int)run->series->memory)),
        cell_integer("iters", 0, batches),
        cell_real("time_us", 11, timing->median_ns / 1e3),
        cell_real("min_us", 0, timing->min_ns / 1e3),
        cell_real("p95_us", 0, timing->p95_ns / 1e3),
        cell_integer("items_per_s", 12, (int64_t)(per_ns * 1e9)),
        cell_real("algbw_gb_s", 10, per_ns * (double)run->bytes),
        cell_if(run->series->verify, cell_integer("wrong", 5, (int64_t)wrong)),
    };
    table_add(&run->table, cells, sizeof cells / sizeof *cells);
}

/* Returns whether the result is wrong. */
static bool measure_row(struct run *run)
{
    const struct batch_shape *shape = run->shape;
    void *items = allocate((size_t)shape->items, sizeof(anax_item64));
    struct timing timing = {0};
    int batches = 0;

    for (int item = 0; item < shape->items; item++)
        describe_item(run, item, items);
    run->spec = (anax_batch_spec){sizeof run->spec, items, (size_t)shape->items, shape->layout,
                                  .flags = shape->is_read ? ANAX_BATCH_READ : 0};
    run->batch = NULL;
    if (run->rank == 0 && shape->is_reused)
        require(anax_batch_create(run->comm, &run->spec, &run->batch));
    write_data(run, 0);
    if (run->rank == 0)
        timing = time_batches(run, &batches);

    uint64_t wrong = run->series->verify ? verify(run) : 0;
    require(anax_barrier(run->comm, NULL));
    if (run->rank == 0)
        print_row(run, &timing, batches, wrong);
    require(anax_batch_destroy(run->batch));
    free(items);
    return wrong > 0;
}

int batches_run(const struct series *series, const struct batch_shape *shape, anax_comm *comm)
{
    size_t capacity = batches_buffer_bytes(shape, series->max_bytes);
    size_t factor = (size_t)series->factor;
    struct run run = {series, shape, comm, anax_comm_rank(comm), .ranks = anax_comm_size(comm)};
    int wrong_rows = 0;

    require(anax_window_create(comm, capacity, &run.window));
    struct buffers buffers = buffers_create(series->memory, capacity + PAGE);
    run.local = (unsigned char *)buffers.send + -(uintptr_t)buffers.send % PAGE;
    run.table = table_start(run.rank == 0 && series->json);
    if (run.rank == 0 && !series->json)
        printf("# %s, %d %s, %s items, checked %s; anax %s\n", name_of(shape), run.ranks,
               run.ranks == 1 ? "rank" : "ranks", shape->is_scattered ? "scattered" : "adjacent",
               shape->is_reused ? "once" : "in every call", anax_version());
    for (run.bytes = series->min_bytes;; run.bytes *= factor) {
        wrong_rows += measure_row(&run);
        if (run.bytes > series->max_bytes / factor)
            break;
    }
    table_finish(&run.table);
    buffers_destroy(&buffers);
    require(anax_window_destroy(run.window));
    return wrong_rows;
}
