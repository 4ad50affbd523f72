/* The host side: it gathers a peer's resources once, and launches the kernel for each call. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dladdr */
#endif

#include "../op_kernel_aicpu/p2p_kernel.h"
#include "hccl_custom_p2p.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define ACL_TRY(call) P2P_TRY((call) == ACL_SUCCESS ? HCCL_SUCCESS : HCCL_E_RUNTIME)

/* What the host keeps for one peer, in a context of its own engine. */
struct peer {
    aclrtFuncHandle kernel;
    aclrtNotify notifies[P2P_STREAM_NOTIFIES];
    void *link; /* in the kernel's engine */
};

/* This library is installed in VENDOR/lib64, and the description in VENDOR/aicpu/config. */
static HcclResult load_kernel(aclrtFuncHandle *kernel)
{
    static const char description[] = "../aicpu/config/libp2p_aicpu_kernel.json";
    Dl_info self;
    char path[PATH_MAX];
    const char *slash = dladdr(description, &self) ? strrchr(self.dli_fname, '/') : NULL;
    if (!slash)
        return HCCL_E_OPEN_FILE_FAILURE;
    snprintf(path, sizeof path, "%.*s/%s", (int)(slash - self.dli_fname), self.dli_fname,
             description);
    aclrtBinaryLoadOption mode = {ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE, {.cpuKernelMode = 0}};
    aclrtBinaryLoadOptions options = {&mode, 1};
    aclrtBinHandle binary;
    ACL_TRY(aclrtBinaryLoadFromFile(path, &options, &binary));
    ACL_TRY(aclrtBinaryGetFunction(binary, "HcclP2pKernel", kernel));
    return HCCL_SUCCESS;
}

static HcclResult connect_to(HcclComm comm, uint32_t rank, struct p2p_link *link)
{
    HcclChannelDesc description;
    P2P_TRY(HcclChannelDescInit(&description, 1));
    description.remoteRank = rank;
    description.channelProtocol = COMM_PROTOCOL_HCCS;
    description.notifyNum = P2P_CHANNEL_NOTIFIES;
    P2P_TRY(HcclChannelAcquire(comm, COMM_ENGINE_AICPU, &description, 1, &link->channel));
    P2P_TRY(HcclThreadAcquire(comm, COMM_ENGINE_AICPU, 1, 0, &link->thread));
    P2P_TRY(HcclGetHcclBuffer(comm, &link->own_buffer, &link->buffer_bytes));
    return HcclChannelGetHcclBuffer(comm, link->channel, &link->peer_buffer, &link->buffer_bytes);
}

static HcclResult keep(HcclComm comm, const char *tag, CommEngine engine, const void *content,
                       uint64_t bytes, void **context)
{
    P2P_TRY(HcclEngineCtxCreate(comm, tag, engine, bytes, context));
    return HcclEngineCtxCopy(comm, engine, tag, content, bytes, 0);
}

static HcclResult find_peer(HcclComm comm, uint32_t rank, void **context)
{
    char tag[32];
    uint64_t bytes;
    snprintf(tag, sizeof tag, "custom_p2p_%u", rank);
    if (HcclEngineCtxGet(comm, tag, COMM_ENGINE_CPU_TS, context, &bytes) == HCCL_SUCCESS)
        return HCCL_SUCCESS;

    struct peer peer = {0};
    struct p2p_link link = {0};
    P2P_TRY(load_kernel(&peer.kernel));
    P2P_TRY(connect_to(comm, rank, &link));
    for (int i = 0; i < P2P_STREAM_NOTIFIES; i++) {
        ACL_TRY(aclrtCreateNotify(&peer.notifies[i], ACL_NOTIFY_DEFAULT));
        ACL_TRY(aclrtGetNotifyId(peer.notifies[i], &link.notify_ids[i]));
    }
    P2P_TRY(keep(comm, tag, COMM_ENGINE_AICPU, &link, sizeof link, &peer.link));
    return keep(comm, tag, COMM_ENGINE_CPU_TS, &peer, sizeof peer, context);
}

static HcclResult launch(const struct peer *peer, struct p2p_call *call, aclrtStream stream)
{
    aclrtArgsHandle arguments;
    aclrtParamHandle parameter;
    ACL_TRY(aclrtKernelArgsInit(peer->kernel, &arguments));
    ACL_TRY(aclrtKernelArgsAppend(arguments, call, sizeof *call, &parameter));
    ACL_TRY(aclrtKernelArgsFinalize(arguments));

    /* The two notifies put the thread's tasks at this point of the caller's stream. */
    ACL_TRY(aclrtRecordNotify(peer->notifies[P2P_MAY_START], stream));
    ACL_TRY(aclrtLaunchKernelWithConfig(peer->kernel, 1, stream, NULL, arguments, NULL));
    ACL_TRY(aclrtWaitAndResetNotify(peer->notifies[P2P_HAS_ENDED], stream, P2P_TIMEOUT_SECONDS));
    return HCCL_SUCCESS;
}

static HcclResult transfer(int is_send, void *data, uint64_t count, HcclDataType type,
                           uint32_t rank, HcclComm comm, aclrtStream stream)
{
    static const uint8_t sizes[HCCL_DATA_TYPE_BFP16 + 1] = {1, 2, 4, 2, 4, 8, 8, 1, 2, 4, 8, 2};
    uint32_t own_rank, ranks;
    P2P_TRY(HcclGetRankId(comm, &own_rank));
    P2P_TRY(HcclGetRankSize(comm, &ranks));
    if (!data)
        return HCCL_E_PTR;
    if ((size_t)type >= sizeof sizes)
        return HCCL_E_NOT_SUPPORT;
    if (rank >= ranks || rank == own_rank || count > INT64_MAX / sizes[type])
        return HCCL_E_PARA;

    void *context;
    P2P_TRY(find_peer(comm, rank, &context));
    const struct peer *peer = context;
    struct p2p_call call = {"", peer->link, data, count * sizes[type], is_send};
    P2P_TRY(HcclGetCommName(comm, call.comm_name));
    return launch(peer, &call, stream);
}

HcclResult HcclSendCustom(void *sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank,
                          HcclComm comm, aclrtStream stream)
{
    return transfer(1, sendBuf, count, dataType, destRank, comm, stream);
}

HcclResult HcclRecvCustom(void *recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank,
                          HcclComm comm, aclrtStream stream)
{
    return transfer(0, recvBuf, count, dataType, srcRank, comm, stream);
}
