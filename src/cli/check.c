/* anax check: proves algorithms right on virtual ranks, or judges a recording. */
#include "check/layouts.h"
#include "check/sweep.h"
#include "commands.h"
#include "common/algorithm_list.h"
#include "common/args.h"
#include "common/plugins.h"
#include "common/report.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    OPTION_ALL = ARGS_LONG_ONLY,
    OPTION_ALGO,
    OPTION_LOAD,
    OPTION_LAYOUT,
    OPTION_RANKS_PER_HOST,
    OPTION_SIZE,
    OPTION_MAX_TASKS,
    OPTION_THOROUGH,
    OPTION_THREADS,
    OPTION_JSON
};

enum { MOST_RANKS = 30000, MOST_SIZES = 64, MOST_THREADS = 256 };

static const struct args_syntax syntax = {
    "anax check COLLECTIVE [--algo LIST] [--load LIB.so] -n RANKS [OPTION...]\n"
    "       anax check --all [OPTION...]\n"
    "       anax check RECORDING [--json]",
    "Judges every order in which the tasks of an algorithm or a recorded program could\n"
    "run, for deadlocks, races, stray accesses and wrong results. Fails unless the\n"
    "verdict is \"pass\".",
    (const struct args_option[]){
        {'n', "ranks", "LIST", "Rank counts, with commas (--all: 1 to 17, 32 and 64)"},
        {OPTION_ALL, "all", NULL, "Every collective, with fewer calls for each"},
        {OPTION_ALGO, "algo", "LIST",
         "Algorithms from 'anax info', all or auto (default all,auto)"},
        {OPTION_LOAD, "load", "LIB.so", "Add the algorithms of a library; may be repeated"},
        {OPTION_LAYOUT, "layout", "LIST", "host (default), crowded, hosts, uneven, groups or all"},
        {OPTION_RANKS_PER_HOST, "ranks-per-host", "N", "For the layout hosts, which it selects"},
        {OPTION_SIZE, "size", "SIZE", "Only this count or block, in bytes; may be repeated"},
        {OPTION_MAX_TASKS, "max-tasks", "N", "Stop growing the sizes of a job before N tasks"},
        {OPTION_THOROUGH, "thorough", NULL, "With --all: as many calls as for one collective"},
        {OPTION_THREADS, "threads", "N", "How many to check with (default: one for each CPU)"},
        {OPTION_JSON, "json", NULL, "Print JSON"},
        {0},
    },
};

struct request {
    struct sweep sweep;
    const char *subject;
    char sweep_option[sizeof((struct args){0}).label]; /* the last one, or "" */
    bool is_all, is_thorough, has_counts;
    bool has_ranks[MOST_RANKS + 1];
    size_t sizes[MOST_SIZES];
};

static int usable_cpus(void)
{
    cpu_set_t cpus;

    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

static void read_sweep_option(struct request *request, const struct args *args, int key)
{
    struct sweep *sweep = &request->sweep;

    memcpy(request->sweep_option, args->label, sizeof args->label);
    switch (key) {
    case 'n':
        args_integers(args, 1, MOST_RANKS, request->has_ranks);
        request->has_counts = true;
        break;
    case OPTION_ALL:
        request->is_all = true;
        break;
    case OPTION_ALGO:
        sweep->algorithm = args->value;
        break;
    case OPTION_LOAD:
        load_plugin(args->value);
        break;
    case OPTION_LAYOUT:
        sweep->layouts |= args_choices(args, layout_name);
        break;
    case OPTION_RANKS_PER_HOST:
        sweep->ranks_per_host = args_integer(args, 1, MOST_RANKS);
        sweep->layouts |= 1U << LAYOUT_HOSTS;
        break;
    case OPTION_SIZE:
        if (sweep->options.size_count == MOST_SIZES)
            fail_usage("--size can be given %d times at most", MOST_SIZES);
        request->sizes[sweep->options.size_count++] = args_size(args);
        sweep->options.sizes = request->sizes;
        break;
    case OPTION_MAX_TASKS:
        sweep->options.max_tasks = args_size(args);
        break;
    case OPTION_THOROUGH:
        request->is_thorough = true;
        break;
    default:
        sweep->threads = args_integer(args, 1, MOST_THREADS);
        break;
    }
}

static void read_request(struct request *request, char **argv)
{
    struct args args = args_start(&syntax, argv);

    for (int key; (key = args_next(&args)) != ARGS_END;) {
        if (key == OPTION_JSON) {
            require_jansson("--json");
            request->sweep.json = true;
        } else if (key != ARGS_OPERAND) {
            read_sweep_option(request, &args, key);
        } else if (request->subject) {
            fail_usage("unexpected argument '%s'", args.value);
        } else {
            request->subject = args.value;
        }
    }
    if (!request->subject && !request->is_all)
        fail_usage("name a collective or a recording, or give --all");
    if (request->subject && request->is_all)
        fail_usage("--all checks every collective, so '%s' is too much", request->subject);
}

/* 0 if the name is not one of them. */
static uint64_t collective_bit(const char *name)
{
    for (anax_collective collective = 0; anax_collective_name(collective); collective++)
        if (strcasecmp(name, anax_collective_name(collective)) == 0)
            return UINT64_C(1) << collective;
    return 0;
}

static anax_verdict check_algorithms(struct request *request)
{
    struct sweep *sweep = &request->sweep;

    if (!request->has_counts && !request->is_all)
        fail_usage("-n is missing: the number of virtual ranks");
    for (int ranks = 1; !request->has_counts && ranks <= 64; ranks++)
        request->has_ranks[ranks] = ranks <= 17 || ranks % 32 == 0;
    sweep->has_ranks = request->has_ranks;
    sweep->most_ranks = MOST_RANKS;
    sweep->collectives = request->is_all ? UINT64_MAX : collective_bit(request->subject);
    algorithm_list_require(sweep->algorithm, sweep->collectives);
    if (!sweep->layouts && !request->is_all)
        sweep->layouts = 1U << LAYOUT_HOST;
    if (request->is_all && !request->is_thorough)
        sweep->options.flags = ANAX_CHECK_QUICKLY;
    return run_sweep(sweep);
}

static anax_verdict check_recording(const struct request *request)
{
    anax_recording *recording;
    anax_report *findings;

    if (access(request->subject, F_OK) != 0)
        fail_usage("'%s' is neither a collective nor a file; `anax info` lists the collectives",
                   request->subject);
    if (*request->sweep_option)
        fail_usage("%s does not apply to a recording", request->sweep_option);
    require(anax_recording_load(request->subject, &recording));
    require(anax_check_recording(recording, NULL, &findings));
    require(anax_report_print(findings, stdout, request->sweep.json ? ANAX_REPORT_JSON : 0));
    const anax_verdict verdict = anax_report_verdict(findings);
    anax_report_destroy(findings);
    anax_recording_destroy(recording);
    return verdict;
}

int command_check(char **argv)
{
    static struct request request = {.sweep.options.size = sizeof(anax_check_options)};

    request.sweep.algorithm = "all,auto";
    request.sweep.threads = usable_cpus();
    read_request(&request, argv);
    const anax_verdict verdict = request.is_all || collective_bit(request.subject)
                                     ? check_algorithms(&request)
                                     : check_recording(&request);
    return verdict == ANAX_VERDICT_PASS ? EXIT_SUCCESS : EXIT_FAILURE;
}
