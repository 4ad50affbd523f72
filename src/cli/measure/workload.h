/* One rank's part in one call that is made over and over: its input, the call, and its check. */
#ifndef ANAX_CLI_MEASURE_WORKLOAD_H
#define ANAX_CLI_MEASURE_WORKLOAD_H

#include "measure/buffers.h"
#include "measure/operation.h"
#include "measure/pattern.h"

/* The same on all ranks. */
struct workload_spec {
    int operation;
    anax_dtype type;
    anax_op op;
    int root;
    bool in_place; /* a wish: a broadcast is always in place, and a ping-pong never */
    size_t bytes;  /* of the whole vector */
};

struct workload {
    struct workload_spec spec; /* as it is really run */
    anax_comm *comm;
    int rank;
    int ranks;
    size_t count;   /* the call's own argument */
    size_t *counts; /* of a V collective: `count` for every rank */
    char *send;     /* NULL where this rank has none, as is `recv` */
    char *recv;
    size_t send_count;
    size_t recv_count;
    struct pattern pattern;
    struct period input;
};

/* The size that is run when spec->bytes is asked for: rounded down to whole elements in equal
 * blocks, but not down to nothing. */
size_t workload_bytes(const struct workload_spec *spec, int ranks);

/* The buffers hold workload_bytes() each. */
struct workload *workload_create(anax_comm *comm, const struct workload_spec *spec,
                                 const struct buffers *buffers);
void workload_destroy(struct workload *workload);

/* Changes to other data, and spoils the output, so that no earlier result can pass the check. */
void workload_renew(struct workload *workload);

void workload_write_input(const struct workload *workload);
anax_status workload_call(const struct workload *workload);

/* The elements of this rank's output that are wrong. */
size_t workload_count_wrong(const struct workload *workload);

/* Makes the communicator use the named algorithm for one collective. NULL leaves it to Anax. */
anax_status workload_force_algorithm(const struct workload *workload, const char *name);

/* The algorithm that the call would now use; NULL if it is no collective. */
anax_status workload_algorithm(const struct workload *workload, const char **name);

#endif
