/* anax sim: predicts what a collective, a recorded program or a pattern of traffic costs. */
#include "commands.h"
#include "common/atomic_file.h"
#include "common/report.h"
#include "measure/buffers.h"
#include "sim/request.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    OPTION_BYTES = ARGS_LONG_ONLY,
    OPTION_ALGO,
    OPTION_TYPE,
    OPTION_OP,
    OPTION_ROOT,
    OPTION_IN_PLACE,
    OPTION_MEMORY,
    OPTION_ORDER,
    OPTION_PLACE,
    OPTION_PLOT,
    OPTION_DRAW,
    OPTION_TIMELINE
};

enum { RANGE_STEP = 4 };

static const struct args_syntax syntax = {
    "anax sim COLLECTIVE --machine NAME --nodes NODES --bytes SIZE [OPTION...]\n"
    "       anax sim RECORDING --machine NAME --nodes NODES [OPTION...]\n"
    "       anax sim --pattern NAME --bytes SIZE --machine NAME --nodes NODES [OPTION...]\n"
    "       anax sim calibrate TIMES [OPTION...]",
    "Predicts a time, by playing an operator's own tasks through a model of a machine.\n"
    "COLLECTIVE may also be pingpong, and RECORDING is from `anax run --record`. A size\n"
    "is that of the whole vector, or of one message of a pattern. Several sizes or\n"
    "algorithms give a table. A router is X,Y,Z or one of its nodes, and a group gX.",
    (const struct args_option[]){
        MACHINE_OPTIONS,
        ALLOCATION_OPTIONS,
        {OPTION_BYTES, "bytes", "SIZES", "A size, a list, or FIRST:LAST in steps of 4"},
        {OPTION_ALGO, "algo", "LIST", "Algorithms from 'anax info', all, or auto (default)"},
        {OPTION_TYPE, "type", "TYPE", "Of the elements (default f32)"},
        {OPTION_OP, "op", "OP", "Of a reduction (default sum)"},
        {OPTION_ROOT, "root", "RANK", "Root of a rooted collective (default 0)"},
        {OPTION_IN_PLACE, "in-place", NULL, "One buffer is both input and output"},
        {OPTION_MEMORY, "memory", "KIND", "malloc (default), or shared for anax_mem_alloc"},
        PATTERN_OPTIONS,
        {'n', "ranks", "N", "Number of ranks (default: all that the nodes take)"},
        {OPTION_ORDER, "order", "FILE",
         "A rank order from 'anax place', to set against launch order"},
        {OPTION_PLACE, "place", NULL, "The same, with the order that it finds for the pattern"},
        {OPTION_PLOT, "plot", "FILE.svg", "Plot the time against the size"},
        {OPTION_DRAW, "draw", "FILE", "Draw the load of the links, as SVG or HTML"},
        {OPTION_TIMELINE, "timeline", "FILE", "Write a timeline for Perfetto"},
        MODEL_OPTIONS,
        {0},
    },
};

struct arguments {
    char *algorithms;                                 /* a copy of the list */
    char call_option[sizeof((struct args){0}).label]; /* the last that only a collective takes */
};

static const char *type_name(int index)
{
    return anax_dtype_name((anax_dtype)index);
}

static const char *op_name(int index)
{
    return anax_op_name((anax_op)index);
}

static char *copy_of(const char *text)
{
    return memcpy(allocate(strlen(text) + 1, 1), text, strlen(text));
}

static void add_size(struct request *request, size_t bytes)
{
    if (request->size_count == MOST_SIZES)
        fail_usage("--bytes takes %d sizes at most", MOST_SIZES);
    int place = request->size_count++;
    for (; place > 0 && request->sizes[place - 1] > bytes; place--)
        request->sizes[place] = request->sizes[place - 1];
    request->sizes[place] = bytes;
}

static void read_sizes(struct request *request, const struct args *args)
{
    char *list = copy_of(args->value);
    struct args one = *args;

    for (char *rest = list, *item; (item = strsep(&rest, ","));) {
        one.value = strsep(&item, ":");
        const size_t first = args_size(&one);
        one.value = item ? item : one.value;
        const size_t last = args_size(&one);
        if (last < first || (first == 0 && last > 0))
            fail_usage("--bytes: a range rises from at least 1, unlike '%s'", args->value);
        for (size_t bytes = first; bytes < last;
             bytes = (bytes > last / RANGE_STEP) ? last : bytes * RANGE_STEP)
            add_size(request, bytes);
        add_size(request, last);
    }
    free(list);
}

static void read_call_option(struct request *request, struct arguments *arguments, int key,
                             const struct args *args)
{
    memcpy(arguments->call_option, args->label, sizeof args->label);
    if (key == OPTION_ALGO) {
        free(arguments->algorithms);
        arguments->algorithms = copy_of(args->value);
    } else if (key == OPTION_TYPE) {
        request->call.type = (anax_dtype)args_choice(args, type_name);
    } else if (key == OPTION_OP) {
        request->call.op = (anax_op)args_choice(args, op_name);
    } else if (key == OPTION_ROOT) {
        request->call.root = args_integer(args, 0, MOST_RANKS - 1);
    } else if (key == OPTION_MEMORY) {
        request->call.flags &= ~ANAX_CASE_SHAREABLE;
        if (args_choice(args, memory_kind_name) == MEMORY_SHARED)
            request->call.flags |= ANAX_CASE_SHAREABLE;
    } else {
        request->call.flags |= ANAX_CASE_IN_PLACE;
    }
}

static void read_option(struct request *request, struct arguments *arguments, int key,
                        const struct args *args)
{
    if (model_take(&request->model, key, args) ||
        pattern_options_take(&request->pattern, key, args))
        return;
    switch (key) {
    case ARGS_OPERAND:
        if (request->name)
            fail_usage("unexpected argument '%s'", args->value);
        request->name = args->value;
        break;
    case OPTION_BYTES:
        read_sizes(request, args);
        break;
    case 'n':
        request->ranks = args_integer(args, 1, MOST_RANKS);
        break;
    case OPTION_ORDER:
        request->order = args->value;
        break;
    case OPTION_PLACE:
        request->places = true;
        break;
    case OPTION_PLOT:
        request->plot = args->value;
        break;
    case OPTION_DRAW:
        request->picture = args->value;
        break;
    case OPTION_TIMELINE:
        require_jansson("--timeline");
        request->timeline = args->value;
        break;
    default:
        read_call_option(request, arguments, key, args);
        break;
    }
}

static enum subject find_subject(struct request *request)
{
    const struct pattern_options *pattern = &request->pattern;
    const bool has_traffic = pattern->pattern || pattern->matrix;

    if (!request->name && !has_traffic)
        fail_usage("name a collective or a recording, or give --pattern or --matrix");
    if (request->name && (has_traffic || pattern->weights || pattern->is_open))
        fail_usage("give either '%s' or a pattern of traffic, not both", request->name);
    if (has_traffic) {
        request->name = pattern->pattern ? pattern->pattern : "the traffic matrix";
        return SUBJECT_TRAFFIC;
    }
    for (anax_collective collective = 0; anax_collective_name(collective); collective++) {
        if (strcasecmp(request->name, anax_collective_name(collective)) == 0) {
            request->call.collective = collective;
            request->name = anax_collective_name(collective);
            return SUBJECT_COLLECTIVE;
        }
    }
    if (strcasecmp(request->name, "pingpong") == 0)
        return SUBJECT_PINGPONG;
    if (access(request->name, F_OK) != 0)
        fail_usage("'%s' is neither a collective nor a file; `anax info` lists the collectives",
                   request->name);
    return SUBJECT_RECORDING;
}

static void add_algorithm(struct request *request, const char *name)
{
    if (request->algorithm_count == MOST_ALGORITHMS)
        fail_usage("--algo takes %d algorithms at most", MOST_ALGORITHMS);
    request->algorithms[request->algorithm_count++] = name;
}

static const char *known_algorithm(const struct request *request, const char *wanted)
{
    const char *name;
    for (int i = 0; (name = anax_algorithm_name(request->call.collective, i)); i++)
        if (strcasecmp(name, wanted) == 0)
            return name;
    fail_usage("%s has no algorithm '%s'; `anax info` lists them, and --load adds yours",
               request->name, wanted);
}

static void find_algorithms(struct request *request, char *list)
{
    const char *name;

    request->has_all_algorithms = list && strcasecmp(list, "all") == 0;
    if (!list || request->has_all_algorithms)
        add_algorithm(request, NULL);
    if (request->has_all_algorithms)
        for (int i = 0; (name = anax_algorithm_name(request->call.collective, i)); i++)
            add_algorithm(request, name);
    else
        while ((name = strsep(&list, ",")))
            add_algorithm(request,
                          strcasecmp(name, "auto") == 0 ? NULL : known_algorithm(request, name));
}

static bool is_comparison(const struct request *request)
{
    return request->size_count > 1 || request->algorithm_count > 1 || request->plot;
}

static void check_request(const struct request *request)
{
    const bool is_barrier =
        request->subject == SUBJECT_COLLECTIVE && request->call.collective == ANAX_BARRIER;
    const bool has_own_sizes = request->subject == SUBJECT_RECORDING || request->pattern.matrix;

    if (!request->model.where.nodes && !request->model.where.job)
        fail_usage("--nodes or -j is missing: where the ranks run");
    if (!request->size_count && !has_own_sizes && !is_barrier)
        fail_usage("--bytes is missing");
    if (request->size_count && has_own_sizes)
        fail_usage("--bytes does not apply: %s has its own sizes", request->name);
    if (request->plot && !request->size_count)
        fail_usage("--plot needs sizes from --bytes");
    if (is_comparison(request) && (request->picture || request->timeline))
        fail_usage("--draw and --timeline need one size and one algorithm, and no --plot");
    if (request->subject == SUBJECT_TRAFFIC && request->timeline)
        fail_usage("--timeline needs tasks, and a pattern of traffic has none");
    if (request->places && (request->subject != SUBJECT_TRAFFIC || request->order))
        fail_usage("--place needs --pattern or --matrix, and no --order");
    const char *const outputs[] = {request->plot, request->picture, request->timeline};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        if (outputs[i])
            atomic_file_probe(outputs[i]);
}

int command_sim(char **argv)
{
    static struct request request = {
        .call = {sizeof request.call, .type = ANAX_F32, .flags = ANAX_CASE_EQUAL}};
    struct arguments arguments = {0};

    if (argv[2] && strcmp(argv[2], "calibrate") == 0)
        return sim_calibrate(argv + 1);
    struct args args = args_start(&syntax, argv);
    for (int key; (key = args_next(&args)) != ARGS_END;)
        read_option(&request, &arguments, key, &args);
    request.subject = find_subject(&request);
    if (request.subject != SUBJECT_COLLECTIVE && *arguments.call_option)
        fail_usage("%s applies only to a collective", arguments.call_option);
    find_algorithms(&request, arguments.algorithms);
    free(arguments.algorithms);
    check_request(&request);

    request_open(&request);
    if (is_comparison(&request))
        show_comparison(&request);
    else
        show_one(&request);
    request_close(&request);
    return EXIT_SUCCESS;
}
