/* libanax-mpi: serves an MPI program's blocking collectives, and passes everything else on.
 *
 * Whether a call is served depends only on what MPI requires all ranks to have in common: the
 * communicator and, for a reduction, the datatype and the operator. */
#ifndef ANAX_MPI_LAYER_H
#define ANAX_MPI_LAYER_H

#include <anax/anax.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum { COLLECTIVES = ANAX_BARRIER + 1 };

/* What is attached to an MPI communicator. */
struct shadow {
    MPI_Comm mpi;
    anax_comm *comm; /* NULL if its calls are passed on */
    int rank, size;
    uint64_t served[COLLECTIVES], passed[COLLECTIVES];
    struct shadow *next, **place;
};

/* ---- shadow.c ---- */

extern struct shadow *world_shadow;

void shadows_start(void);

/* Adds the counts of all communicators, past and present, to the two arrays. */
void shadows_stop(uint64_t served[COLLECTIVES], uint64_t passed[COLLECTIVES]);

/* Collective, since it may have to make it. NULL if the layer is not running or `mpi` is null. */
struct shadow *shadow_find(MPI_Comm mpi);

/* The same, and counts the call. NULL if it is to be passed on. */
static inline struct shadow *shadow_serving(MPI_Comm mpi, anax_collective collective,
                                            bool can_serve)
{
    struct shadow *shadow = mpi == MPI_COMM_WORLD && world_shadow ? world_shadow : shadow_find(mpi);
    if (!shadow)
        return NULL;
    can_serve &= shadow->comm != NULL;
    (can_serve ? shadow->served : shadow->passed)[collective]++;
    return can_serve ? shadow : NULL;
}

/* Prints the last error and calls the communicator's error handler. */
int shadow_fail(const struct shadow *shadow, anax_status status);

static inline int shadow_result(const struct shadow *shadow, anax_status status)
{
    return status == ANAX_OK ? MPI_SUCCESS : shadow_fail(shadow, status);
}

/* ---- traffic.c ---- */

/* Both are collective over the world. Rank 0's setting counts. */
void traffic_start(void);
void traffic_stop(void);

/* ---- lifetime.c ---- */

__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

#pragma GCC visibility pop

#endif
