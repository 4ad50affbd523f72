/* anax run: starts a program as the ranks of a job. */
#include "commands.h"
#include "common/args.h"
#include "common/report.h"
#include "launch/recorded.h"
#include "mpi/preload.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    OPTION_BIND = ARGS_LONG_ONLY,
    OPTION_SHOW_BINDING,
    OPTION_TAG,
    OPTION_GRACE,
    OPTION_CHECK,
    OPTION_TRACE,
    OPTION_TRACE_LIMIT,
    OPTION_TRAFFIC,
    OPTION_RECORD,
    OPTION_FROM,
    OPTION_JSON,
    OPTION_MPI,
    OPTION_MPI_FAMILY
};

static const struct args_syntax syntax = {
    "anax run -n N [OPTION...] [--] PROGRAM [ARGUMENT...]",
    "Starts N processes of PROGRAM on this host, which join by anax_comm_from_env().\n"
    "Rank 0 gets the standard input. If a rank fails, so does the job. No process\n"
    "that a rank starts outlives the job.",
    (const struct args_option[]){
        {'n', "ranks", "N", "Number of ranks, 1 to 256"},
        {OPTION_BIND, "bind", "MODE", "auto: an equal share of the cores each (default); none"},
        {OPTION_SHOW_BINDING, "show-binding", NULL, "Print each rank's CPUs"},
        {OPTION_TAG, "tag", NULL, "Start each line of output with its rank"},
        {OPTION_GRACE, "grace", "SECONDS", "Time left to the others when a rank fails (default 5)"},
        {OPTION_CHECK, "check", NULL,
         "Check the job's tasks afterwards, also if it hangs or crashes"},
        {OPTION_TRACE, "trace", "FILE", "Write a timeline for Perfetto, and print a summary"},
        {OPTION_TRACE_LIMIT, "trace-limit", "N", "The most tasks in the timeline (default 500000)"},
        {OPTION_TRAFFIC, "traffic", "FILE",
         "Write the traffic matrix (default: beside the timeline)"},
        {OPTION_RECORD, "record", "FILE", "Keep the recording, for anax check and anax sim"},
        {OPTION_FROM, "from", "PATH", "Run nothing; use this recording or ANAX_RECORD folder"},
        {OPTION_JSON, "json", NULL,
         "Print the summary and the findings as JSON, after the job's output"},
        {OPTION_MPI, "mpi", NULL, "Start an MPI program under mpirun, with libanax-mpi preloaded"},
        {OPTION_MPI_FAMILY, "mpi-family", "NAME",
         "The same for openmpi or mpich, if the program does not show which"},
        {0},
    },
};

enum { BIND_AUTO, BIND_NONE };

static const char *bind_mode_name(int mode)
{
    static const char *const names[] = {[BIND_AUTO] = "auto", [BIND_NONE] = "none", NULL};

    return names[mode];
}

/* run.json has its matrix in run.traffic.csv. */
static const char *traffic_path_beside(const char *trace_path)
{
    static char path[PATH_MAX + 16];
    const char *suffix = strrchr(trace_path, '.');
    const size_t stem =
        suffix && strcmp(suffix, ".json") == 0 ? (size_t)(suffix - trace_path) : strlen(trace_path);

    snprintf(path, sizeof path, "%.*s.traffic.csv", (int)stem, trace_path);
    return path;
}

static void complete_uses(struct recording_uses *uses)
{
    if (uses->json && !uses->check && !uses->trace_path)
        fail_usage("--json goes with --check or --trace");
    if (uses->most_traced && !uses->trace_path)
        fail_usage("--trace-limit goes with --trace");
    if (uses->json || uses->trace_path)
        require_jansson(uses->json ? "--json" : "--trace");
    if (uses->trace_path && !uses->traffic_path)
        uses->traffic_path = traffic_path_beside(uses->trace_path);
}

int command_run(char **argv)
{
    struct recording_uses uses = {0};
    const char *saved = NULL;
    bool is_mpi = false, has_launch_option = false;
    int family = -1;
    struct args args = args_start(&syntax, argv);
    struct launch_options options = launch_defaults();

    /* The first operand is the program, and whatever follows is its own. */
    for (int key; !options.program && (key = args_next(&args)) != ARGS_END;) {
        has_launch_option |= key >= OPTION_BIND && key < OPTION_MPI;
        switch (key) {
        case 'n':
            options.ranks = args_integer(&args, 1, LAUNCH_MAX_RANKS);
            break;
        case OPTION_BIND:
            options.bind = args_choice(&args, bind_mode_name) == BIND_AUTO;
            break;
        case OPTION_SHOW_BINDING:
            options.show_binding = true;
            break;
        case OPTION_TAG:
            options.tag = true;
            break;
        case OPTION_GRACE:
            options.grace_seconds = args_seconds(&args);
            break;
        case OPTION_CHECK:
            uses.check = true;
            break;
        case OPTION_TRACE:
            uses.trace_path = args.value;
            break;
        case OPTION_TRACE_LIMIT:
            uses.most_traced = (size_t)args_integer(&args, 1, INT_MAX);
            break;
        case OPTION_TRAFFIC:
            uses.traffic_path = args.value;
            break;
        case OPTION_RECORD:
            uses.recording_path = args.value;
            break;
        case OPTION_FROM:
            saved = args.value;
            break;
        case OPTION_JSON:
            uses.json = true;
            break;
        case OPTION_MPI_FAMILY:
            family = args_choice(&args, mpi_family_name);
            is_mpi = true;
            break;
        case OPTION_MPI:
            is_mpi = true;
            break;
        default:
            options.program = args.value;
            options.argv = args.rest - 1;
            break;
        }
    }
    if (is_mpi && has_launch_option)
        fail_usage("--mpi leaves the ranks to mpirun, so it goes only with -n");
    complete_uses(&uses);
    if (saved && (options.program || options.ranks))
        fail_usage("--from runs no program, so it takes none, nor -n");
    if (saved && !is_recording_wanted(&uses))
        fail_usage("--from goes with --check, --trace, --traffic or --record");
    if (saved)
        return use_saved_recording(saved, &uses);
    if (!options.program)
        fail_usage("name the program to run");
    if (options.ranks == 0)
        fail_usage("give the number of ranks with -n, before the program");
    if (is_mpi)
        mpi_run_preloaded(family, options.ranks, options.argv);
    return is_recording_wanted(&uses) ? launch_recorded(&options, &uses) : launch(&options);
}
