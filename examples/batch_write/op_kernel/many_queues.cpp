/* On A3 many blocks post at once, each to queues of its own, and leave before the copies end. */
#include "batch_write.h"

#include <kernel_operator.h>

using namespace AscendC;

namespace
{

struct Item {
    uint64_t kind;
    uint32_t unused1[5];
    uint32_t bytes, from_low, from_high, to_low, to_high;
    uint32_t unused2[4];
};

/* An item is one cache line. */
__aicore__ void write_item(__gm__ Item *item, GM_ADDR to, GM_ADDR from)
{
    const uint64_t source = reinterpret_cast<uint64_t>(from);
    const uint64_t target = reinterpret_cast<uint64_t>(to);
    item->kind = 0;
    item->bytes = SLICE_BYTES;
    item->from_low = uint32_t(source);
    item->from_high = uint32_t(source >> 32);
    item->to_low = uint32_t(target);
    item->to_high = uint32_t(target >> 32);
    GlobalTensor<uint64_t> line;
    line.SetGlobalBuffer(&item->kind);
    DataCacheCleanAndInvalid<uint64_t, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(line);
}

} // namespace

extern "C" __global__ __aicore__ void many_queues(GM_ADDR input, GM_ADDR first, GM_ADDR second,
                                                  GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(BatchWriteTiling);
    GET_TILING_DATA_WITH_STRUCT(BatchWriteTiling, plan, tiling);
    if constexpr (g_coreType == AIV) {
        Hccl hccl;
        hccl.InitV2(GetHcclContext<0>(), &plan);
        hccl.SetCcTilingV2(offsetof(BatchWriteTiling, writes));

        const int64_t block = GetBlockIdx();
        if (block < POSTING_BLOCKS) {
            auto *items = reinterpret_cast<__gm__ Item *>(GetUserWorkspace(workspace)) + 3 * block;
            const int64_t own = block * SLICE_BYTES;
            write_item(items, first + own, input + own);
            write_item(items + 1, second + own, input + own);
            hccl.BatchWrite<true>(items, 1, 0);
            hccl.BatchWrite<true>(items + 1, 1, 1);

            for (uint16_t queue = 0; queue < hccl.GetQueueNum(); queue++)
                hccl.QueueBarrier<ScopeType::ALL>(queue);

            /* The barrier lets a block send what another block's queue has written. */
            const int64_t other = (block + 1) % POSTING_BLOCKS * SLICE_BYTES;
            GM_ADDR window = hccl.GetWindowsInAddr((hccl.GetRankId() + 1) % hccl.GetRankDim());
            write_item(items + 2, window + other, second + other);
            hccl.BatchWrite<true>(items + 2, 1, 0);
        }
        hccl.Finalize<false>();
        SyncAll();
    }
}
