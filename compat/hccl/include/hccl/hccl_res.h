/* What an operator needs: buffers, threads, channels and contexts. All of them belong to their
 * communicator and end with it. */
#ifndef ANAX_HCCL_HCCL_RES_H
#define ANAX_HCCL_HCCL_RES_H

#include "hccl_comm.h"
#include "hcomm_types.h"

ANAX_CANN_BEGIN

/* The memory that peers can reach: twice HCCL_BUFFSIZE, of which only touched pages exist. */
HcclResult HcclGetHcclBuffer(HcclComm comm, void **buffer, uint64_t *size);

/* A thread is a queue of tasks with notifies of its own. Each call makes new ones. */
HcclResult HcclThreadAcquire(HcclComm comm, CommEngine engine, uint32_t threadNum,
                             uint32_t notifyNumPerThread, ThreadHandle *threads);
/* The thread whose queue is `stream`. The same stream gives the same thread. */
HcclResult HcclThreadAcquireWithStream(HcclComm comm, CommEngine engine, aclrtStream stream,
                                       uint32_t notifyNum, ThreadHandle *thread);

HcclResult HcclChannelDescInit(HcclChannelDesc *channelDesc, uint32_t descNum);
/* Finds each channel by engine, peer and protocol, or makes it, which waits until the peer asks for
 * it too. Two ranks can share up to four channels, and make them in the same order of calls. */
HcclResult HcclChannelAcquire(HcclComm comm, CommEngine engine, const HcclChannelDesc *channelDescs,
                              uint32_t channelNum, ChannelHandle *channels);
/* The peer's buffer. Reach it only through hcomm_primitives.h. */
HcclResult HcclChannelGetHcclBuffer(HcclComm comm, ChannelHandle channel, void **buffer,
                                    uint64_t *size);

/* A context is a block of zeros, found by engine and tag. An unknown one is HCCL_E_NOT_FOUND. */
HcclResult HcclEngineCtxCreate(HcclComm comm, const char *ctxTag, CommEngine engine, uint64_t size,
                               void **ctx);
HcclResult HcclEngineCtxGet(HcclComm comm, const char *ctxTag, CommEngine engine, void **ctx,
                            uint64_t *size);
HcclResult HcclEngineCtxCopy(HcclComm comm, CommEngine engine, const char *ctxTag,
                             const void *srcCtx, uint64_t size, uint64_t dstCtxOffset);
HcclResult HcclEngineCtxDestroy(HcclComm comm, const char *ctxTag, CommEngine engine);

/* Registers memory from aclrtMalloc or aclrtMallocHost, which must not be freed while peers use it.
 * A channel to a peer on this host shows the regions whose handles it was made with. */
HcclResult HcclCommMemReg(HcclComm comm, const char *memTag, const CommMem *mem,
                          HcclMemHandle *memHandle);
/* The peer's regions, in its order and without its buffer. The arrays belong to the channel. */
HcclResult HcclChannelGetRemoteMems(HcclComm comm, ChannelHandle channel, uint32_t *memNum,
                                    CommMem **remoteMems, char ***memTags);

ANAX_CANN_END

#endif
