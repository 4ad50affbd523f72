/* anax bench: times and verifies collectives, in the style of nccl-tests. */
#include "commands.h"
#include "common/algorithm_list.h"
#include "common/args.h"
#include "common/report.h"
#include "launch/launch.h"
#include "measure/batches.h"
#include "measure/operation.h"
#include "measure/pattern.h"
#include "measure/series.h"

#include <anax/anax.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPTION_BYTES = ARGS_LONG_ONLY,
    OPTION_ITERS,
    OPTION_WARMUP,
    OPTION_MEMORY,
    OPTION_NO_VERIFY,
    OPTION_JSON,
    /* For collectives only. */
    OPTION_TYPE,
    OPTION_OP,
    OPTION_ROOT,
    OPTION_ALGO,
    OPTION_IN_PLACE,
    /* For batches only. */
    OPTION_ITEMS,
    OPTION_LAYOUT,
    OPTION_SCATTERED,
    OPTION_REUSE
};

enum { DEFAULT_RANKS = 2, DEFAULT_MIN_BYTES = 8, DEFAULT_MAX_BYTES = 16 << 20 };
enum { DEFAULT_ITEMS = 1024, DEFAULT_MAX_ITEM_BYTES = 16 << 10 };
enum { MOST_ITERATIONS = 10000000, MOST_ITEMS = 1 << 24 };

#define SIZE_UNSET SIZE_MAX

static const struct args_syntax syntax = {
    "anax bench [COLLECTIVE] [OPTION...]",
    "Times a collective over a range of sizes, and checks its results. It starts its\n"
    "own ranks, or joins the job that started it. A size is that of the whole vector,\n"
    "and takes K, M or G. A time is the median of the calls, each at its slowest rank.\n\n"
    "COLLECTIVE is allreduce (the default), reduce, broadcast, allgather[v],\n"
    "reduce_scatter[v], gather[v], scatter[v], alltoall[v], barrier or pingpong.\n"
    "It and each LIST may be several names with commas between them, or 'all'.\n\n"
    "In its place, batch_write or batch_read times one-sided batches from rank 0 until\n"
    "they are complete. A size is then that of one item, and -e defaults to 16K.",
    (const struct args_option[]){
        {'n', "ranks", "N", "Number of ranks (default 2)"},
        {'b', "min-bytes", "SIZE", "First size (default 8)"},
        {'e', "max-bytes", "SIZE", "Last size (default 16M)"},
        {'f', "factor", "FACTOR", "Step from one size to the next (default 2)"},
        {OPTION_BYTES, "bytes", "SIZE", "Only this size"},
        {OPTION_ITERS, "iters", "COUNT", "Timed calls per row (default: what fits in 50 ms)"},
        {OPTION_WARMUP, "warmup", "COUNT", "Untimed calls before those (default 5)"},
        {OPTION_TYPE, "type", "LIST", "i8 to i64, u8 to u64, f16, bf16, f32 (default), f64"},
        {OPTION_OP, "op", "LIST", "sum (default), prod, min, max, avg, band, bor, bxor"},
        {OPTION_ROOT, "root", "RANK", "Root of a rooted collective (default 0)"},
        {OPTION_ALGO, "algo", "LIST", "Algorithms from 'anax info', all or auto"},
        {OPTION_MEMORY, "memory", "KIND", "malloc (default), or shared for anax_mem_alloc"},
        {OPTION_IN_PLACE, "in-place", NULL, "Use one buffer for input and output"},
        {OPTION_ITEMS, "items", "COUNT", "Items in a batch (default 1024)"},
        {OPTION_LAYOUT, "layout", "BYTES", "Layout of the items: 32 (default) or 64"},
        {OPTION_SCATTERED, "scattered", NULL, "Shuffle the items, and leave gaps between them"},
        {OPTION_REUSE, "reuse", NULL, "Check the items once, not in every call"},
        {OPTION_NO_VERIFY, "no-verify", NULL, "Do not check the results"},
        {OPTION_JSON, "json", NULL, "Print a JSON list of rows"},
        {0},
    },
};

struct request {
    struct series series;
    int ranks; /* 0 if not given */
    bool is_for_batches;
    struct batch_shape shape;
    int collective_option, batch_option; /* one that was given, or 0 */
};

static const char *layout_name(int layout)
{
    return layout == ANAX_ITEMS_32 ? "32" : layout == ANAX_ITEMS_64 ? "64" : NULL;
}

static const char *type_name(int type)
{
    return anax_dtype_name((anax_dtype)type);
}

static const char *op_name(int op)
{
    return anax_op_name((anax_op)op);
}

static void read_operand(struct request *request, const struct args *args)
{
    if (request->series.operations || request->is_for_batches)
        fail_usage("unexpected argument '%s'", args->value);
    request->shape.is_read = strcmp(args->value, "batch_read") == 0;
    request->is_for_batches = request->shape.is_read || strcmp(args->value, "batch_write") == 0;
    if (!request->is_for_batches)
        request->series.operations = args_choices(args, operation_name);
}

static void read_batch_option(struct batch_shape *shape, int key, const struct args *args)
{
    if (key == OPTION_ITEMS)
        shape->items = args_integer(args, 1, MOST_ITEMS);
    if (key == OPTION_LAYOUT)
        shape->layout = (anax_item_layout)args_choice(args, layout_name);
    shape->is_scattered |= key == OPTION_SCATTERED;
    shape->is_reused |= key == OPTION_REUSE;
}

static void read_option(struct request *request, int key, const struct args *args)
{
    struct series *series = &request->series;

    if (key >= OPTION_TYPE)
        *(key >= OPTION_ITEMS ? &request->batch_option : &request->collective_option) = key;
    switch (key) {
    case 'n':
        request->ranks = args_integer(args, 1, launched_as_rank() ? INT_MAX : LAUNCH_MAX_RANKS);
        break;
    case 'b':
        series->min_bytes = args_size(args);
        break;
    case 'e':
        series->max_bytes = args_size(args);
        break;
    case 'f':
        series->factor = args_integer(args, 2, INT_MAX);
        break;
    case OPTION_BYTES:
        series->min_bytes = series->max_bytes = args_size(args);
        break;
    case OPTION_ITERS:
        series->iterations = args_integer(args, 1, MOST_ITERATIONS);
        break;
    case OPTION_WARMUP:
        series->warmup = args_integer(args, 0, MOST_ITERATIONS);
        break;
    case OPTION_TYPE:
        series->types = args_choices(args, type_name);
        break;
    case OPTION_OP:
        series->ops = args_choices(args, op_name);
        break;
    case OPTION_ROOT:
        series->root = args_integer(args, 0, INT_MAX);
        break;
    case OPTION_ALGO:
        series->algorithm = args->value;
        break;
    case OPTION_MEMORY:
        series->memory = (enum memory_kind)args_choice(args, memory_kind_name);
        break;
    case OPTION_IN_PLACE:
        series->in_place = true;
        break;
    case OPTION_NO_VERIFY:
        series->verify = false;
        break;
    case OPTION_JSON:
        require_jansson("--json");
        series->json = true;
        break;
    case ARGS_OPERAND:
        read_operand(request, args);
        break;
    default:
        read_batch_option(&request->shape, key, args);
    }
}

/* A default gives way to the other end of the range. */
static void settle_sizes(struct series *series, size_t default_max)
{
    if (series->min_bytes == SIZE_UNSET)
        series->min_bytes =
            series->max_bytes < DEFAULT_MIN_BYTES ? series->max_bytes : DEFAULT_MIN_BYTES;
    if (series->max_bytes == SIZE_UNSET)
        series->max_bytes = series->min_bytes > default_max ? series->min_bytes : default_max;
    if (series->min_bytes > series->max_bytes)
        fail_usage("-b (%zu bytes) is above -e (%zu bytes)", series->min_bytes, series->max_bytes);
}

static void check_ops(const struct series *series)
{
    for (anax_dtype type = 0; anax_dtype_name(type); type++) {
        for (anax_op op = 0; anax_op_name(op); op++) {
            if (set_has(series->types, (int)type) && set_has(series->ops, (int)op) &&
                pattern_supports(type, op))
                return;
        }
    }
    fail_usage("a bitwise --op needs an integer --type");
}

static void refuse_option(int key, const char *reason)
{
    for (const struct args_option *option = syntax.options; option->key; option++) {
        if (option->key == key)
            fail_usage("--%s %s", option->name, reason);
    }
}

static void check_batches(const struct request *request)
{
    refuse_option(request->collective_option, "does not apply to batches");
    if (request->series.min_bytes == 0 || request->series.max_bytes > UINT32_MAX)
        fail_usage("an item's size must be at least 1 byte, and less than 4G");
}

static struct request read_request(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct request request = {.series = {.types = 1U << ANAX_F32,
                                         .ops = 1U << ANAX_SUM,
                                         .min_bytes = SIZE_UNSET,
                                         .max_bytes = SIZE_UNSET,
                                         .factor = 2,
                                         .warmup = 5,
                                         .verify = true},
                              .shape = {.items = DEFAULT_ITEMS}};

    for (int key; (key = args_next(&args)) != ARGS_END;)
        read_option(&request, key, &args);
    if (!request.series.operations)
        request.series.operations = 1U << ANAX_ALLREDUCE;
    settle_sizes(&request.series,
                 request.is_for_batches ? DEFAULT_MAX_ITEM_BYTES : DEFAULT_MAX_BYTES);
    if (request.is_for_batches)
        check_batches(&request);
    else
        refuse_option(request.batch_option, "applies only to batch_write and batch_read");
    check_ops(&request.series);
    if (request.series.algorithm)
        algorithm_list_require(request.series.algorithm, request.series.operations);
    return request;
}

static void fit_to_ranks(struct series *series, int ranks)
{
    if (series->root >= ranks)
        fail_usage("--root is %d, but the last rank is %d", series->root, ranks - 1);
    if (ranks == 1)
        series->operations &= ~(UINT64_C(1) << OPERATION_PINGPONG);
    if (!series->operations)
        fail_usage("pingpong needs -n 2 or more");
}

static int start_ranks(struct request *request, char **argv)
{
    struct launch_options options =
        launch_self(request->ranks ? request->ranks : DEFAULT_RANKS, argv);

    fit_to_ranks(&request->series, options.ranks);
    if (request->is_for_batches) /* rank 0's buffer, and as much again over the targets */
        buffers_require_room(batches_buffer_bytes(&request->shape, request->series.max_bytes), 1);
    else
        buffers_require_room(request->series.max_bytes, options.ranks);
    require(anax_settings_check());
    return launch(&options);
}

static int run_as_rank(struct request *request)
{
    anax_comm *comm;

    require(anax_comm_from_env(NULL, &comm));
    int rank = anax_comm_rank(comm);
    int ranks = anax_comm_size(comm);

    report_set_rank(rank);
    if (request->ranks && request->ranks != ranks)
        fail_usage("-n is %d, but the job has %d ranks", request->ranks, ranks);
    fit_to_ranks(&request->series, ranks);

    int wrong_rows = request->is_for_batches ? batches_run(&request->series, &request->shape, comm)
                                             : series_run(&request->series, comm);
    require(anax_comm_destroy(comm));
    if (wrong_rows > 0 && rank == 0)
        fail("the results of %d %s are wrong", wrong_rows, wrong_rows == 1 ? "row" : "rows");
    return EXIT_SUCCESS;
}

int command_bench(char **argv)
{
    struct request request = read_request(argv);

    return launched_as_rank() ? run_as_rank(&request) : start_ranks(&request, argv);
}
