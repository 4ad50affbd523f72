/* libanax-mpi: serves an MPI program's blocking collectives, and passes everything else on.
 *
 * Whether a call is served depends only on what MPI requires all ranks to have in common: the
 * communicator and, for a reduction, the datatype, the operator and the count. */
#ifndef ANAX_MPI_LAYER_H
#define ANAX_MPI_LAYER_H

#include <anax/anax.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#pragma GCC visibility push(hidden)

/* The collectives that MPI has besides those of anax_collective. */
enum { SCAN = ANAX_BARRIER + 1, EXSCAN, COLLECTIVES };

/* Counts or displacements, one for each rank: ints, or the 64 bits of a large-count call. */
struct list {
    const void *items;
    size_t width; /* 0 in a call that has no such list */
};

#define LIST(array) ((struct list){array, sizeof *(array)})

static inline int64_t list_at(struct list list, int index)
{
    if (list.width == sizeof(int))
        return ((const int *)list.items)[index];
    int64_t item;
    memcpy(&item, (const char *)list.items + (size_t)index * sizeof item, sizeof item);
    return item;
}

/* ---- lifetime.c ---- */

/* A copy of the world for the layer's own messages, of which there are none before the end. */
extern MPI_Comm private_world;

extern const char *const collective_names[COLLECTIVES];

__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* ---- family.c ---- */

/* Ends the process if its MPI is not of the family that this library was built for. */
void family_check(void);

/* ---- shadow.c ---- */

/* What is attached to an MPI communicator. */
struct shadow {
    MPI_Comm mpi;
    anax_comm *comm; /* NULL if its calls are passed on */
    int64_t serial;  /* tells `comm` from others of the same ranks */
    int rank, size;
    uint64_t served[COLLECTIVES];
    struct shadow *next, **place;
};

extern struct shadow *world_shadow;
extern _Atomic uint64_t passed_on[COLLECTIVES];

void shadows_start(void);

/* Gives the calls that were served on all communicators, past and present. */
void shadows_stop(uint64_t served[COLLECTIVES]);

/* Collective, since it may have to make it. NULL if the communicator can have none. */
struct shadow *shadow_find(MPI_Comm mpi);

/* The same, and counts the call. NULL if it is to be passed on. */
static inline struct shadow *shadow_serving(MPI_Comm mpi, int collective, bool can_serve)
{
    struct shadow *shadow = NULL;
    if (can_serve)
        shadow = mpi == MPI_COMM_WORLD && world_shadow ? world_shadow : shadow_find(mpi);
    if (!shadow || !shadow->comm) {
        atomic_fetch_add_explicit(&passed_on[collective], 1, memory_order_relaxed);
        return NULL;
    }
    shadow->served[collective]++;
    return shadow;
}

/* Prints the reason, calls the communicator's error handler and returns `code`. */
int shadow_raise(const struct shadow *shadow, int code, const char *reason);

/* Counts, roots and datatypes are checked here, so what Anax refuses is a buffer. */
static inline int shadow_result(const struct shadow *shadow, anax_status status)
{
    if (status == ANAX_OK)
        return MPI_SUCCESS;
    return shadow_raise(shadow, status == ANAX_ERR_ARGUMENT ? MPI_ERR_BUFFER : MPI_ERR_OTHER,
                        anax_last_error());
}

static inline int shadow_check_root(const struct shadow *shadow, int root)
{
    if (root >= 0 && root < shadow->size)
        return MPI_SUCCESS;
    return shadow_raise(shadow, MPI_ERR_ROOT, "the root is not a rank of the communicator");
}

/* ---- join.c ---- */

/* Collective. Gives the shadow an Anax communicator on all ranks, or on none. */
void join(struct shadow *shadow);

/* A spare can be kept only while the MPI communicator is whole. */
void leave(struct shadow *shadow, bool keeps_spare);

/* ---- spares.c ---- */

/* These move an Anax communicator and its serial out of a shadow, or into one if there is a spare
 * for the same ranks in the same order. */
void spares_keep(struct shadow *shadow);
void spares_take(struct shadow *shadow);

void spares_stop(void);

/* ---- traffic.c ---- */

/* Both are collective over the world. Rank 0's setting counts. */
void traffic_start(void);
void traffic_stop(void);

/* These take what MPI returned for a send, or for the making of a persistent one, and return it. */
int traffic_count(int result, MPI_Count count, MPI_Datatype type, int dest, MPI_Comm comm);
int traffic_remember(int result, MPI_Count count, MPI_Datatype type, int dest, MPI_Comm comm,
                     const MPI_Request *request);

#pragma GCC visibility pop

#endif
