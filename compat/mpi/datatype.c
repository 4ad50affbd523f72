/* Looking into MPI's datatypes, and packing by them. */
#include "view.h"

/* The functions with int counts refuse a datatype that was made with large ones. */
static int combiner_of(MPI_Datatype type)
{
    int combiner;
#if MPI_VERSION >= 4
    MPI_Count integers, addresses, counts, types;
    PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
    return combiner;
}

/* Of a duplicate, contiguous or resized datatype. */
static MPI_Datatype inner_type_of(MPI_Datatype type)
{
    MPI_Datatype inner;
    int integer;
    MPI_Aint addresses[2];
#if MPI_VERSION >= 4
    MPI_Count counts[2];
    PMPI_Type_get_contents_c(type, 1, 2, 2, 1, &integer, addresses, counts, &inner);
#else
    PMPI_Type_get_contents(type, 1, 2, 1, &integer, addresses, &inner);
#endif
    return inner;
}

static bool is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

/* Other derived datatypes may reorder their elements, even if they have no gaps. */
bool datatype_is_plain(MPI_Datatype type) // NOLINT(misc-no-recursion)
{
    MPI_Count size;
    MPI_Aint lower, extent;
    PMPI_Type_size_x(type, &size);
    PMPI_Type_get_extent(type, &lower, &extent);
    if (extent != size)
        return false;
    const int combiner = combiner_of(type);
    if (combiner != MPI_COMBINER_DUP && combiner != MPI_COMBINER_CONTIGUOUS &&
        combiner != MPI_COMBINER_RESIZED)
        return is_predefined(combiner);
    MPI_Datatype inner = inner_type_of(type);
    const bool is_plain = datatype_is_plain(inner);
    if (!is_predefined(combiner_of(inner)))
        PMPI_Type_free(&inner);
    return is_plain;
}

static int convert(MPI_Comm comm, void *typed, int count, MPI_Datatype type, char *packed,
                   int bytes, bool packs)
{
    int position = 0;
    return packs ? PMPI_Pack(typed, count, type, packed, bytes, &position, comm)
                 : PMPI_Unpack(packed, bytes, &position, typed, count, type, comm);
}

int datatype_convert(MPI_Comm comm, MPI_Aint address, int count, MPI_Datatype type, char *packed,
                     int bytes, bool packs)
{
    if (address) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return convert(comm, (void *)address, count, type, packed, bytes, packs);

    /* MPICH takes MPI_BOTTOM for a null pointer here, so describe it from somewhere else. */
    static char anchor;
    MPI_Datatype shifted;
    PMPI_Type_create_hindexed_block(1, count, &(MPI_Aint){-(MPI_Aint)&anchor}, type, &shifted);
    PMPI_Type_commit(&shifted);
    const int result = convert(comm, &anchor, 1, shifted, packed, bytes, packs);
    PMPI_Type_free(&shifted);
    return result;
}
