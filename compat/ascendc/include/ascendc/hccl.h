/* AscendC::Hccl. Include <kernel_operator.h>, not this.
 *
 * Every block makes the same calls and gets the same handles, but only the one that `config` names
 * posts them. A call that is refused fails the launch and its communicators, so a kernel that
 * checks no result still hears of it at the stream's next synchronisation. */
#ifndef ANAX_ASCENDC_HCCL_H
#define ANAX_ASCENDC_HCCL_H

#include <kernel_operator.h>

namespace AscendC
{

enum HcclServerType {
    HCCL_SERVER_TYPE_AICPU = 0,
    HCCL_SERVER_TYPE_CCU = 1,
    HCCL_SERVER_TYPE_END = 2
};

enum class CoreType : uint8_t { DEFAULT = 0, ON_AIV = 1, ON_AIC = 2 };
enum class ScopeType : uint8_t { ALL = 0, QUEUE = 1, BLOCK = 2, INVALID_TYPE = 3 };

struct HcclServerConfig {
    CoreType type;
    int64_t blockId;
};

using HcclHandle = int8_t;

inline constexpr HcclServerConfig DEFAULT_CFG = {CoreType::DEFAULT, 0};
inline constexpr int32_t HCCL_FAILED = -1;

template <HcclServerType serverType = HCCL_SERVER_TYPE_AICPU, const auto &config = DEFAULT_CFG>
class Hccl
{
    static_assert(serverType == HCCL_SERVER_TYPE_AICPU, "only the AICPU server is supported");
    using Site = anax_kernel_site;

  public:
    /* `initTiling` is in the kernel's own copy of the tiling struct, which must outlive this. */
    void InitV2(GM_ADDR context, const void *initTiling, Site site = anax::here())
    {
        mc2 = anax_mc2_init(context, initTiling, anax_core_kind(config.type), config.blockId, site);
    }

    /* Makes the Mc2CcTiling at `offset` from `initTiling` the one for later tasks of its type. */
    int32_t SetCcTilingV2(uint64_t offset, Site site = anax::here())
    {
        return anax_mc2_set_tiling(mc2, offset, site);
    }

    /* The halves of a rank's HCCL buffer; nullptr if there is no such rank. Only tasks may touch
     * those of a rank on another host. */
    GM_ADDR GetWindowsInAddr(uint32_t rankId, Site site = anax::here())
    {
        return anax_mc2_window(mc2, rankId, true, site);
    }

    GM_ADDR GetWindowsOutAddr(uint32_t rankId, Site site = anax::here())
    {
        return anax_mc2_window(mc2, rankId, false, site);
    }

    uint32_t GetRankId(Site site = anax::here())
    {
        return uint32_t(anax_mc2_rank(mc2, site));
    }

    uint32_t GetRankDim(Site site = anax::here())
    {
        return uint32_t(anax_mc2_ranks(mc2, site));
    }

    /* Of each posting block. */
    uint16_t GetQueueNum(Site site = anax::here())
    {
        return uint16_t(anax_mc2_queues(mc2, site));
    }

    /* ---- Prepare: each gives a handle or -1. `commit` releases all the rounds at once ---- */

    template <bool commit = false>
    HcclHandle AllReduce(GM_ADDR sendBuf, GM_ADDR recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, uint8_t repeat = 1, Site site = anax::here())
    {
        anax_mc2_task task = describe(HCCL_CMD_ALLREDUCE, sendBuf, recvBuf, count, 0, dataType);
        task.op = op;
        return prepare(task, repeat, commit, site);
    }

    template <bool commit = false>
    HcclHandle AllGather(GM_ADDR sendBuf, GM_ADDR recvBuf, uint64_t sendCount,
                         HcclDataType dataType, uint64_t strideCount, uint8_t repeat = 1,
                         Site site = anax::here())
    {
        return prepare(
            describe(HCCL_CMD_ALLGATHER, sendBuf, recvBuf, sendCount, strideCount, dataType),
            repeat, commit, site);
    }

    template <bool commit = false>
    HcclHandle ReduceScatter(GM_ADDR sendBuf, GM_ADDR recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, uint64_t strideCount,
                             uint8_t repeat = 1, Site site = anax::here())
    {
        anax_mc2_task task =
            describe(HCCL_CMD_REDUCE_SCATTER, sendBuf, recvBuf, recvCount, strideCount, dataType);
        task.op = op;
        return prepare(task, repeat, commit, site);
    }

    template <bool commit = false>
    HcclHandle AlltoAll(GM_ADDR sendBuf, GM_ADDR recvBuf, uint64_t dataCount, HcclDataType dataType,
                        uint64_t strideCount = 0, uint8_t repeat = 1, Site site = anax::here())
    {
        return prepare(
            describe(HCCL_CMD_ALLTOALL, sendBuf, recvBuf, dataCount, strideCount, dataType), repeat,
            commit, site);
    }

    /* The arrays are uint64_t[ranks], in elements, and are copied. */
    template <bool commit = false>
    HcclHandle AlltoAllV(GM_ADDR sendBuf, void *sendCounts, void *sdispls, HcclDataType sendType,
                         GM_ADDR recvBuf, void *recvCounts, void *rdispls, HcclDataType recvType,
                         uint8_t repeat = 1, Site site = anax::here())
    {
        anax_mc2_task task = describe(HCCL_CMD_ALLTOALLV, sendBuf, recvBuf, 0, 0, sendType);
        task.recv_type = recvType;
        task.send_counts = sendCounts;
        task.send_offsets = sdispls;
        task.recv_counts = recvCounts;
        task.recv_offsets = rdispls;
        return prepare(task, repeat, commit, site);
    }

    /* Writes a block to `remoteWinOffset` in each rank's in window, and ends when all ranks' blocks
     * have landed. The arrays are uint64_t[ranks], in bytes; the own block has `localDataSize`. */
    template <bool commit = false>
    HcclHandle AlltoAllvWrite(GM_ADDR usrIn, GM_ADDR sendOffsets, GM_ADDR sendSizes,
                              uint64_t remoteWinOffset, uint64_t localDataSize,
                              Site site = anax::here())
    {
        anax_mc2_task task = describe(HCCL_CMD_HALF_ALLTOALLV, usrIn, nullptr, localDataSize,
                                      remoteWinOffset, HCCL_DATA_TYPE_UINT8);
        task.send_counts = sendSizes;
        task.send_offsets = sendOffsets;
        return prepare(task, 1, commit, site);
    }

    /* The items are read now, and their data when the task runs. It ends when they have landed. */
    template <bool commit = false>
    HcclHandle BatchWrite(const void *batchWriteInfo, uint32_t itemNum, uint16_t queueID = 0,
                          Site site = anax::here())
    {
        return HcclHandle(
            anax_mc2_batch_write(mc2, batchWriteInfo, itemNum, queueID, commit, site));
    }

    /* ---- Run ---- */

    /* Releases the next round, or with a step size the next group of steps. */
    void Commit(HcclHandle handleId, Site site = anax::here())
    {
        anax_mc2_commit(mc2, handleId, site);
    }

    /* Waits for what one more Commit releases. */
    int32_t Wait(HcclHandle handleId, Site site = anax::here())
    {
        return anax_mc2_wait(mc2, handleId, site);
    }

    /* The rounds that have ended. */
    int32_t Query(HcclHandle handleId, Site site = anax::here())
    {
        return anax_mc2_query(mc2, handleId, site);
    }

    /* Takes the next steps of an all-to-all with a step size, and returns how many; 0 at its end.
     * With `sync` it waits for them and gives the blocks received; without, the blocks to send. */
    template <bool sync = true>
    int32_t Iterate(HcclHandle handleId, uint16_t *seqSlices, uint16_t seqSliceLen,
                    Site site = anax::here())
    {
        return anax_mc2_iterate(mc2, handleId, seqSlices, seqSliceLen, sync, site);
    }

    /* Holds the tasks prepared from now on until that task of context `srcGroupID` has ended. */
    void InterHcclGroupSync(int8_t srcGroupID, HcclHandle srcHandleID, Site site = anax::here())
    {
        anax_mc2_follow(mc2, srcGroupID, srcHandleID, site);
    }

    /* Holds the queue, not the caller, until all blocks' queues are at this barrier or have ended.
     */
    template <ScopeType type = ScopeType::ALL>
    void QueueBarrier(uint16_t queueID, Site site = anax::here())
    {
        static_assert(type == ScopeType::ALL, "only ScopeType::ALL is supported");
        anax_mc2_barrier(mc2, queueID, site);
    }

    /* Ends this block's posting. Even without `sync`, the launch ends only when its tasks have. */
    template <bool sync = true> void Finalize(Site site = anax::here())
    {
        anax_mc2_finalize(mc2, sync, site);
    }

  private:
    static anax_mc2_task describe(HcclCMDType command, GM_ADDR send, GM_ADDR recv, uint64_t count,
                                  uint64_t stride, HcclDataType type)
    {
        anax_mc2_task task = {};
        task.size = sizeof task;
        task.command = command;
        task.send_type = task.recv_type = type;
        task.send = send;
        task.recv = recv;
        task.count = count;
        task.stride = stride;
        return task;
    }

    HcclHandle prepare(anax_mc2_task task, uint8_t repeat, bool commit, Site site)
    {
        task.repeat = repeat;
        return HcclHandle(anax_mc2_prepare(mc2, &task, commit, site));
    }

    anax_mc2 *mc2 = nullptr;
};

} // namespace AscendC

#endif
