/* The options that choose a machine and a job's nodes on it, for every command that needs them. */
#ifndef ANAX_CLI_COMMON_MACHINE_OPTIONS_H
#define ANAX_CLI_COMMON_MACHINE_OPTIONS_H

#include "common/args.h"

#include <anax/tools/readers.h>

/* Clear of a command's own keys, which start at ARGS_LONG_ONLY. */
enum { OPTION_MACHINE = 2 * ARGS_LONG_ONLY, OPTION_FROM, OPTION_NODES, OPTION_JOB = 'j' };

/* Rows for a command's table of options. */
// clang-format off
#define MACHINE_OPTIONS                                                                            \
    {OPTION_MACHINE, "machine", "NAME", "A built-in machine or a file (default: ANAX_MACHINE)"},   \
    {OPTION_FROM, "from", "DUMP", "Build the machine from a dump; --machine fills the gaps"}
#define ALLOCATION_OPTIONS                                                                         \
    {OPTION_NODES, "nodes", "NODES", "The job's nodes: a hostlist, a file, or all"},               \
    {OPTION_JOB, "job", "JOBID", "The nodes of a Slurm job"}
// clang-format on

/* Each is NULL until it is given. */
struct machine_options {
    const char *machine;
    const char *from;
    const char *nodes;
    const char *job;
};

/* Returns whether `key`, from args_next, was one of these options. */
bool machine_options_take(struct machine_options *options, int key, const struct args *args);

/* Ends the process if there is no such machine. The caller destroys it. */
anax_machine *machine_options_machine(const struct machine_options *options);

/* NULL if neither --nodes nor -j was given. Ends the process if the nodes cannot be found. */
anax_allocation *machine_options_allocation(const struct machine_options *options,
                                            const anax_machine *machine);

/* Ends the process if the machine has several groups and its cabling is unknown. */
void require_cabling(const anax_machine *machine);

#endif
