#include "batch_write.h"

#include <tiling/tiling_api.h>

static const char ALGORITHM[] = "BatchWrite=level0:fullmesh";

/* All vector cores run the kernel, and the workspace has room for the items. */
static void use_device(gert::TilingContext *context, uint32_t server_cores)
{
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    context->SetBlockDim(2 * platform.GetCoreNumAic());
    context->SetAicpuBlockDim(server_cores);
    context->SetTilingKey(1000);
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + 8192;
}

ge::graphStatus tile_between_servers(gert::TilingContext *context, const char *group)
{
    use_device(context, 5);
    auto *tiling = context->GetTilingData<BatchWriteTiling>();
    AscendC::Mc2CcTilingConfig config(group, AscendC::HCCL_CMD_BATCH_WRITE, ALGORITHM);
    const bool has_failed = config.GetTiling(tiling->init) || config.GetTiling(tiling->writes) ||
                            config.SetOpType(AscendC::HCCL_CMD_ALLREDUCE) ||
                            config.SetAlgConfig("AllReduce=level0:doublering") ||
                            config.GetTiling(tiling->arrival);
    return has_failed ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

ge::graphStatus tile_many_queues(gert::TilingContext *context, const char *group)
{
    use_device(context, 4);
    auto *tiling = context->GetTilingData<BatchWriteTiling>();
    AscendC::Mc2CcTilingConfig config(group, AscendC::HCCL_CMD_BATCH_WRITE, ALGORITHM);
    const bool has_failed = config.SetCommBlockNum(POSTING_BLOCKS) || config.SetQueueNum(QUEUES) ||
                            config.GetTiling(tiling->init) || config.GetTiling(tiling->writes);
    return has_failed ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}
