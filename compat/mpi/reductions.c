/* The reductions. MPI has all ranks give the same datatype and operator, so those decide. */
#include "layer.h"

#include <stdlib.h>
#include <string.h>

struct recipe {
    anax_dtype type;
    anax_op op;
    size_t parts; /* elements of `type` in one of MPI's: 2 for a complex number */
};

#define SIGNED(type) (sizeof(type) == 8 ? ANAX_I64 : sizeof(type) == 4 ? ANAX_I32 : ANAX_I16)
#define UNSIGNED(type) (sizeof(type) == 8 ? ANAX_U64 : sizeof(type) == 4 ? ANAX_U32 : ANAX_U16)

/* The commonest come first. */
static inline bool find_type(MPI_Datatype mpi, struct recipe *recipe)
{
    static const struct {
        MPI_Datatype mpi;
        anax_dtype type;
        unsigned parts;
    } types[] = {
        {MPI_DOUBLE, ANAX_F64, 1},
        {MPI_FLOAT, ANAX_F32, 1},
        {MPI_INT, SIGNED(int), 1},
        {MPI_LONG, SIGNED(long), 1},
        {MPI_LONG_LONG, SIGNED(long long), 1},
        {MPI_UNSIGNED, UNSIGNED(unsigned), 1},
        {MPI_UNSIGNED_LONG, UNSIGNED(unsigned long), 1},
        {MPI_UNSIGNED_LONG_LONG, UNSIGNED(unsigned long long), 1},
        {MPI_INT64_T, ANAX_I64, 1},
        {MPI_UINT64_T, ANAX_U64, 1},
        {MPI_INT32_T, ANAX_I32, 1},
        {MPI_UINT32_T, ANAX_U32, 1},
        {MPI_INT16_T, ANAX_I16, 1},
        {MPI_UINT16_T, ANAX_U16, 1},
        {MPI_INT8_T, ANAX_I8, 1},
        {MPI_UINT8_T, ANAX_U8, 1},
        {MPI_SHORT, SIGNED(short), 1},
        {MPI_UNSIGNED_SHORT, UNSIGNED(unsigned short), 1},
        {MPI_SIGNED_CHAR, ANAX_I8, 1},
        {MPI_UNSIGNED_CHAR, ANAX_U8, 1},
        {MPI_BYTE, ANAX_U8, 1},
        {MPI_AINT, SIGNED(MPI_Aint), 1},
        {MPI_OFFSET, SIGNED(MPI_Offset), 1},
        {MPI_COUNT, SIGNED(MPI_Count), 1},
        {MPI_C_DOUBLE_COMPLEX, ANAX_F64, 2},
        {MPI_C_FLOAT_COMPLEX, ANAX_F32, 2},
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (types[i].mpi == mpi) {
            recipe->type = types[i].type;
            recipe->parts = types[i].parts;
            return true;
        }
    return false;
}

static inline bool find_recipe(MPI_Datatype type, MPI_Op op, struct recipe *recipe)
{
    static const struct {
        MPI_Op mpi;
        anax_op op;
    } ops[] = {{MPI_SUM, ANAX_SUM},   {MPI_MAX, ANAX_MAX}, {MPI_MIN, ANAX_MIN},
               {MPI_PROD, ANAX_PROD}, {MPI_BOR, ANAX_BOR}, {MPI_BAND, ANAX_BAND},
               {MPI_BXOR, ANAX_BXOR}};
    if (!find_type(type, recipe))
        return false;
    const bool is_float = recipe->type == ANAX_F32 || recipe->type == ANAX_F64;
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++)
        if (ops[i].mpi == op) {
            recipe->op = ops[i].op;
            return recipe->op == ANAX_SUM ||
                   (recipe->parts == 1 && !(is_float && recipe->op >= ANAX_BAND));
        }
    return false;
}

struct reduction {
    const struct shadow *shadow;
    anax_collective collective;
    struct recipe recipe;
    size_t inputs, outputs; /* elements on this rank */
    const size_t *counts;   /* of a reduce_scatterv */
    int root;
};

static anax_status reduce(const struct reduction *call, const void *send, void *recv)
{
    anax_comm *comm = call->shadow->comm;
    const anax_dtype type = call->recipe.type;
    const anax_op op = call->recipe.op;
    switch (call->collective) {
    case ANAX_ALLREDUCE:
        return anax_allreduce(comm, send, recv, call->inputs, type, op, NULL);
    case ANAX_REDUCE:
        return anax_reduce(comm, send, recv, call->inputs, type, op, call->root, NULL);
    case ANAX_REDUCE_SCATTER:
        return anax_reduce_scatter(comm, send, recv, call->outputs, type, op, NULL);
    default:
        return anax_reduce_scatterv(comm, send, recv, call->counts, NULL, type, op, NULL);
    }
}

/* For buffers that MPI takes and Anax refuses, such as unaligned ones. */
static anax_status reduce_copies(const struct reduction *call, const void *send, void *recv)
{
    const size_t element = anax_dtype_size(call->recipe.type);
    if ((call->inputs && !send) || (call->outputs && !recv))
        return ANAX_ERR_ARGUMENT;
    char *input = malloc((call->inputs + call->outputs) * element + 1);
    if (!input) {
        anax_last_error_set("there is no memory left for a copy of the buffers");
        return ANAX_ERR_MEMORY;
    }
    char *output = input + call->inputs * element;
    if (call->inputs)
        memcpy(input, send, call->inputs * element);
    const anax_status status = reduce(call, input, output);
    if (status == ANAX_OK && call->outputs)
        memcpy(recv, output, call->outputs * element);
    free(input);
    return status;
}

static int serve(const struct reduction *call, const void *send, void *recv)
{
    send = send == MPI_IN_PLACE ? recv : send;
    anax_status status = reduce(call, send, recv);
    if (status == ANAX_ERR_ARGUMENT)
        status = reduce_copies(call, send, recv);
    return shadow_result(call->shadow, status);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    struct recipe recipe;
    const struct shadow *shadow =
        shadow_serving(comm, ANAX_ALLREDUCE, count >= 0 && find_recipe(datatype, op, &recipe));
    if (!shadow)
        return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    const size_t elements = (size_t)count * recipe.parts;
    const void *send = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
    /* Not through serve(): a small call takes little more than a hundred nanoseconds. */
    anax_status status =
        anax_allreduce(shadow->comm, send, recvbuf, elements, recipe.type, recipe.op, NULL);
    if (status == ANAX_ERR_ARGUMENT)
        status = reduce_copies(
            &(struct reduction){shadow, ANAX_ALLREDUCE, recipe, elements, .outputs = elements},
            send, recvbuf);
    return shadow_result(shadow, status);
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm)
{
    struct reduction call = {.collective = ANAX_REDUCE, .root = root};
    call.shadow =
        shadow_serving(comm, ANAX_REDUCE, count >= 0 && find_recipe(datatype, op, &call.recipe));
    if (!call.shadow)
        return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
    call.inputs = (size_t)count * call.recipe.parts;
    call.outputs = root == call.shadow->rank ? call.inputs : 0;
    return serve(&call, sendbuf, recvbuf);
}

/* In place, MPI leaves the result at the start of the buffer, and Anax in the rank's own block. */
static int serve_scattering(const struct reduction *call, const void *send, void *recv,
                            size_t before)
{
    if (send != MPI_IN_PLACE || !recv)
        return serve(call, send, recv);
    const size_t element = anax_dtype_size(call->recipe.type);
    char *own = (char *)recv + before * element;
    const int result = serve(call, recv, own);
    memmove(recv, own, call->outputs * element);
    return result;
}

int MPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount,
                             MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct reduction call = {.collective = ANAX_REDUCE_SCATTER};
    call.shadow = shadow_serving(comm, ANAX_REDUCE_SCATTER,
                                 recvcount >= 0 && find_recipe(datatype, op, &call.recipe));
    if (!call.shadow)
        return PMPI_Reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op, comm);
    call.outputs = (size_t)recvcount * call.recipe.parts;
    call.inputs = call.outputs * (size_t)call.shadow->size;
    return serve_scattering(&call, sendbuf, recvbuf, call.outputs * (size_t)call.shadow->rank);
}

int MPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[],
                       MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct reduction call = {.collective = ANAX_REDUCE_SCATTERV};
    const struct shadow *shadow = call.shadow = shadow_serving(
        comm, ANAX_REDUCE_SCATTERV, recvcounts && find_recipe(datatype, op, &call.recipe));
    if (!shadow)
        return PMPI_Reduce_scatter(sendbuf, recvbuf, recvcounts, datatype, op, comm);
    size_t *counts = calloc((size_t)shadow->size, sizeof *counts), before = 0;
    if (!counts) {
        anax_last_error_set("there is no memory left for the counts");
        return shadow_fail(shadow, ANAX_ERR_MEMORY);
    }
    bool is_valid = true;
    for (int rank = 0; rank < shadow->size; rank++) {
        is_valid &= recvcounts[rank] >= 0;
        counts[rank] = (size_t)recvcounts[rank] * call.recipe.parts;
        before += rank < shadow->rank ? counts[rank] : 0;
        call.inputs += counts[rank];
    }
    call.counts = counts;
    call.outputs = counts[shadow->rank];
    const int result = is_valid
                           ? serve_scattering(&call, sendbuf, recvbuf, before)
                           : PMPI_Reduce_scatter(sendbuf, recvbuf, recvcounts, datatype, op, comm);
    free(counts);
    return result;
}
