#include "comm/comm.h"
#include "comm/group.h"
#include "common/elements.h"
#include "runtime/stream.h"

#include <anax/collectives.h>
#include <hccl/hccl.h>
#include <inttypes.h>
#include <stdlib.h>

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "HCCL's arrays of counts are Anax's");

struct call {
    struct comm *comm;
    anax_comm *native;
    anax_stream *stream;
    anax_dtype type;
    anax_op op;
    size_t count; /* in elements of `type` */
};

static anax_status begin(HcclComm comm, aclrtStream stream, struct call *call)
{
    TRY(comm_find(comm, &call->comm));
    TRY(stream_find_native(stream, &call->stream));
    call->native = call->comm->view.comm;
    return group_admit_collective();
}

static anax_status begin_reduction(HcclComm comm, aclrtStream stream, HcclDataType type,
                                   HcclReduceOp op, struct call *call)
{
    struct reduction reduction;
    TRY(begin(comm, stream, call));
    TRY(reduction_of(type, op, BY_OPERATOR, call->comm->view.strict, &reduction));
    call->type = reduction.type;
    call->op = reduction.op;
    return ANAX_OK;
}

static anax_status begin_movement(HcclComm comm, aclrtStream stream, HcclDataType type,
                                  uint64_t count, struct call *call)
{
    struct element element;
    TRY(begin(comm, stream, call));
    TRY(element_of(type, call->comm->view.strict, &element));
    call->type = element.type;
    return scale_count(count, element.width, &call->count);
}

/* Anax refuses these too, but HCCL has a code of its own for them. */
static anax_status check_buffers(const void *sendBuf, bool is_read, const void *recvBuf,
                                 bool is_written)
{
    if (is_read)
        NEED(sendBuf);
    if (is_written)
        NEED(recvBuf);
    return ANAX_OK;
}

HcclResult HcclBarrier(HcclComm comm, aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin(comm, stream, &call));
    return HCCL_RESULT(anax_barrier(call.native, call.stream));
}

HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin_reduction(comm, stream, dataType, op, &call));
    HCCL_TRY(check_buffers(sendBuf, count, recvBuf, count));
    return HCCL_RESULT(
        anax_allreduce(call.native, sendBuf, recvBuf, count, call.type, call.op, call.stream));
}

HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                      HcclReduceOp op, uint32_t root, HcclComm comm, aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin_reduction(comm, stream, dataType, op, &call));
    HCCL_TRY(comm_check_rank(call.comm, "root", root));
    HCCL_TRY(check_buffers(sendBuf, count, recvBuf, count && (int)root == call.comm->rank));
    return HCCL_RESULT(anax_reduce(call.native, sendBuf, recvBuf, count, call.type, call.op,
                                   (int)root, call.stream));
}

HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                             aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin_reduction(comm, stream, dataType, op, &call));
    HCCL_TRY(check_buffers(sendBuf, recvCount, recvBuf, recvCount));
    return HCCL_RESULT(anax_reduce_scatter(call.native, sendBuf, recvBuf, recvCount, call.type,
                                           call.op, call.stream));
}

HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType, uint32_t root,
                         HcclComm comm, aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin_movement(comm, stream, dataType, count, &call));
    HCCL_TRY(comm_check_rank(call.comm, "root", root));
    if (count && !buf)
        return HCCL_RESULT(FAIL(STATUS_NULL, "the argument `buf` is NULL"));
    return HCCL_RESULT(
        anax_broadcast(call.native, buf, call.count, call.type, (int)root, call.stream));
}

HcclResult HcclScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                       uint32_t root, HcclComm comm, aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin_movement(comm, stream, dataType, recvCount, &call));
    HCCL_TRY(comm_check_rank(call.comm, "root", root));
    HCCL_TRY(check_buffers(sendBuf, recvCount && (int)root == call.comm->rank, recvBuf, recvCount));
    return HCCL_RESULT(
        anax_scatter(call.native, sendBuf, recvBuf, call.count, call.type, (int)root, call.stream));
}

HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount, HcclDataType dataType,
                         HcclComm comm, aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin_movement(comm, stream, dataType, sendCount, &call));
    HCCL_TRY(check_buffers(sendBuf, sendCount, recvBuf, sendCount));
    return HCCL_RESULT(
        anax_allgather(call.native, sendBuf, recvBuf, call.count, call.type, call.stream));
}

static anax_status element_bytes(const struct call *call, HcclDataType type, size_t *bytes)
{
    struct element element;
    TRY(element_of(type, call->comm->view.strict, &element));
    *bytes = element.width * anax_dtype_size(element.type);
    return ANAX_OK;
}

HcclResult HcclAlltoAll(const void *sendBuf, uint64_t sendCount, HcclDataType sendType,
                        const void *recvBuf, uint64_t recvCount, HcclDataType recvType,
                        HcclComm comm, aclrtStream stream)
{
    struct call call;
    size_t sent, received;
    HCCL_TRY(begin(comm, stream, &call));
    HCCL_TRY(element_bytes(&call, sendType, &sent));
    HCCL_TRY(element_bytes(&call, recvType, &received));
    HCCL_TRY(scale_count(sendCount, sent, &sent));
    HCCL_TRY(scale_count(recvCount, received, &received));
    if (sent != received)
        return HCCL_RESULT(
            REFUSE("it sends each peer %zu bytes, but receives %zu", sent, received));
    HCCL_TRY(check_buffers(sendBuf, sent, recvBuf, sent));
    return HCCL_RESULT(
        anax_alltoall(call.native, sendBuf, (void *)recvBuf, sent, ANAX_U8, call.stream));
}

static anax_status check_own_count(const struct call *call, const char *name, uint64_t count,
                                   const uint64_t *counts, const void *displacements)
{
    NEED(counts);
    NEED(displacements);
    if (counts[call->comm->rank] == count)
        return ANAX_OK;
    return REFUSE("%s is %" PRIu64 ", but the array of counts gives this rank %" PRIu64, name,
                  count, counts[call->comm->rank]);
}

HcclResult HcclReduceScatterV(void *sendBuf, const void *sendCounts, const void *sendDispls,
                              void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                              HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    struct call call;
    HCCL_TRY(begin_reduction(comm, stream, dataType, op, &call));
    HCCL_TRY(check_own_count(&call, "recvCount", recvCount, sendCounts, sendDispls));
    HCCL_TRY(check_buffers(sendBuf, recvCount, recvBuf, recvCount));
    if (call.comm->view.strict && (op == HCCL_REDUCE_PROD || dataType == HCCL_DATA_TYPE_INT64))
        return HCCL_RESULT(NOT_SUPPORTED("strict mode: on A%d it has neither PROD nor INT64",
                                         call.comm->view.strict));
    return HCCL_RESULT(anax_reduce_scatterv(call.native, sendBuf, recvBuf, sendCounts, sendDispls,
                                            call.type, call.op, call.stream));
}

/* One of the caller's arrays. */
struct column {
    const char *name;
    const uint64_t *entries;
    size_t stride;
    HcclDataType type;
};

static anax_status convert_column(const struct call *call, const struct column *column,
                                  size_t *bytes)
{
    size_t factor;
    if (!column->entries)
        return FAIL(STATUS_NULL, "the argument `%s` is NULL", column->name);
    TRY(element_bytes(call, column->type, &factor));
    for (size_t rank = 0; rank < (size_t)call->comm->size; rank++)
        TRY(error_in(column->name,
                     scale_count(column->entries[rank * column->stride], factor, &bytes[rank])));
    return ANAX_OK;
}

/* Gives the arrays in bytes, one after the other, for the caller to free. */
static anax_status convert(const struct call *call, const struct column *columns, size_t count,
                           size_t **bytes)
{
    const size_t size = (size_t)call->comm->size;
    *bytes = malloc(count * size * sizeof **bytes);
    if (!*bytes)
        return OUT_OF_MEMORY("the counts");
    for (size_t i = 0; i < count; i++)
        TRY(convert_column(call, &columns[i], *bytes + i * size));
    return ANAX_OK;
}

HcclResult HcclAllGatherV(void *sendBuf, uint64_t sendCount, void *recvBuf, const void *recvCounts,
                          const void *recvDispls, HcclDataType dataType, HcclComm comm,
                          aclrtStream stream)
{
    const struct column columns[] = {{"recvCounts", recvCounts, 1, dataType},
                                     {"recvDispls", recvDispls, 1, dataType}};
    struct call call;
    size_t *bytes;
    HCCL_TRY(begin(comm, stream, &call));
    HCCL_TRY(check_own_count(&call, "sendCount", sendCount, recvCounts, recvDispls));
    HCCL_TRY(check_buffers(sendBuf, sendCount, recvBuf, sendCount));
    anax_status status = convert(&call, columns, LENGTH(columns), &bytes);
    if (status == ANAX_OK)
        status = anax_allgatherv(call.native, sendBuf, recvBuf, bytes, bytes + call.comm->size,
                                 ANAX_U8, call.stream);
    free(bytes);
    return HCCL_RESULT(status);
}

HcclResult HcclAlltoAllV(const void *sendBuf, const void *sendCounts, const void *sdispls,
                         HcclDataType sendType, const void *recvBuf, const void *recvCounts,
                         const void *rdispls, HcclDataType recvType, HcclComm comm,
                         aclrtStream stream)
{
    const struct column columns[] = {{"sendCounts", sendCounts, 1, sendType},
                                     {"sdispls", sdispls, 1, sendType},
                                     {"recvCounts", recvCounts, 1, recvType},
                                     {"rdispls", rdispls, 1, recvType}};
    struct call call;
    size_t *bytes;
    HCCL_TRY(begin(comm, stream, &call));
    const size_t size = (size_t)call.comm->size;
    anax_status status = convert(&call, columns, LENGTH(columns), &bytes);
    if (status == ANAX_OK)
        status = anax_alltoallv(call.native, sendBuf, bytes, bytes + size, (void *)recvBuf,
                                bytes + 2 * size, bytes + 3 * size, ANAX_U8, call.stream);
    free(bytes);
    return HCCL_RESULT(status);
}

HcclResult HcclAlltoAllVC(const void *sendBuf, const void *sendCountMatrix, HcclDataType sendType,
                          const void *recvBuf, HcclDataType recvType, HcclComm comm,
                          aclrtStream stream)
{
    struct call call;
    size_t *bytes;
    HCCL_TRY(begin(comm, stream, &call));
    if (!sendCountMatrix)
        return HCCL_RESULT(FAIL(STATUS_NULL, "the argument `sendCountMatrix` is NULL"));
    if (sendBuf && sendBuf == recvBuf)
        return HCCL_RESULT(REFUSE("recvBuf must not be sendBuf"));
    const size_t size = (size_t)call.comm->size, rank = (size_t)call.comm->rank;
    const uint64_t *matrix = sendCountMatrix;
    const struct column columns[] = {{"sendCountMatrix", matrix + rank * size, 1, sendType},
                                     {"sendCountMatrix", matrix + rank, size, recvType}};
    anax_status status = convert(&call, columns, LENGTH(columns), &bytes);
    if (status == ANAX_OK)
        status = anax_alltoallv(call.native, sendBuf, bytes, NULL, (void *)recvBuf, bytes + size,
                                NULL, ANAX_U8, call.stream);
    free(bytes);
    return HCCL_RESULT(status);
}
