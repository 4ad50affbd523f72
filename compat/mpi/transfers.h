/* The collectives that only move data. They are served whatever the datatypes: see view.h. */
#ifndef ANAX_MPI_TRANSFERS_H
#define ANAX_MPI_TRANSFERS_H

#include "view.h"

#pragma GCC visibility push(hidden)

struct transfer {
    anax_collective collective;
    struct layout send, recv; /* one of the two buffers may be MPI_IN_PLACE */
    int root;                 /* 0 if there is none */
};

/* Returns MPI's code. */
int serve_transfer(const struct shadow *shadow, const struct transfer *call);

#pragma GCC visibility pop

#endif
