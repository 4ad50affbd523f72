/* Which of MPI's predefined datatypes and operators are reduced, and as what. */
#include "reductions.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Groups of operators. */
enum {
    SUMS = 1,
    PRODUCTS = 2,
    EXTREMES = 4,
    BITWISE = 8,
    LOGICAL = 16,
    LOCATIONS = 32,
    ARITHMETIC = SUMS | PRODUCTS | EXTREMES,
    ALL = ARITHMETIC | BITWISE | LOGICAL
};

enum number { SIGNED, UNSIGNED, REAL, COMPLEX, OTHER };

/* The commonest come first. A size may depend on how MPI was built, so it is asked at the start. */
static struct known_type {
    MPI_Datatype mpi;
    enum number number;
    unsigned groups;
    unsigned kernels; /* the groups that Anax has kernels for */
    anax_dtype type;
    struct shape shape; /* empty until the start, and if this MPI lacks the type */
} types[] = {
#define KNOWN(mpi_type, its_number, its_groups)                                                    \
    {                                                                                              \
        .mpi = (mpi_type), .number = (its_number), .groups = (its_groups)                          \
    }
    KNOWN(MPI_DOUBLE, REAL, ARITHMETIC),
    KNOWN(MPI_FLOAT, REAL, ARITHMETIC),
    KNOWN(MPI_INT, SIGNED, ALL),
    KNOWN(MPI_LONG, SIGNED, ALL),
    KNOWN(MPI_DOUBLE_PRECISION, REAL, ARITHMETIC),
    KNOWN(MPI_REAL, REAL, ARITHMETIC),
    KNOWN(MPI_INTEGER, SIGNED, ARITHMETIC | BITWISE),
    KNOWN(MPI_LONG_LONG, SIGNED, ALL),
    KNOWN(MPI_UNSIGNED, UNSIGNED, ALL),
    KNOWN(MPI_UNSIGNED_LONG, UNSIGNED, ALL),
    KNOWN(MPI_UNSIGNED_LONG_LONG, UNSIGNED, ALL),
    KNOWN(MPI_INT64_T, SIGNED, ALL),
    KNOWN(MPI_UINT64_T, UNSIGNED, ALL),
    KNOWN(MPI_INT32_T, SIGNED, ALL),
    KNOWN(MPI_UINT32_T, UNSIGNED, ALL),
    KNOWN(MPI_INT16_T, SIGNED, ALL),
    KNOWN(MPI_UINT16_T, UNSIGNED, ALL),
    KNOWN(MPI_INT8_T, SIGNED, ALL),
    KNOWN(MPI_UINT8_T, UNSIGNED, ALL),
    KNOWN(MPI_SHORT, SIGNED, ALL),
    KNOWN(MPI_UNSIGNED_SHORT, UNSIGNED, ALL),
    KNOWN(MPI_SIGNED_CHAR, SIGNED, ALL),
    KNOWN(MPI_UNSIGNED_CHAR, UNSIGNED, ALL),
    KNOWN(MPI_BYTE, UNSIGNED, BITWISE),
    KNOWN(MPI_C_BOOL, UNSIGNED, LOGICAL),
    KNOWN(MPI_CXX_BOOL, UNSIGNED, LOGICAL),
    KNOWN(MPI_AINT, SIGNED, ARITHMETIC | BITWISE),
    KNOWN(MPI_OFFSET, SIGNED, ARITHMETIC | BITWISE),
    KNOWN(MPI_COUNT, SIGNED, ARITHMETIC | BITWISE),
    KNOWN(MPI_C_DOUBLE_COMPLEX, COMPLEX, SUMS | PRODUCTS),
    KNOWN(MPI_C_FLOAT_COMPLEX, COMPLEX, SUMS | PRODUCTS),
    KNOWN(MPI_CXX_DOUBLE_COMPLEX, COMPLEX, SUMS | PRODUCTS),
    KNOWN(MPI_CXX_FLOAT_COMPLEX, COMPLEX, SUMS | PRODUCTS),
    KNOWN(MPI_DOUBLE_COMPLEX, COMPLEX, SUMS | PRODUCTS),
    KNOWN(MPI_COMPLEX, COMPLEX, SUMS | PRODUCTS),
    KNOWN(MPI_LOGICAL, UNSIGNED, LOGICAL),
    KNOWN(MPI_DOUBLE_INT, OTHER, LOCATIONS),
    KNOWN(MPI_FLOAT_INT, OTHER, LOCATIONS),
    KNOWN(MPI_2INT, OTHER, LOCATIONS),
    KNOWN(MPI_LONG_INT, OTHER, LOCATIONS),
    KNOWN(MPI_SHORT_INT, OTHER, LOCATIONS),
    KNOWN(MPI_LONG_DOUBLE_INT, OTHER, LOCATIONS),
    KNOWN(MPI_2DOUBLE_PRECISION, OTHER, LOCATIONS),
    KNOWN(MPI_2REAL, OTHER, LOCATIONS),
    KNOWN(MPI_2INTEGER, OTHER, LOCATIONS),
    KNOWN(MPI_LONG_DOUBLE, OTHER, ARITHMETIC),
    KNOWN(MPI_C_LONG_DOUBLE_COMPLEX, OTHER, SUMS | PRODUCTS),
    KNOWN(MPI_CXX_LONG_DOUBLE_COMPLEX, OTHER, SUMS | PRODUCTS),
#if defined MPI_COMPLEX16 && defined MPI_COMPLEX8
    KNOWN(MPI_COMPLEX16, COMPLEX, SUMS | PRODUCTS),
    KNOWN(MPI_COMPLEX8, COMPLEX, SUMS | PRODUCTS),
#endif
#if defined MPI_REAL8 && defined MPI_REAL4 && defined MPI_INTEGER8 && defined MPI_INTEGER4
    KNOWN(MPI_REAL8, REAL, ARITHMETIC),
    KNOWN(MPI_REAL4, REAL, ARITHMETIC),
    KNOWN(MPI_INTEGER8, SIGNED, ARITHMETIC | BITWISE),
    KNOWN(MPI_INTEGER4, SIGNED, ARITHMETIC | BITWISE),
#endif
};

static bool find_anax_type(struct known_type *known)
{
    static const struct {
        enum number number;
        size_t size;
        anax_dtype type;
    } matches[] = {{SIGNED, 1, ANAX_I8},    {SIGNED, 2, ANAX_I16},   {SIGNED, 4, ANAX_I32},
                   {SIGNED, 8, ANAX_I64},   {UNSIGNED, 1, ANAX_U8},  {UNSIGNED, 2, ANAX_U16},
                   {UNSIGNED, 4, ANAX_U32}, {UNSIGNED, 8, ANAX_U64}, {REAL, 4, ANAX_F32},
                   {REAL, 8, ANAX_F64},     {COMPLEX, 8, ANAX_F32},  {COMPLEX, 16, ANAX_F64}};
    for (size_t i = 0; i < LENGTH(matches); i++)
        if (matches[i].number == known->number && matches[i].size == known->shape.size) {
            known->type = matches[i].type;
            return true;
        }
    return false;
}

static struct shape shape_of(MPI_Datatype type)
{
    int size = 0;
    MPI_Aint lower, extent = 0, end = 0;
    if (type != MPI_DATATYPE_NULL) { /* as Fortran's are in an MPICH built without it */
        PMPI_Type_size(type, &size);
        PMPI_Type_get_extent(type, &lower, &extent);
        PMPI_Type_get_true_extent(type, &lower, &end);
    }
    return (struct shape){(size_t)size, (size_t)extent, (size_t)end};
}

void recipes_start(void)
{
    for (struct known_type *known = types; known < types + LENGTH(types); known++) {
        known->shape = shape_of(known->mpi);
        if (find_anax_type(known))
            known->kernels = known->number == COMPLEX ? SUMS : known->groups;
    }
}

bool recipe_find(MPI_Datatype type, MPI_Op op, struct recipe *recipe)
{
    static const struct known_op {
        MPI_Op mpi;
        anax_op op;
        unsigned group;
    } ops[] = {{MPI_SUM, ANAX_SUM, SUMS},         {MPI_MAX, ANAX_MAX, EXTREMES},
               {MPI_MIN, ANAX_MIN, EXTREMES},     {MPI_PROD, ANAX_PROD, PRODUCTS},
               {MPI_LOR, ANAX_BOR, LOGICAL},      {MPI_LAND, ANAX_BAND, LOGICAL},
               {MPI_LXOR, ANAX_BXOR, LOGICAL},    {MPI_BOR, ANAX_BOR, BITWISE},
               {MPI_BAND, ANAX_BAND, BITWISE},    {MPI_BXOR, ANAX_BXOR, BITWISE},
               {MPI_MINLOC, ANAX_MIN, LOCATIONS}, {MPI_MAXLOC, ANAX_MAX, LOCATIONS}};
    const struct known_type *its_type = types;
    const struct known_op *its_op = ops;
    while (its_type->mpi != type)
        if (++its_type == types + LENGTH(types))
            return false;
    while (its_op->mpi != op)
        if (++its_op == ops + LENGTH(ops))
            return false;
    *recipe = (struct recipe){
        .mpi_type = type,
        .mpi_op = op,
        .shape = &its_type->shape,
        .id =
            (unsigned)its_type->shape.size << 16 | its_type->number << 8 | (unsigned)(its_op - ops),
        .has_kernel = its_type->kernels & its_op->group,
        .type = its_type->type,
        .op = its_op->op,
        .parts = its_type->number == COMPLEX ? 2 : 1,
        /* Fortran's .TRUE. is 1 or -1, by compiler, and bitwise operators keep either. */
        .is_logical = its_op->group == LOGICAL && type != MPI_LOGICAL};
    return its_type->shape.size && (its_type->groups & its_op->group);
}
