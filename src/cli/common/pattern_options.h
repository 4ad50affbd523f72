/* The options that say which ranks talk to which, for every command that needs traffic. */
#ifndef ANAX_CLI_COMMON_PATTERN_OPTIONS_H
#define ANAX_CLI_COMMON_PATTERN_OPTIONS_H

#include "common/args.h"

#include <anax/tools/place.h>
#include <anax/tools/readers.h>

/* Clear of a command's own keys, and of the machine's. */
enum { OPTION_PATTERN = 3 * ARGS_LONG_ONLY, OPTION_WEIGHTS, OPTION_OPEN, OPTION_MATRIX };

/* Rows for a command's table of options. */
// clang-format off
#define PATTERN_OPTIONS                                                                            \
    {OPTION_PATTERN, "pattern", "NAME", "ring, stencil, stencil:AxBxC or grid:tp=T,dp=D,pp=P"},    \
    {OPTION_WEIGHTS, "weights", "LIST", "Relative bytes in each dimension; of a grid: tp,dp,pp"},  \
    {OPTION_OPEN, "open", NULL, "The stencil does not wrap around"},                               \
    {OPTION_MATRIX, "matrix", "FILE", "Bytes between ranks, as CSV or Matrix Market"}
// clang-format on

/* Each is NULL or false until it is given. */
struct pattern_options {
    const char *pattern;
    const char *weights;
    const char *matrix;
    bool is_open;
};

/* Returns whether `key`, from args_next, was one of these options. */
bool pattern_options_take(struct pattern_options *options, int key, const struct args *args);

/* Whether the options say how many ranks there are: by a matrix, or by all of a grid's extents. */
bool pattern_options_count_ranks(const struct pattern_options *options);

/* The complete pattern of --pattern, which was given. The arguments are as below. */
anax_pattern pattern_options_pattern(const struct pattern_options *options, int ranks,
                                     double bytes);

/* NULL if neither --pattern nor --matrix was given. The caller destroys it. With `ranks` 0, the
 * pattern's extents or the matrix give the count. A pattern's messages have `bytes` times their
 * weight; a matrix has its own bytes. Ends the process if anything is wrong. */
anax_traffic *pattern_options_traffic(const struct pattern_options *options, int ranks,
                                      double bytes);

/* The node of each slot, which the caller frees: `per_node` slots on one node after another, until
 * there are `ranks`. With `per_node` 0, an allocation with an entry for each rank gives the slots,
 * and any other shares them evenly. Ends the process if the ranks do not fit. */
int *slots_of_allocation(const anax_allocation *allocation, int ranks, int per_node);

#endif
