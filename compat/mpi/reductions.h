/* The reductions. MPI has all ranks give the same datatype and operator, so those decide whether
 * one is served. */
#ifndef ANAX_MPI_REDUCTIONS_H
#define ANAX_MPI_REDUCTIONS_H

#include "layer.h"

#pragma GCC visibility push(hidden)

/* ---- recipe.c ---- */

/* How Anax reduces one of MPI's datatypes by one of its operators. */
struct recipe {
    anax_dtype type;
    anax_op op;
    unsigned parts;  /* elements of `type` in one of MPI's: 2 for a complex number */
    bool is_logical; /* `op` is bitwise, and applies to elements that were made 0 or 1 */
};

void recipes_start(void);

/* False if Anax has no such reduction, or MPI's standard has none. */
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

#pragma GCC visibility pop

#endif
