/* anax run: starts a program as the ranks of a job. */
#include "commands.h"
#include "common/args.h"
#include "common/report.h"
#include "launch/launch.h"

enum { OPTION_BIND = ARGS_LONG_ONLY, OPTION_SHOW_BINDING, OPTION_TAG, OPTION_GRACE };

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
        {0},
    },
};

enum { BIND_AUTO, BIND_NONE };

static const char *bind_mode_name(int mode)
{
    static const char *const names[] = {[BIND_AUTO] = "auto", [BIND_NONE] = "none", NULL};

    return names[mode];
}

int command_run(char **argv)
{
    struct args args = args_start(&syntax, argv);
    struct launch_options options = launch_defaults();

    /* The first operand is the program, and whatever follows is its own. */
    while (!options.program) {
        switch (args_next(&args)) {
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
        case ARGS_OPERAND:
            options.program = args.value;
            options.argv = args.rest - 1;
            break;
        default:
            fail_usage("name the program to run");
        }
    }
    if (options.ranks == 0)
        fail_usage("give the number of ranks with -n");
    return launch(&options);
}
