/* Runs a job on this host.
 *
 *   launcher ── keeper ─┬─ rank 0
 *                       └─ rank 1 ...
 *
 * The launcher brings the ranks together, reports, and decides when the job ends. The keeper only
 * starts, signals and reaps. They are two processes so that whichever is killed, the other is
 * left to clean up. */
#ifndef ANAX_CLI_LAUNCH_LAUNCH_H
#define ANAX_CLI_LAUNCH_LAUNCH_H

#include <stdbool.h>

enum { LAUNCH_MAX_RANKS = 256 };

struct launch_options {
    int ranks;
    const char *program; /* searched for on PATH */
    char *const *argv;
    double grace_seconds; /* for the other ranks, once one has failed */
    int output_fd;        /* the ranks' standard output */
    bool bind;
    bool show_binding;
    bool tag;
    /* Optional. Called when no process of the job is left, however it ended. False is a failure. */
    bool (*afterwards)(const void *context);
    const void *context;
};

/* Leaves the ranks and the program to be filled in. */
struct launch_options launch_defaults(void);

/* The defaults, with the anax command itself as the program. */
struct launch_options launch_self(int ranks, char *const *argv);

/* Returns EXIT_SUCCESS if every rank did, or else EXIT_FAILURE. If a signal to this process made
 * the job fail, this process ends by that signal. It must have only one thread. */
int launch(const struct launch_options *options);

/* Whether this process is itself a rank of some job. */
bool launched_as_rank(void);

#endif
