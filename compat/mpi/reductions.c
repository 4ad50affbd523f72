#include "reductions.h"

#include <stdlib.h>

/* More than any memory holds, and so few that no size in bytes overflows. */
#define MOST_ELEMENTS (UINT64_C(1) << 56)

struct reduction {
    const struct shadow *shadow;
    const struct recipe *recipe;
    anax_collective collective;
    size_t inputs, outputs; /* elements on this rank */
    const size_t *counts;   /* of a reduce_scatterv */
    int root;
};

static anax_status reduce(const struct reduction *call, const void *send, void *recv)
{
    anax_comm *comm = call->shadow->comm;
    const anax_dtype type = call->recipe->type;
    const anax_op op = call->recipe->op;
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

static void make_truth_values(void *elements, size_t count, size_t size)
{
#define MAKE_ALL(type)                                                                             \
    for (size_t i = 0; size == sizeof(type) && i < count; i++)                                     \
    ((type *)elements)[i] = ((type *)elements)[i] != 0 // NOLINT(bugprone-macro-parentheses)
    MAKE_ALL(uint8_t);
    MAKE_ALL(uint16_t);
    MAKE_ALL(uint32_t);
    MAKE_ALL(uint64_t);
}

/* For logical operators, and for buffers that MPI takes and Anax refuses, such as unaligned ones.
 */
static int serve_copies(const struct reduction *call, const void *send, void *recv)
{
    const size_t element = anax_dtype_size(call->recipe->type);
    if ((call->inputs && !send) || (call->outputs && !recv))
        return shadow_raise(call->shadow, MPI_ERR_BUFFER, "a buffer of a reduction is null");
    char *input = malloc((call->inputs + call->outputs) * element + 1);
    if (!input)
        return shadow_raise(call->shadow, MPI_ERR_NO_MEM,
                            "there is no memory left for a copy of the buffers");
    char *output = input + call->inputs * element;
    if (call->inputs)
        memcpy(input, send, call->inputs * element);
    if (call->recipe->is_logical)
        make_truth_values(input, call->inputs, element);
    const anax_status status = reduce(call, input, output);
    if (status == ANAX_OK && call->outputs)
        memcpy(recv, output, call->outputs * element);
    free(input);
    return shadow_result(call->shadow, status);
}

static inline int serve(const struct reduction *call, const void *send, void *recv)
{
    if (recv == MPI_IN_PLACE && call->outputs)
        return shadow_raise(call->shadow, MPI_ERR_BUFFER, "the receive buffer is MPI_IN_PLACE");
    send = send == MPI_IN_PLACE ? recv : send;
    if (call->recipe->is_logical)
        return serve_copies(call, send, recv);
    const anax_status status = reduce(call, send, recv);
    return status == ANAX_ERR_ARGUMENT ? serve_copies(call, send, recv)
                                       : shadow_result(call->shadow, status);
}

static int refuse_count(const struct shadow *shadow)
{
    return shadow_raise(shadow, MPI_ERR_COUNT, "a count is negative or too large");
}

int serve_allreduce(const struct shadow *shadow, const struct recipe *recipe, const void *send,
                    void *recv, MPI_Count count)
{
    if ((uint64_t)count > MOST_ELEMENTS)
        return refuse_count(shadow);
    if (!recipe->has_kernel)
        return serve_fold(shadow, recipe, ANAX_ALLREDUCE, send, recv, count, 0);
    const size_t elements = (size_t)count * recipe->parts;
    return serve(&(struct reduction){shadow, recipe, ANAX_ALLREDUCE, elements, .outputs = elements},
                 send, recv);
}

int serve_reduce(const struct shadow *shadow, const struct recipe *recipe, const void *send,
                 void *recv, MPI_Count count, int root)
{
    const int result =
        (uint64_t)count > MOST_ELEMENTS ? refuse_count(shadow) : shadow_check_root(shadow, root);
    if (result != MPI_SUCCESS)
        return result;
    if (!recipe->has_kernel)
        return serve_fold(shadow, recipe, ANAX_REDUCE, send, recv, count, root);
    const size_t inputs = (size_t)count * recipe->parts;
    const size_t outputs = root == shadow->rank ? inputs : 0;
    return serve(&(struct reduction){shadow, recipe, ANAX_REDUCE, inputs, outputs, .root = root},
                 send, recv);
}

/* In place, MPI leaves the result at the start of the buffer, and Anax in the rank's own block. */
static int serve_scattering(const struct reduction *call, const void *send, void *recv,
                            size_t before)
{
    if (send != MPI_IN_PLACE || !recv || recv == MPI_IN_PLACE)
        return serve(call, send, recv);
    const size_t element = anax_dtype_size(call->recipe->type);
    char *own = (char *)recv + before * element;
    const int result = serve(call, recv, own);
    memmove(recv, own, call->outputs * element);
    return result;
}

int serve_reduce_scatter_block(const struct shadow *shadow, const struct recipe *recipe,
                               const void *send, void *recv, MPI_Count count)
{
    const size_t ranks = (size_t)shadow->size, block = (size_t)count * recipe->parts;
    if ((uint64_t)count > MOST_ELEMENTS / ranks)
        return refuse_count(shadow);
    return serve_scattering(
        &(struct reduction){shadow, recipe, ANAX_REDUCE_SCATTER, block * ranks, .outputs = block},
        send, recv, block * (size_t)shadow->rank);
}

int serve_reduce_scatter(const struct shadow *shadow, const struct recipe *recipe, const void *send,
                         void *recv, struct list counts)
{
    size_t *elements = calloc((size_t)shadow->size, sizeof *elements), before = 0;
    if (!elements)
        return shadow_raise(shadow, MPI_ERR_NO_MEM, "there is no memory left for the counts");
    struct reduction call = {shadow, recipe, ANAX_REDUCE_SCATTERV, .counts = elements};
    const uint64_t most = MOST_ELEMENTS / (size_t)shadow->size;
    bool is_valid = true;
    for (int rank = 0; rank < shadow->size; rank++) {
        const uint64_t count = (uint64_t)list_at(counts, rank);
        is_valid &= count <= most;
        elements[rank] = count * recipe->parts;
        before += rank < shadow->rank ? elements[rank] : 0;
        call.inputs += elements[rank];
    }
    call.outputs = elements[shadow->rank];
    const int result =
        is_valid ? serve_scattering(&call, send, recv, before) : refuse_count(shadow);
    free(elements);
    return result;
}
