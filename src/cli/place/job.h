/* A job on a machine, as anax place and anax topo draw take it from their options. */
#ifndef ANAX_CLI_PLACE_JOB_H
#define ANAX_CLI_PLACE_JOB_H

#include "common/atomic_file.h"
#include "common/machine_options.h"
#include "common/pattern_options.h"

#include <anax/tools/draw.h>

enum { OPTION_RANKS = 'n', OPTION_PER_NODE = 4 * ARGS_LONG_ONLY, OPTION_BYTES, OPTION_ORDER };

/* Rows for a command's table of options. */
// clang-format off
#define JOB_OPTIONS                                                                                \
    MACHINE_OPTIONS,                                                                               \
    ALLOCATION_OPTIONS,                                                                            \
    {OPTION_RANKS, "ranks", "N", "The ranks (default: those of the traffic, or of the nodes)"},    \
    {OPTION_PER_NODE, "ranks-per-node", "K", "The slots of a node (default: an even share)"},      \
    PATTERN_OPTIONS,                                                                               \
    {OPTION_BYTES, "bytes", "SIZE", "What a rank sends to a neighbour in a pattern (default 1M)"}
// clang-format on

struct job_options {
    struct machine_options machine;
    struct pattern_options pattern;
    int ranks, per_node; /* 0 until given */
    size_t bytes;
    const char *order;
};

struct job {
    anax_machine *machine;
    anax_allocation *allocation; /* NULL if no nodes were given */
    anax_traffic *traffic;       /* NULL if none was given; the rest is then empty too */
    int ranks;
    int *slot_nodes;
    int *order; /* NULL for launch order */
};

/* Returns whether `key`, from args_next, was one of the options above or OPTION_ORDER. */
bool job_options_take(struct job_options *options, int key, const struct args *args);

/* These end the process if anything is wrong. */
struct job job_open(const struct job_options *options);
void job_close(struct job *job);

/* Ends the process if one of the nodes is down, or a service node. */
void require_usable_nodes(const anax_machine *machine, const int *nodes, int count);

/* Ends the process if `path`, which may be NULL, names a kind of picture that is not drawn. */
void check_picture_name(const char *path);

/* Adds the job's nodes to `picture`, and the load of its traffic in `order`. Without a `path` it
 * goes to standard output. */
void job_draw(const struct job *job, const int *order, anax_picture picture, const char *path);

/* Commits `file`, which may be NULL, if `status` is ANAX_OK. If not, drops it and fails. */
void finish_output(struct atomic_file *file, anax_status status);

#endif
