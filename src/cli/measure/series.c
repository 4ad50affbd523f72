#include "measure/series.h"

#include "common/algorithm_list.h"
#include "common/report.h"
#include "common/table.h"
#include "measure/timing.h"

#include <anax/anax.h>
#include <stdio.h>
#include <string.h>

enum { PROBE_CALLS = 3, FEWEST_CALLS = 5, MOST_CALLS = 5000, ROW_NS = 50000000 };

struct run {
    const struct series *series;
    anax_comm *comm;
    struct buffers buffers;
    struct table table;
    int wrong_rows;
};

struct result {
    const char *algorithm;
    int calls;
    struct timing timing;
    uint64_t wrong; /* elements, over all ranks */
};

static void print_row(struct run *run, const struct workload *workload, const struct result *result)
{
    const struct workload_spec *spec = &workload->spec;
    const struct operation *operation = operation_get(spec->operation);
    const struct timing *timing = &result->timing;
    bool has_data = operation->send != EXTENT_NONE;
    bool several = (run->series->operations & (run->series->operations - 1)) != 0;
    double rate = timing->median_ns > 0 ? (double)spec->bytes / timing->median_ns : 0;
    double bus_rate = rate * operation_bus_factor(spec->operation, workload->ranks);

    const struct table_cell cells[] = {
        cell_text("collective", several ? -15 : 0, operation_name(spec->operation)),
        cell_integer("ranks", 0, workload->ranks),
        cell_integer("bytes", 10, (int64_t)spec->bytes),
        cell_integer("count", 10, (int64_t)workload->count),
        cell_if(has_data, cell_text("type", 4, anax_dtype_name(spec->type))),
        cell_if(operation->reduces, cell_text("op", 4, anax_op_name(spec->op))),
        cell_if(operation->root != NO_ROOT, cell_integer("root", 0, spec->root)),
        cell_text("memory", 0, memory_kind_name((int)run->series->memory)),
        cell_boolean("in_place", 0, spec->in_place),
        cell_text("algorithm", -18, result->algorithm),
        cell_integer("iters", 0, result->calls),
        cell_real("time_us", 11, timing->median_ns / 1e3),
        cell_real("min_us", 0, timing->min_ns / 1e3),
        cell_real("p95_us", 0, timing->p95_ns / 1e3),
        cell_real("algbw_gb_s", 10, rate),
        cell_real("busbw_gb_s", 10, bus_rate),
        cell_if(run->series->verify, cell_integer("wrong", 5, (int64_t)result->wrong)),
    };
    table_add(&run->table, cells, sizeof cells / sizeof *cells);
}

static int choose_calls(const struct series *series, const struct workload *workload)
{
    if (series->iterations > 0)
        return series->iterations;

    struct timing probe = timing_measure(workload, PROBE_CALLS);
    return timing_calls_within(&probe, ROW_NS, FEWEST_CALLS, MOST_CALLS);
}

/* Checks the last timed call, and one more on other data, which a stale result cannot pass. */
static uint64_t verify(struct workload *workload)
{
    uint64_t wrong = workload_count_wrong(workload);

    workload_renew(workload);
    timing_warm_up(workload, 1);
    wrong += workload_count_wrong(workload);
    require(anax_allreduce(workload->comm, &wrong, &wrong, 1, ANAX_U64, ANAX_SUM, NULL));
    return wrong;
}

static void measure_row(struct run *run, struct workload *workload)
{
    struct result result = {0};

    require(workload_algorithm(workload, &result.algorithm));
    timing_warm_up(workload, run->series->warmup);
    result.calls = choose_calls(run->series, workload);
    result.timing = timing_measure(workload, result.calls);
    if (run->series->verify)
        result.wrong = verify(workload);

    run->wrong_rows += result.wrong > 0;
    if (workload->rank == 0)
        print_row(run, workload, &result);
}

static void measure_algorithms(struct run *run, struct workload *workload)
{
    const char *wanted = run->series->algorithm;
    int operation = workload->spec.operation;
    const char *name;

    if (!wanted || !operation_is_collective(operation)) {
        measure_row(run, workload);
        return;
    }
    if (algorithm_list_has(wanted, "auto")) {
        require(workload_force_algorithm(workload, NULL));
        measure_row(run, workload);
    }
    for (int i = 0; (name = anax_algorithm_name((anax_collective)operation, i)); i++) {
        if (algorithm_list_has(wanted, name)) {
            require(workload_force_algorithm(workload, name));
            measure_row(run, workload);
        }
    }
}

static void measure_sizes(struct run *run, struct workload_spec spec)
{
    const struct series *series = run->series;
    size_t factor = (size_t)series->factor;
    size_t previous = SIZE_MAX;

    for (spec.bytes = series->min_bytes;; spec.bytes = spec.bytes > 0 ? spec.bytes * factor : 1) {
        size_t rounded = workload_bytes(&spec, anax_comm_size(run->comm));
        if (rounded != previous) {
            struct workload *workload = workload_create(run->comm, &spec, &run->buffers);
            measure_algorithms(run, workload);
            workload_destroy(workload);
        }
        previous = rounded;
        if (series->max_bytes == 0 || spec.bytes > series->max_bytes / factor)
            return;
    }
}

static void measure_ops(struct run *run, struct workload_spec spec)
{
    if (!operation_get(spec.operation)->reduces) {
        measure_sizes(run, spec);
        return;
    }
    for (spec.op = 0; anax_op_name(spec.op); spec.op++) {
        if (set_has(run->series->ops, (int)spec.op) && pattern_supports(spec.type, spec.op))
            measure_sizes(run, spec);
    }
}

static void measure_types(struct run *run, struct workload_spec spec)
{
    if (operation_get(spec.operation)->send == EXTENT_NONE) {
        measure_sizes(run, spec);
        return;
    }
    for (spec.type = 0; anax_dtype_name(spec.type); spec.type++) {
        if (set_has(run->series->types, (int)spec.type))
            measure_ops(run, spec);
    }
}

static void print_title(const struct series *series, int ranks)
{
    printf("#");
    for (int operation = 0; operation < OPERATION_COUNT; operation++) {
        if (series->operations == UINT64_C(1) << operation)
            printf(" %s,", operation_name(operation));
    }
    printf(" %d %s, %s buffers%s; anax %s, %s\n", ranks, ranks == 1 ? "rank" : "ranks",
           memory_kind_name((int)series->memory), series->in_place ? ", in place" : "",
           anax_version(), anax_instruction_set());
}

int series_run(const struct series *series, anax_comm *comm)
{
    int ranks = anax_comm_size(comm);
    bool prints = anax_comm_rank(comm) == 0;
    /* Sizes are rounded up to at most one element per rank. */
    size_t capacity = series->max_bytes + (size_t)ranks * sizeof(uint64_t);
    struct run run = {.series = series,
                      .comm = comm,
                      .buffers = buffers_create(series->memory, capacity),
                      .table = table_start(prints && series->json)};
    struct workload_spec spec = {.root = series->root, .in_place = series->in_place};

    if (prints && !series->json)
        print_title(series, ranks);
    for (spec.operation = 0; spec.operation < OPERATION_COUNT; spec.operation++) {
        if (set_has(series->operations, spec.operation))
            measure_types(&run, spec);
    }
    table_finish(&run.table);
    buffers_destroy(&run.buffers);
    return run.wrong_rows;
}
