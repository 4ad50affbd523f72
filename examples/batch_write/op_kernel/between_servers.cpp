/* A2 writes only from window to window, and tells the receiver nothing. So the kernel stages its
 * input, and follows the writes with an AllReduce, which ends only when all ranks have written. */
#include "batch_write.h"

#include <kernel_operator.h>

using namespace AscendC;

namespace
{

struct Item {
    uint64_t local, remote, count;
    uint32_t type, rank;
};

/* One cache line for the items, and the next for the AllReduce. */
struct Workspace {
    Item items[2];
    int32_t token;
};

template <typename T> __aicore__ GlobalTensor<T> tensor_at(__gm__ void *address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(static_cast<__gm__ T *>(address));
    return tensor;
}

/* Shared out among the blocks. */
__aicore__ void copy(GM_ADDR to, GM_ADDR from, uint32_t count)
{
    GlobalTensor<uint16_t> target = tensor_at<uint16_t>(to), source = tensor_at<uint16_t>(from);
    for (int64_t i = GetBlockIdx(); i < count; i += GetBlockNum())
        target.SetValue(i, source.GetValue(i));
}

__aicore__ Item item_for(Hccl<> &hccl, uint32_t distance, uint32_t start, uint32_t count,
                         HcclDataType type)
{
    const uint32_t peer = (hccl.GetRankId() + distance) % hccl.GetRankDim();
    return {reinterpret_cast<uint64_t>(hccl.GetWindowsOutAddr(hccl.GetRankId())),
            reinterpret_cast<uint64_t>(hccl.GetWindowsInAddr(peer) + start * sizeof(uint16_t)),
            count, type, peer};
}

} // namespace

extern "C" __global__ __aicore__ void between_servers(GM_ADDR input, GM_ADDR output,
                                                      GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(BatchWriteTiling);
    GET_TILING_DATA_WITH_STRUCT(BatchWriteTiling, plan, tiling);
    if constexpr (g_coreType == AIV) {
        auto *shared = reinterpret_cast<__gm__ Workspace *>(GetUserWorkspace(workspace));
        Hccl hccl;
        hccl.InitV2(GetHcclContext<0>(), &plan);
        hccl.SetCcTilingV2(offsetof(BatchWriteTiling, writes));
        hccl.SetCcTilingV2(offsetof(BatchWriteTiling, arrival));

        copy(hccl.GetWindowsOutAddr(hccl.GetRankId()), input, LONG_PIECE);
        if (GetBlockIdx() == 0) {
            shared->items[0] = item_for(hccl, 2, 0, SHORT_PIECE, HCCL_DATA_TYPE_FP16);
            shared->items[1] = item_for(hccl, 3, SHORT_PIECE, LONG_PIECE, HCCL_DATA_TYPE_BFP16);
            shared->token = 0;
            DataCacheCleanAndInvalid<int64_t, CacheLine::SINGLE_CACHE_LINE, DcciDst::CACHELINE_OUT>(
                tensor_at<int64_t>(shared->items));
        }
        SyncAll();

        hccl.Wait(hccl.BatchWrite<true>(shared->items, 2));
        GM_ADDR token = reinterpret_cast<GM_ADDR>(&shared->token);
        hccl.Wait(hccl.AllReduce<true>(token, token, 1, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM));

        copy(output, hccl.GetWindowsInAddr(hccl.GetRankId()), SHORT_PIECE + LONG_PIECE);
        SyncAll();
        hccl.Finalize();
    }
}
