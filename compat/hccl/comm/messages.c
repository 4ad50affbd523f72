/* HCCL's send is a rendezvous, and Anax's is not when it is short. So each receive begins with an
 * empty message that its send waits for, and a program that would hang on a device does here. */
#include "comm/messages.h"

#include "comm/comm.h"
#include "comm/group.h"
#include "common/array.h"
#include "common/elements.h"
#include "runtime/stream.h"

#include <anax/stream.h>
#include <hccl/hccl.h>

static anax_status message_of(const struct comm *comm, const HcclSendRecvItem *item,
                              anax_message *message)
{
    struct element element;
    if ((unsigned)item->sendRecvType >= HCCL_SEND_RECV_RESERVED)
        return REFUSE("%d is neither HCCL_SEND nor HCCL_RECV", (int)item->sendRecvType);
    if (item->count && !item->buf)
        return FAIL(STATUS_NULL, "the buffer is NULL");
    TRY(comm_check_rank(comm, "peer", item->remoteRank));
    TRY(element_of(item->dataType, comm->view.strict, &element));
    *message = (anax_message){item->sendRecvType == HCCL_SEND ? ANAX_SEND : ANAX_RECV, element.type,
                              item->buf, .peer = (int)item->remoteRank, .tag = TAG_DATA};
    TRY(scale_count(item->count, element.width, &message->count));
    /* Anax would refuse these only after the peer has been told. */
    size_t bytes;
    TRY(scale_count(message->count, 2 * anax_dtype_size(element.type), &bytes));
    if ((uintptr_t)item->buf % anax_dtype_size(element.type))
        return REFUSE("the buffer at %p is not aligned to its elements", item->buf);
    return ANAX_OK;
}

static anax_status add_message(struct array *batch, const anax_message *message)
{
    const anax_message ready = {message->direction == ANAX_SEND ? ANAX_RECV : ANAX_SEND, ANAX_U8,
                                .peer = message->peer, .tag = TAG_READY};
    TRY(array_add(batch, &ready, sizeof ready));
    return array_add(batch, message, sizeof *message);
}

/* Queues, as one batch on `queue`, those that share the first one's communicator and stream. */
static anax_status queue_like_first(struct transfer *transfers, size_t count, anax_stream *queue)
{
    const struct transfer first = *transfers;
    struct array batch = {0};
    struct comm *comm;
    anax_status status = comm_find(first.comm, &comm);
    for (size_t i = 0; i < count && status == ANAX_OK; i++) {
        if (transfers[i].comm == first.comm && transfers[i].stream == first.stream) {
            status = add_message(&batch, &transfers[i].message);
            transfers[i].comm = NULL;
        }
    }
    if (status == ANAX_OK)
        status = anax_send_recv_batch(comm->view.comm, batch.items, batch.count, queue);
    array_free(&batch);
    return status;
}

/* A stream of its own for one batch, which starts from the caller's and is joined to it later. */
struct branch {
    anax_stream *trunk;
    anax_event *event;
};

static anax_status queue_on_branch(struct transfer *transfers, size_t count,
                                   const struct branch *branch)
{
    anax_stream *side;
    TRY(anax_event_record(branch->event, branch->trunk));
    TRY(anax_stream_create(&side));
    anax_status status = anax_event_wait(branch->event, side);
    if (status == ANAX_OK)
        status = queue_like_first(transfers, count, side);
    if (status == ANAX_OK)
        status = anax_event_record(branch->event, side);
    anax_stream_detach(side);
    return status;
}

static anax_status find_trunk(aclrtStream handle, anax_stream **trunk)
{
    *trunk = NULL;
    return handle ? stream_find_native(handle, trunk) : ANAX_OK;
}

static anax_status add_branch(struct transfer *transfers, size_t count, struct array *branches)
{
    struct branch branch;
    TRY(find_trunk(transfers->stream, &branch.trunk));
    TRY(anax_event_create(&branch.event));
    const anax_status status = array_add(branches, &branch, sizeof branch);
    if (status != ANAX_OK)
        anax_event_destroy(branch.event);
    return status == ANAX_OK ? queue_on_branch(transfers, count, &branch) : status;
}

static bool are_one_batch(const struct transfer *transfers, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (transfers[i].comm != transfers->comm || transfers[i].stream != transfers->stream)
            return false;
    return count > 0;
}

anax_status transfers_run(struct transfer *transfers, size_t count)
{
    if (are_one_batch(transfers, count)) {
        anax_stream *trunk;
        TRY(find_trunk(transfers->stream, &trunk));
        return queue_like_first(transfers, count, trunk);
    }
    struct array branches = {0};
    anax_status status = ANAX_OK;
    for (size_t i = 0; i < count && status == ANAX_OK; i++)
        if (transfers[i].comm)
            status = add_branch(transfers + i, count - i, &branches);
    for (size_t i = 0; i < branches.count; i++) {
        const struct branch *branch = (const struct branch *)branches.items + i;
        const anax_status joined = anax_event_wait(branch->event, branch->trunk);
        status = status == ANAX_OK ? joined : status;
        anax_event_destroy(branch->event);
    }
    array_free(&branches);
    return status;
}

/* The caller may choose another device before the group ends, so its default stream is named. */
static anax_status hold_back(struct transfer *transfer, const anax_stream *queue)
{
    struct stream *stream;
    if (queue) {
        TRY(stream_find(transfer->stream, &stream));
        transfer->stream = handle_as_pointer(stream->handle);
    }
    return group_add_transfer(transfer);
}

static anax_status transfer_one(HcclSendRecvItem item, HcclComm handle, aclrtStream stream)
{
    struct transfer transfer = {.comm = handle, .stream = stream};
    const anax_message *message = &transfer.message;
    struct comm *comm;
    anax_stream *queue;
    TRY(comm_find(handle, &comm));
    TRY(stream_find_native(stream, &queue));
    TRY(message_of(comm, &item, &transfer.message));
    if (group_is_open())
        return hold_back(&transfer, queue);
    if (message->peer == comm->rank)
        return REFUSE("a rank can be its own peer only in a group or a batch");
    anax_comm *native = comm->view.comm;
    if (message->direction == ANAX_SEND) {
        TRY(anax_recv_tagged(native, NULL, 0, ANAX_U8, message->peer, TAG_READY, queue));
        return anax_send(native, item.buf, message->count, message->type, message->peer, queue);
    }
    TRY(anax_send_tagged(native, NULL, 0, ANAX_U8, message->peer, TAG_READY, queue));
    return anax_recv(native, item.buf, message->count, message->type, message->peer, queue);
}

HcclResult HcclSend(void *sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank,
                    HcclComm comm, aclrtStream stream)
{
    const HcclSendRecvItem item = {HCCL_SEND, sendBuf, count, dataType, destRank};
    return HCCL_RESULT(transfer_one(item, comm, stream));
}

HcclResult HcclRecv(void *recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank,
                    HcclComm comm, aclrtStream stream)
{
    const HcclSendRecvItem item = {HCCL_RECV, recvBuf, count, dataType, srcRank};
    return HCCL_RESULT(transfer_one(item, comm, stream));
}

static anax_status add_item(const struct comm *comm, const HcclSendRecvItem *items, uint32_t index,
                            struct array *batch)
{
    anax_message message;
    TRY(message_of(comm, &items[index], &message));
    for (uint32_t i = 0; comm->view.strict && i < index; i++)
        if (items[i].remoteRank == items[index].remoteRank &&
            items[i].sendRecvType == items[index].sendRecvType)
            return REFUSE("strict mode: item %u has the same peer and direction", i);
    return add_message(batch, &message);
}

static anax_status transfer_batch(const HcclSendRecvItem *sendRecvInfo, uint32_t count,
                                  HcclComm handle, aclrtStream stream)
{
    struct comm *comm;
    anax_stream *queue;
    TRY(comm_find(handle, &comm));
    TRY(stream_find_native(stream, &queue));
    if (count)
        NEED(sendRecvInfo);
    if (group_is_open())
        return NOT_SUPPORTED("a group cannot hold this call; use HcclSend and HcclRecv");
    struct array batch = {0};
    anax_status status = ANAX_OK;
    for (uint32_t i = 0; i < count && status == ANAX_OK; i++)
        if ((status = add_item(comm, sendRecvInfo, i, &batch)) != ANAX_OK)
            error_format("item %u: %s", i, anax_last_error());
    if (status == ANAX_OK)
        status = anax_send_recv_batch(comm->view.comm, batch.items, batch.count, queue);
    array_free(&batch);
    return status;
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem *sendRecvInfo, uint32_t itemNum, HcclComm comm,
                             aclrtStream stream)
{
    return HCCL_RESULT(transfer_batch(sendRecvInfo, itemNum, comm, stream));
}
