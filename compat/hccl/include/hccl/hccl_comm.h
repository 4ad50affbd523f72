/* Making and ending communicators. Each belongs to the device of the thread that makes it. Ranks
 * are processes or threads, and the calls that make a communicator return when all have come. */
#ifndef ANAX_HCCL_HCCL_COMM_H
#define ANAX_HCCL_HCCL_COMM_H

#include "hccl_types.h"

#include <string.h>

#define ANAX_HCCL_CONFIG_MARK "anax-hccl-config 1"
#define ANAX_HCCL_NOT_SET 0xFFFFFFFFU

ANAX_CANN_BEGIN

static inline void HcclCommConfigInit(HcclCommConfig *config)
{
    if (!config)
        return;
    memset(config, 0, sizeof *config);
    memcpy(config->reserved, ANAX_HCCL_CONFIG_MARK, sizeof ANAX_HCCL_CONFIG_MARK);
    config->hcclBufferSize = ANAX_HCCL_NOT_SET;
    config->hcclDeterministic = ANAX_HCCL_NOT_SET;
    config->hcclExecTimeOut = -1;
}

/* For one communicator. The calling process must live until all ranks have joined. */
HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo);
HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm);
HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      const HcclCommConfig *config, HcclComm *comm);

/* Makes all the ranks in this process: rank i on devices[i]. */
HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms);

/* `clusterInfo` is the path of a rank table, version 1.0 or 1.2. */
HcclResult HcclCommInitClusterInfo(const char *clusterInfo, uint32_t rank, HcclComm *comm);
HcclResult HcclCommInitClusterInfoConfig(const char *clusterInfo, uint32_t rank,
                                         HcclCommConfig *config, HcclComm *comm);

/* The parent's rank rankIds[i] becomes rank i. Other ranks need not call; if they do, they pass
 * rankIds = NULL and subCommId = 0xFFFFFFFF, and get NULL. */
HcclResult HcclCreateSubCommConfig(HcclComm *comm, uint32_t rankNum, uint32_t *rankIds,
                                   uint64_t subCommId, uint32_t subCommRankId,
                                   HcclCommConfig *config, HcclComm *subComm);

/* Waits for this rank's queued work on it, and frees its threads, channels and contexts. */
HcclResult HcclCommDestroy(HcclComm comm);

HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank);
HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize);
/* `commName` has room for COMM_NAME_MAX_LENGTH bytes. */
HcclResult HcclGetCommName(HcclComm comm, char *commName);

/* Holds the stream until every rank has issued it. */
HcclResult HcclBarrier(HcclComm comm, aclrtStream stream);

/* Gives HCCL_E_REMOTE once the communicator has failed, on any rank. Does not wait. */
HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError);
const char *HcclGetErrorString(HcclResult code);

/* The calls of one OS thread between these two take effect together. They are of one kind: making
 * and destroying communicators, collectives, or HcclSend and HcclRecv. Groups may nest. */
HcclResult HcclGroupStart(void);
HcclResult HcclGroupEnd(void);

/* An item of HcclCommConfigCapability is supported if the result is greater than it. */
uint32_t HcclGetCommConfigCapability(void);

/* The default for communicators that are made later. */
HcclResult HcclSetConfig(HcclConfig config, HcclConfigValue configValue);
HcclResult HcclGetConfig(HcclConfig config, HcclConfigValue *configValue);

ANAX_CANN_END

#endif
