/* Pits every algorithm of a collective against the automatic choice, at one size. */
#ifndef ANAX_CLI_MEASURE_CONTEST_H
#define ANAX_CLI_MEASURE_CONTEST_H

#include "measure/workload.h"

struct contest_result {
    const char *winner; /* NULL if none is clearly better */
    double shortest_ns; /* the least that this contest can take, whatever the budget */
};

/* Collective, with the same result on all ranks. `buffers` has one entry per kind of memory. */
struct contest_result contest_run(anax_comm *comm, const struct workload_spec *spec,
                                  const struct buffers *buffers, double budget_ns);

#endif
