/* The data plane's calls, each as a task. */
#include "common/site.h"
#include "operator/session.h"

#include <hccl/hcomm_primitives.h>

/* These use the parameters of the function that they stand in. */
#define SUBMIT(...)                                                                                \
    HCCL_RESULT(session_submit(&(struct task){.thread = thread, .site = CALLER_SITE, __VA_ARGS__}))
#define COPY(kind) .movement = (kind), .dst = dst, .src = src, .count = len
#define REDUCE(kind)                                                                               \
    .movement = (kind), .dst = dst, .src = src, .count = count, .reduces = true, .type = dataType, \
    .op = reduceOp
#define RECORD(whose, which) .signal = SIGNAL_RECORD, .owner = (whose), .notify = (which)
#define WAIT(whose, which) .signal = SIGNAL_WAIT, .owner = (whose), .notify = (which)

int32_t HcommLocalCopyOnThread(ThreadHandle thread, void *dst, const void *src, uint64_t len)
{
    return SUBMIT(COPY(MOVE_LOCAL));
}

int32_t HcommLocalReduceOnThread(ThreadHandle thread, void *dst, const void *src, uint64_t count,
                                 HcommDataType dataType, HcommReduceOp reduceOp)
{
    return SUBMIT(REDUCE(MOVE_LOCAL));
}

int32_t HcommWriteOnThread(ThreadHandle thread, ChannelHandle channel, void *dst, const void *src,
                           uint64_t len)
{
    return SUBMIT(.channel = channel, COPY(MOVE_WRITE));
}

int32_t HcommReadOnThread(ThreadHandle thread, ChannelHandle channel, void *dst, const void *src,
                          uint64_t len)
{
    return SUBMIT(.channel = channel, COPY(MOVE_READ));
}

int32_t HcommWriteReduceOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                 const void *src, uint64_t count, HcommDataType dataType,
                                 HcommReduceOp reduceOp)
{
    return SUBMIT(.channel = channel, REDUCE(MOVE_WRITE));
}

int32_t HcommReadReduceOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                const void *src, uint64_t count, HcommDataType dataType,
                                HcommReduceOp reduceOp)
{
    return SUBMIT(.channel = channel, REDUCE(MOVE_READ));
}

int32_t HcommWriteWithNotifyOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                     const void *src, uint64_t len, uint32_t remoteNotifyIdx)
{
    return SUBMIT(.channel = channel, COPY(MOVE_WRITE), RECORD(OF_CHANNEL, remoteNotifyIdx));
}

int32_t HcommWriteReduceWithNotifyOnThread(ThreadHandle thread, ChannelHandle channel, void *dst,
                                           const void *src, uint64_t count, HcommDataType dataType,
                                           HcommReduceOp reduceOp, uint32_t remoteNotifyIdx)
{
    return SUBMIT(.channel = channel, REDUCE(MOVE_WRITE), RECORD(OF_CHANNEL, remoteNotifyIdx));
}

int32_t HcommThreadNotifyRecordOnThread(ThreadHandle thread, ThreadHandle dstThread,
                                        uint32_t dstNotifyIdx)
{
    return SUBMIT(.notify_thread = dstThread, RECORD(OF_THREAD, dstNotifyIdx));
}

int32_t HcommThreadNotifyWaitOnThread(ThreadHandle thread, uint32_t notifyIdx, uint32_t timeout)
{
    return SUBMIT(.notify_thread = thread, WAIT(OF_THREAD, notifyIdx), .seconds = timeout);
}

int32_t HcommChannelNotifyRecordOnThread(ThreadHandle thread, ChannelHandle channel,
                                         uint32_t remoteNotifyIdx)
{
    return SUBMIT(.channel = channel, RECORD(OF_CHANNEL, remoteNotifyIdx));
}

int32_t HcommChannelNotifyWaitOnThread(ThreadHandle thread, ChannelHandle channel,
                                       uint32_t localNotifyIdx, uint32_t timeout)
{
    return SUBMIT(.channel = channel, WAIT(OF_CHANNEL, localNotifyIdx), .seconds = timeout);
}

int32_t HcommAclrtNotifyRecordOnThread(ThreadHandle thread, uint64_t dstNotifyId)
{
    return SUBMIT(RECORD(OF_RUNTIME, dstNotifyId));
}

int32_t HcommAclrtNotifyWaitOnThread(ThreadHandle thread, uint64_t notifyId, uint32_t timeOut)
{
    return SUBMIT(WAIT(OF_RUNTIME, notifyId), .seconds = timeOut);
}
