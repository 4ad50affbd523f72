/* Which of MPI's predefined datatypes and operators Anax reduces, and as what. */
#include "reductions.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Groups of operators. */
enum {
    SUMS = 1,
    OTHER_ARITHMETIC = 2,
    BITWISE = 4,
    LOGICAL = 8,
    ARITHMETIC = SUMS | OTHER_ARITHMETIC,
    ALL = ARITHMETIC | BITWISE | LOGICAL
};

enum number { SIGNED, UNSIGNED, REAL, COMPLEX };

/* The commonest come first. A size may depend on how MPI was built, so it is asked at the start. */
static struct known_type {
    MPI_Datatype mpi;
    enum number number;
    unsigned groups; /* none if Anax has no type of its size */
    anax_dtype type;
} types[] = {
#define KNOWN(mpi_type, its_number, its_groups)                                                    \
    {                                                                                              \
        mpi_type, its_number, its_groups, ANAX_U8                                                  \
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
    KNOWN(MPI_C_DOUBLE_COMPLEX, COMPLEX, SUMS),
    KNOWN(MPI_C_FLOAT_COMPLEX, COMPLEX, SUMS),
    KNOWN(MPI_CXX_DOUBLE_COMPLEX, COMPLEX, SUMS),
    KNOWN(MPI_CXX_FLOAT_COMPLEX, COMPLEX, SUMS),
    KNOWN(MPI_DOUBLE_COMPLEX, COMPLEX, SUMS),
    KNOWN(MPI_COMPLEX, COMPLEX, SUMS),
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
        int size;
        anax_dtype type;
    } matches[] = {{SIGNED, 1, ANAX_I8},    {SIGNED, 2, ANAX_I16},   {SIGNED, 4, ANAX_I32},
                   {SIGNED, 8, ANAX_I64},   {UNSIGNED, 1, ANAX_U8},  {UNSIGNED, 2, ANAX_U16},
                   {UNSIGNED, 4, ANAX_U32}, {UNSIGNED, 8, ANAX_U64}, {REAL, 4, ANAX_F32},
                   {REAL, 8, ANAX_F64},     {COMPLEX, 8, ANAX_F32},  {COMPLEX, 16, ANAX_F64}};
    int size = 0;
    if (known->mpi != MPI_DATATYPE_NULL) /* as Fortran's are in an MPICH built without it */
        PMPI_Type_size(known->mpi, &size);
    for (size_t i = 0; i < LENGTH(matches); i++)
        if (matches[i].number == known->number && matches[i].size == size) {
            known->type = matches[i].type;
            return true;
        }
    return false;
}

void recipes_start(void)
{
    for (size_t i = 0; i < LENGTH(types); i++)
        if (!find_anax_type(&types[i]))
            types[i].groups = 0;
}

bool recipe_find(MPI_Datatype type, MPI_Op op, struct recipe *recipe)
{
    static const struct known_op {
        MPI_Op mpi;
        anax_op op;
        unsigned group;
    } ops[] = {{MPI_SUM, ANAX_SUM, SUMS},
               {MPI_MAX, ANAX_MAX, OTHER_ARITHMETIC},
               {MPI_MIN, ANAX_MIN, OTHER_ARITHMETIC},
               {MPI_PROD, ANAX_PROD, OTHER_ARITHMETIC},
               {MPI_LOR, ANAX_BOR, LOGICAL},
               {MPI_LAND, ANAX_BAND, LOGICAL},
               {MPI_LXOR, ANAX_BXOR, LOGICAL},
               {MPI_BOR, ANAX_BOR, BITWISE},
               {MPI_BAND, ANAX_BAND, BITWISE},
               {MPI_BXOR, ANAX_BXOR, BITWISE}};
    const struct known_type *its_type = types;
    const struct known_op *its_op = ops;
    while (its_type->mpi != type)
        if (++its_type == types + LENGTH(types))
            return false;
    while (its_op->mpi != op)
        if (++its_op == ops + LENGTH(ops))
            return false;
    *recipe = (struct recipe){its_type->type, its_op->op, its_type->number == COMPLEX ? 2 : 1,
                              its_op->group == LOGICAL};
    return its_type->groups & its_op->group;
}
