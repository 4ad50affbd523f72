/* Values and layouts, which must never change, and the host's classes. */
#define ANAX_COMPILE_FOR_AIC
#include "cases.h"

#include <acl/acl.h>
#include <anax/batch.h>
#include <ascendc/anax_launch.h>
#include <string.h>
#include <tiling/tiling_api.h>
#include <type_traits>

#define PIN(name, value) static_assert(int64_t(name) == (value), #name)
#define PIN_FIELD(type, field, offset, bytes)                                                      \
    static_assert(offsetof(type, field) == (offset) && sizeof(type::field) == (bytes), #field)
#define PIN_BASE(type, base) static_assert(std::is_same_v<std::underlying_type_t<type>, base>)

/* From the manual. */
PIN(HCCL_SERVER_TYPE_AICPU, 0);
PIN(HCCL_SERVER_TYPE_CCU, 1);
PIN(HCCL_SERVER_TYPE_END, 2);
PIN_BASE(CoreType, uint8_t);
PIN(CoreType::DEFAULT, 0);
PIN(CoreType::ON_AIV, 1);
PIN(CoreType::ON_AIC, 2);
PIN_BASE(ScopeType, uint8_t);
PIN(ScopeType::ALL, 0);
PIN(ScopeType::QUEUE, 1);
PIN(ScopeType::BLOCK, 2);
PIN(ScopeType::INVALID_TYPE, 3);
PIN(AscendC::HCCL_DATA_TYPE_INT8, 0);
PIN(AscendC::HCCL_DATA_TYPE_INT16, 1);
PIN(AscendC::HCCL_DATA_TYPE_INT32, 2);
PIN(AscendC::HCCL_DATA_TYPE_FP16, 3);
PIN(AscendC::HCCL_DATA_TYPE_FP32, 4);
PIN(AscendC::HCCL_DATA_TYPE_INT64, 5);
PIN(AscendC::HCCL_DATA_TYPE_UINT64, 6);
PIN(AscendC::HCCL_DATA_TYPE_UINT8, 7);
PIN(AscendC::HCCL_DATA_TYPE_UINT16, 8);
PIN(AscendC::HCCL_DATA_TYPE_UINT32, 9);
PIN(AscendC::HCCL_DATA_TYPE_FP64, 10);
PIN(AscendC::HcclDataType::HCCL_DATA_TYPE_BFP16, 11);
PIN(AscendC::HCCL_DATA_TYPE_INT128, 12);
PIN(AscendC::HCCL_DATA_TYPE_HIF8, 14);
PIN(AscendC::HCCL_DATA_TYPE_FP8E4M3, 15);
PIN(AscendC::HCCL_DATA_TYPE_FP8E5M2, 16);
PIN(AscendC::HCCL_DATA_TYPE_FP8E8M0, 17);
PIN(AscendC::HCCL_DATA_TYPE_RESERVED, 255);
PIN(AscendC::HcclReduceOp::HCCL_REDUCE_SUM, 0);
PIN(AscendC::HCCL_REDUCE_PROD, 1);
PIN(AscendC::HCCL_REDUCE_MAX, 2);
PIN(AscendC::HCCL_REDUCE_MIN, 3);
PIN(AscendC::HCCL_REDUCE_RESERVED, 4);
PIN(AscendC::HCCL_SUCCESS, 0);
PIN(AscendC::HCCL_FAILED, -1);
PIN(AscendC::HcclCMDType::HCCL_CMD_BATCH_WRITE, 18);
PIN(DEFAULT_CFG.type, 0);
PIN(DEFAULT_CFG.blockId, 0);
PIN(sizeof(Mc2InitTiling), 64);
PIN(sizeof(Mc2CcTiling), 280);
PIN_FIELD(HcclServerConfig, type, 0, 1);
PIN_FIELD(HcclServerConfig, blockId, 8, 8);
static_assert(std::is_same_v<HcclHandle, int8_t> && std::is_same_v<GM_ADDR, uint8_t *>);

/* BatchWrite's items are read as these. */
PIN(sizeof(anax_item32), 32);
PIN_FIELD(anax_item32, local, 0, 8);
PIN_FIELD(anax_item32, remote, 8, 8);
PIN_FIELD(anax_item32, count, 16, 8);
PIN_FIELD(anax_item32, type, 24, 4);
PIN_FIELD(anax_item32, rank, 28, 4);
PIN(sizeof(anax_item64), 64);
PIN_FIELD(anax_item64, kind, 0, 8);
PIN_FIELD(anax_item64, bytes, 28, 4);
PIN_FIELD(anax_item64, from_low, 32, 4);
PIN_FIELD(anax_item64, from_high, 36, 4);
PIN_FIELD(anax_item64, to_low, 40, 4);
PIN_FIELD(anax_item64, to_high, 44, 4);

/* Our choice. */
PIN(HCCL_CMD_INVALID, 0);
PIN(HCCL_CMD_ALLREDUCE, 2);
PIN(HCCL_CMD_ALLGATHER, 6);
PIN(HCCL_CMD_REDUCE_SCATTER, 7);
PIN(HCCL_CMD_ALLTOALLV, 8);
PIN(HCCL_CMD_ALLTOALL, 10);
PIN(HCCL_CMD_HALF_ALLTOALLV, 20);
PIN(AIC, 1);
PIN(AIV, 2);
PIN(g_coreType, AIC);
PIN(CacheLine::SINGLE_CACHE_LINE, 0);
PIN(CacheLine::ENTIRE_DATA_CACHE, 1);
PIN(DcciDst::CACHELINE_ALL, 0);
PIN(DcciDst::CACHELINE_UB, 1);
PIN(DcciDst::CACHELINE_OUT, 2);
PIN(DcciDst::CACHELINE_ATOMIC, 3);
PIN(ge::GRAPH_SUCCESS, 0);
PIN(CoreType::ON_AIV, ANAX_CORE_AIV);
PIN(CoreType::ON_AIC, ANAX_CORE_AIC);

static void count_block(int *blocks, GM_ADDR workspace)
{
    EXPECT(GetHcclContext<0>() == nullptr);
    GetUserWorkspace(workspace)[GetBlockIdx()] = 1;
    __atomic_fetch_add(blocks, 1, __ATOMIC_RELAXED);
}

static void check_config()
{
    Mc2CcTiling before, after;
    Mc2CcTilingConfig config(std::string(128, 'g'), 18, "BatchWrite=level0:fullmesh", 0);
    EXPECT(config.SetQueueNum(2) == 0 && config.GetTiling(before) == 0);
    EXPECT(config.SetGroupName(std::string(129, 'g')) &&
           config.SetAlgConfig(std::string(129, 'a')));
    EXPECT(config.SetOpType(1) && config.SetOpType(1000) && config.SetReduceType(5));
    EXPECT(config.SetSkipLocalRankCopy(2) && config.SetSkipBufferWindowCopy(3));
    EXPECT(config.SetDebugMode(2) && config.SetCommBlockNum(513));
    EXPECT(config.GetTiling(after) == 0 && memcmp(&before, &after, sizeof after) == 0);
    EXPECT(Mc2CcTilingConfig("group", 99, "").GetTiling(after) != 0);
}

void check_host_classes()
{
    check_config();
    gert::TilingContext context;
    const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
    EXPECT(platform.GetCoreNumAic() == 24 && platform.GetCoreNumAiv() == 48);
    *context.GetWorkspaceSizes(1) = platform.GetLibApiWorkSpaceSize() + 5;

    int blocks = 0;
    aclrtStream stream;
    EXPECT(!aclrtSetDevice(0) && !aclrtCreateStream(&stream));
    const auto launch = [&](uint32_t block_dim, HcclComm comm) {
        context.SetBlockDim(block_dim);
        return anax::launch(count_block, {context, stream, comm}, &blocks, anax::workspace);
    };
    EXPECT(launch(0, nullptr) == ACL_ERROR_INVALID_PARAM);
    EXPECT(launch(1025, nullptr) == ACL_ERROR_INVALID_PARAM);
    EXPECT(launch(1, &blocks) == ACL_ERROR_INVALID_PARAM);
    EXPECT(launch(5, nullptr) == ACL_SUCCESS);
    EXPECT(!aclrtSynchronizeStream(stream) && blocks == 5 && !aclrtDestroyStream(stream));

    Hccl outside;
    EXPECT(outside.Wait(0) == HCCL_FAILED && outside.GetWindowsInAddr(0) == nullptr);
}
