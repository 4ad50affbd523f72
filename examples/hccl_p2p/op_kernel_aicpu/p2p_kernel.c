/* The AICPU kernel. It only queues tasks on the operator's thread, and returns before they run.
 *
 * The sender copies a piece into its buffer and says so; the receiver reads it from there and says
 * so, which frees the buffer for the next piece. */
#include "p2p_kernel.h"

#include <hccl/hcomm_primitives.h>

static HcclResult send_piece(const struct p2p_link *link, const char *data, uint64_t bytes)
{
    P2P_TRY(HcommLocalCopyOnThread(link->thread, link->own_buffer, data, bytes));
    P2P_TRY(HcommChannelNotifyRecordOnThread(link->thread, link->channel, P2P_PIECE_READY));
    P2P_TRY(HcommChannelNotifyWaitOnThread(link->thread, link->channel, P2P_PIECE_READ,
                                           P2P_TIMEOUT_SECONDS));
    return HCCL_SUCCESS;
}

static HcclResult receive_piece(const struct p2p_link *link, char *data, uint64_t bytes)
{
    P2P_TRY(HcommChannelNotifyWaitOnThread(link->thread, link->channel, P2P_PIECE_READY,
                                           P2P_TIMEOUT_SECONDS));
    P2P_TRY(HcommReadOnThread(link->thread, link->channel, data, link->peer_buffer, bytes));
    P2P_TRY(HcommChannelNotifyRecordOnThread(link->thread, link->channel, P2P_PIECE_READ));
    return HCCL_SUCCESS;
}

static HcclResult queue_tasks(const struct p2p_call *call)
{
    const struct p2p_link *link = call->link;
    P2P_TRY(HcommBatchModeStart("p2p"));
    P2P_TRY(HcommAclrtNotifyWaitOnThread(link->thread, link->notify_ids[P2P_MAY_START],
                                         P2P_TIMEOUT_SECONDS));
    for (uint64_t at = 0; at < call->bytes; at += link->buffer_bytes) {
        const uint64_t rest = call->bytes - at;
        const uint64_t bytes = rest < link->buffer_bytes ? rest : link->buffer_bytes;
        P2P_TRY(call->is_send ? send_piece(link, call->data + at, bytes)
                              : receive_piece(link, call->data + at, bytes));
    }
    P2P_TRY(HcommAclrtNotifyRecordOnThread(link->thread, link->notify_ids[P2P_HAS_ENDED]));
    P2P_TRY(HcommBatchModeEnd("p2p"));
    return HCCL_SUCCESS;
}

unsigned int HcclP2pKernel(void *param)
{
    const struct p2p_call *call = param;
    P2P_TRY(HcommAcquireComm(call->comm_name));
    const HcclResult queued = queue_tasks(call);
    P2P_TRY(HcommReleaseComm(call->comm_name));
    return queued;
}
