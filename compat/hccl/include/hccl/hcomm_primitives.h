/* The data plane. Each call queues a task on a thread, and returns 0 or an HcclResult.
 *
 * `len` is in bytes and `count` in elements. A reduction computes dst = dst op src. A write's `dst`
 * and a read's `src` lie in the buffer of the channel's peer; the other side is any local memory.
 * Timeouts are in SECONDS, and 0 is no limit. */
#ifndef ANAX_HCCL_HCOMM_PRIMITIVES_H
#define ANAX_HCCL_HCOMM_PRIMITIVES_H

#include "hcomm_types.h"

ANAX_CANN_BEGIN

int32_t HcommLocalCopyOnThread(ThreadHandle thread, void *dst, const void *src, uint64_t len);
int32_t HcommLocalReduceOnThread(ThreadHandle thread, void *dst, const void *src, uint64_t count,
                                 HcommDataType dataType, HcommReduceOp reduceOp);

int32_t HcommWriteOnThread(ThreadHandle thread, ChannelHandle channel, void *dst, const void *src,
                           uint64_t len);
int32_t HcommReadOnThread(ThreadHandle thread, ChannelHandle channel, void *dst, const void *src,
                          uint64_t len);
/* Not atomic between senders. */
int32_t HcommWriteReduceOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                 const void *src, uint64_t count, HcommDataType dataType,
                                 HcommReduceOp reduceOp);
int32_t HcommReadReduceOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                const void *src, uint64_t count, HcommDataType dataType,
                                HcommReduceOp reduceOp);

/* A write, then a record. The vendor has these on Atlas 350 only, so strict mode refuses them. */
int32_t HcommWriteWithNotifyOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                     const void *src, uint64_t len, uint32_t remoteNotifyIdx);
int32_t HcommWriteReduceWithNotifyOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                           const void *src, uint64_t count, HcommDataType dataType,
                                           HcommReduceOp reduceOp, uint32_t remoteNotifyIdx);

/* Each wait consumes one record. A device's notify holds one bit, so never record one twice before
 * its wait: Anax counts both records, and strict mode refuses the second. */
int32_t HcommThreadNotifyRecordOnThread(ThreadHandle thread, ThreadHandle dstThread,
                                        uint32_t dstNotifyIdx);
int32_t HcommThreadNotifyWaitOnThread(ThreadHandle thread, uint32_t notifyIdx, uint32_t timeout);
int32_t HcommChannelNotifyRecordOnThread(ThreadHandle thread, ChannelHandle channel,
                                         uint32_t remoteNotifyIdx);
int32_t HcommChannelNotifyWaitOnThread(ThreadHandle thread, ChannelHandle channel,
                                       uint32_t localNotifyIdx, uint32_t timeout);
/* The ids are from aclrtGetNotifyId. */
int32_t HcommAclrtNotifyRecordOnThread(ThreadHandle thread, uint64_t dstNotifyId);
int32_t HcommAclrtNotifyWaitOnThread(ThreadHandle thread, uint64_t notifyId, uint32_t timeOut);

/* This OS thread's tasks between the two are held back, and queued at the end. Both take the same
 * tag, which may be NULL. Batches do not nest. */
int32_t HcommBatchModeStart(const char *batchTag);
int32_t HcommBatchModeEnd(const char *batchTag);

/* Lock and unlock the communicator of this name on the caller's device. A second lock is refused.
 */
int32_t HcommAcquireComm(const char *commId);
int32_t HcommReleaseComm(const char *commId);

ANAX_CANN_END

#endif
