/* Checking many algorithms, rank counts and layouts, and printing what came of it. */
#ifndef ANAX_CLI_CHECK_SWEEP_H
#define ANAX_CLI_CHECK_SWEEP_H

#include <anax/tools/check.h>
#include <stdbool.h>

struct sweep {
    uint64_t collectives;  /* a bit for each */
    uint64_t layouts;      /* likewise; 0 for two at each rank count, in turn */
    const char *algorithm; /* as --algo gives it */
    const bool *has_ranks; /* by count */
    int most_ranks;
    int ranks_per_host;

    anax_check_options options;
    int threads;
    bool json;
};

/* Returns the worst verdict. A job that cannot be checked is reported, and is inconclusive. */
anax_verdict run_sweep(const struct sweep *sweep);

#endif
