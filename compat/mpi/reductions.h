/* The reductions. MPI has all ranks give the same datatype, operator and count, so those decide
 * whether one is served. */
#ifndef ANAX_MPI_REDUCTIONS_H
#define ANAX_MPI_REDUCTIONS_H

#include "layer.h"

#pragma GCC visibility push(hidden)

/* ---- recipe.c ---- */

/* Of one element, in bytes. */
struct shape {
    size_t size, extent;
    size_t end; /* of its data */
};

/* How one of MPI's datatypes is reduced by one of its operators. */
struct recipe {
    MPI_Datatype mpi_type;
    MPI_Op mpi_op;
    const struct shape *shape;
    unsigned id;     /* the same on all ranks, and for synonyms such as MPI_INT and MPI_INTEGER */
    bool has_kernel; /* Anax can reduce it, as the rest describes */
    anax_dtype type;
    anax_op op;
    unsigned parts;  /* elements of `type` in one of MPI's: 2 for a complex number */
    bool is_logical; /* `op` is bitwise, and applies to elements that were made 0 or 1 */
};

void recipes_start(void);

/* False unless both are predefined, and MPI's standard lets them go together. */
bool recipe_find(MPI_Datatype type, MPI_Op op, struct recipe *recipe);

/* ---- reductions.c. These take MPI's arguments and return its codes. ---- */

int serve_allreduce(const struct shadow *shadow, const struct recipe *recipe, const void *send,
                    void *recv, MPI_Count count);
int serve_reduce(const struct shadow *shadow, const struct recipe *recipe, const void *send,
                 void *recv, MPI_Count count, int root);
int serve_reduce_scatter_block(const struct shadow *shadow, const struct recipe *recipe,
                               const void *send, void *recv, MPI_Count count);
int serve_reduce_scatter(const struct shadow *shadow, const struct recipe *recipe, const void *send,
                         void *recv, struct list counts);

/* ---- folds.c ---- */

/* Whether so many elements are best served by a fold, rather than passed on. */
bool fold_is_worthwhile(const struct recipe *recipe, MPI_Count count);

/* An allreduce, a reduce or a scan that needs no kernel. The count must be worthwhile, and the root
 * a rank. */
int serve_fold(const struct shadow *shadow, const struct recipe *recipe, int collective,
               const void *send, void *recv, MPI_Count count, int root);

#pragma GCC visibility pop

#endif
