/* Stands in for MPI's collectives and sends. One call may have int counts on some ranks and large
 * ones on others, so both forms are served. */
#include "reductions.h"
#include "transfers.h"

static struct layout equal_blocks(const void *buffer, MPI_Datatype type, int blocks,
                                  MPI_Count count)
{
    return (struct layout){.buffer = buffer, .type = type, .blocks = blocks, .count = count};
}

static struct layout listed_blocks(const void *buffer, MPI_Datatype type, int blocks,
                                   struct list counts, struct list displacements)
{
    return (struct layout){buffer, type, blocks, 0, counts, displacements};
}

static int blocks_at_root(const struct shadow *shadow, int root)
{
    return shadow->rank == root ? shadow->size : 0;
}

static bool can_reduce(MPI_Datatype type, MPI_Op op, MPI_Count count, struct recipe *recipe)
{
    return recipe_find(type, op, recipe) &&
           (recipe->has_kernel || fold_is_worthwhile(recipe, count));
}

static bool can_reduce_scatter(MPI_Datatype type, MPI_Op op, struct recipe *recipe)
{
    return recipe_find(type, op, recipe) && recipe->has_kernel;
}

static bool can_scan(MPI_Datatype type, MPI_Op op, MPI_Count count, struct recipe *recipe)
{
    return recipe_find(type, op, recipe) && fold_is_worthwhile(recipe, count);
}

int MPI_Barrier(MPI_Comm comm)
{
    const struct shadow *shadow = shadow_serving(comm, ANAX_BARRIER, true);
    return shadow ? shadow_result(shadow, anax_barrier(shadow->comm, NULL)) : PMPI_Barrier(comm);
}

#define PARAMETERS                                                                                 \
    const void *buf, COUNT count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm
#define ARGUMENTS buf, count, datatype, dest, tag, comm

/* One mode of sending: blocking, immediate and persistent. */
#define DEFINE_SENDS(Send, Isend)                                                                  \
    int NAME(MPI_##Send)(PARAMETERS)                                                               \
    {                                                                                              \
        return traffic_count(NAME(PMPI_##Send)(ARGUMENTS), count, datatype, dest, comm);           \
    }                                                                                              \
    int NAME(MPI_##Isend)(PARAMETERS, MPI_Request * request)                                       \
    {                                                                                              \
        return traffic_count(NAME(PMPI_##Isend)(ARGUMENTS, request), count, datatype, dest, comm); \
    }                                                                                              \
    int NAME(MPI_##Send##_init)(PARAMETERS, MPI_Request * request)                                 \
    {                                                                                              \
        return traffic_remember(NAME(PMPI_##Send##_init)(ARGUMENTS, request), count, datatype,     \
                                dest, comm, request);                                              \
    }

#define NAME(function) function
#define COUNT int
#define DISPLACEMENT int
#include "counted_calls.h"

#if MPI_VERSION >= 4
#undef NAME
#undef COUNT
#undef DISPLACEMENT
#define NAME(function) function##_c
#define COUNT MPI_Count
#define DISPLACEMENT MPI_Aint
#include "counted_calls.h" // NOLINT(readability-duplicate-include)
#endif
