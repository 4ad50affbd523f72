/* The collectives whose blocks are all one size. */
#include "coll/buffers.h"
#include "coll/dispatch.h"

#include <anax/collectives.h>

/* How many times the count a buffer holds. */
enum extent { ONE_BLOCK, ALL_BLOCKS, ONE_BLOCK_AT_ROOT, ALL_BLOCKS_AT_ROOT };

struct shape {
    anax_collective collective;
    enum extent send, recv;
    bool has_root;
};

static ALWAYS_INLINE bool holds_all(enum extent extent)
{
    return extent == ALL_BLOCKS || extent == ALL_BLOCKS_AT_ROOT;
}

static ALWAYS_INLINE size_t blocks_in(enum extent extent, const anax_comm *comm, int root)
{
    if (extent >= ONE_BLOCK_AT_ROOT && comm->rank != root)
        return 0;
    return holds_all(extent) ? (size_t)comm->size : 1;
}

static ALWAYS_INLINE anax_status check_call(const anax_comm *comm, struct shape shape,
                                            struct collective_call *call)
{
    const anax_arguments *arguments = &call->arguments;
    const anax_dtype type = arguments->type;
    TRY(check_comm(comm));
    if (shape.has_root)
        TRY(check_rank(comm, "root", arguments->root));
    TRY(check_count(type, arguments->count));
    TRY(check_op(type, arguments->op));
    const size_t block = dtype_bytes(type, arguments->count);
    size_t all;
    if ((holds_all(shape.send) || holds_all(shape.recv)) &&
        UNLIKELY(__builtin_mul_overflow(block, (size_t)comm->size, &all) || all > MOST_BYTES))
        return REFUSE("%d blocks of %zu elements overflow the size of a buffer", comm->size,
                      arguments->count);
    const size_t sent = blocks_in(shape.send, comm, arguments->root);
    const size_t received = blocks_in(shape.recv, comm, arguments->root);
    const bool is_broadcast = shape.collective == ANAX_BROADCAST;
    TRY(check_user_buffer(is_broadcast ? "`buffer`" : "`send`", arguments->send, type,
                          sent * arguments->count));
    call->result_bytes = received * block;
    if (is_broadcast)
        return ANAX_OK;
    TRY(check_user_buffer("`recv`", arguments->recv, type, received * arguments->count));

    /* In place, the smaller buffer is this rank's block of the larger. */
    const size_t own = (size_t)comm->rank * block;
    if (ranges_overlap(arguments->send, sent * block, arguments->recv, received * block) &&
        (uintptr_t)arguments->send + (sent > received ? own : 0) !=
            (uintptr_t)arguments->recv + (received > sent ? own : 0))
        return refuse_overlap();
    return ANAX_OK;
}

static ALWAYS_INLINE anax_status call_collective(anax_comm *comm, struct shape shape,
                                                 const void *send, void *recv, size_t count,
                                                 anax_dtype type, anax_op op, int root,
                                                 anax_stream *stream)
{
    struct collective_call call; /* dispatch sets the rest */
    call.arguments = (anax_arguments){shape.collective, type, op, root, send, recv, .count = count};
    call.layout = NULL;
    CHECK_CALL(shape.collective, stream, check_call(comm, shape, &call));
    return dispatch(comm, &call, count, 0, stream);
}

FLATTEN anax_status anax_barrier(anax_comm *comm, anax_stream *stream)
{
    CHECK_CALL(ANAX_BARRIER, stream, check_comm(comm));
    struct collective_call call;
    call.arguments = (anax_arguments){.collective = ANAX_BARRIER};
    call.layout = NULL;
    call.result_bytes = 0;
    return dispatch(comm, &call, 0, 0, stream);
}

FLATTEN anax_status anax_allreduce(anax_comm *comm, const void *send, void *recv, size_t count,
                                   anax_dtype type, anax_op op, anax_stream *stream)
{
    const struct shape shape = {ANAX_ALLREDUCE, ONE_BLOCK, ONE_BLOCK, false};
    return call_collective(comm, shape, send, recv, count, type, op, 0, stream);
}

FLATTEN anax_status anax_reduce(anax_comm *comm, const void *send, void *recv, size_t count,
                                anax_dtype type, anax_op op, int root, anax_stream *stream)
{
    const struct shape shape = {ANAX_REDUCE, ONE_BLOCK, ONE_BLOCK_AT_ROOT, true};
    return call_collective(comm, shape, send, recv, count, type, op, root, stream);
}

FLATTEN anax_status anax_broadcast(anax_comm *comm, void *buffer, size_t count, anax_dtype type,
                                   int root, anax_stream *stream)
{
    const struct shape shape = {ANAX_BROADCAST, ONE_BLOCK, ONE_BLOCK, true};
    return call_collective(comm, shape, buffer, buffer, count, type, ANAX_SUM, root, stream);
}

FLATTEN anax_status anax_allgather(anax_comm *comm, const void *send, void *recv, size_t block,
                                   anax_dtype type, anax_stream *stream)
{
    const struct shape shape = {ANAX_ALLGATHER, ONE_BLOCK, ALL_BLOCKS, false};
    return call_collective(comm, shape, send, recv, block, type, ANAX_SUM, 0, stream);
}

FLATTEN anax_status anax_reduce_scatter(anax_comm *comm, const void *send, void *recv, size_t block,
                                        anax_dtype type, anax_op op, anax_stream *stream)
{
    const struct shape shape = {ANAX_REDUCE_SCATTER, ALL_BLOCKS, ONE_BLOCK, false};
    return call_collective(comm, shape, send, recv, block, type, op, 0, stream);
}

FLATTEN anax_status anax_gather(anax_comm *comm, const void *send, void *recv, size_t block,
                                anax_dtype type, int root, anax_stream *stream)
{
    const struct shape shape = {ANAX_GATHER, ONE_BLOCK, ALL_BLOCKS_AT_ROOT, true};
    return call_collective(comm, shape, send, recv, block, type, ANAX_SUM, root, stream);
}

FLATTEN anax_status anax_scatter(anax_comm *comm, const void *send, void *recv, size_t block,
                                 anax_dtype type, int root, anax_stream *stream)
{
    const struct shape shape = {ANAX_SCATTER, ALL_BLOCKS_AT_ROOT, ONE_BLOCK, true};
    return call_collective(comm, shape, send, recv, block, type, ANAX_SUM, root, stream);
}

FLATTEN anax_status anax_alltoall(anax_comm *comm, const void *send, void *recv, size_t block,
                                  anax_dtype type, anax_stream *stream)
{
    const struct shape shape = {ANAX_ALLTOALL, ALL_BLOCKS, ALL_BLOCKS, false};
    return call_collective(comm, shape, send, recv, block, type, ANAX_SUM, 0, stream);
}
