/* What a tiling function fills in. Make one, call the function, and give it to anax::launch. */
#ifndef ANAX_EXE_GRAPH_RUNTIME_TILING_CONTEXT_H
#define ANAX_EXE_GRAPH_RUNTIME_TILING_CONTEXT_H

#include <ascendc/anax_runtime.h>

namespace ge
{
using graphStatus = uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF;
} // namespace ge

namespace fe
{
/* The virtual device. Change it through GetPlatformInfo to tile for another. */
struct PlatFormInfos {
    uint32_t aic_cores = 24, aiv_cores = 48;
};
} // namespace fe

namespace gert
{

class TilingContext
{
  public:
    fe::PlatFormInfos *GetPlatformInfo()
    {
        return &platform;
    }

    /* It starts as zeros. */
    template <typename T> T *GetTilingData()
    {
        static_assert(sizeof(T) <= sizeof data, "a tiling struct has at most 32 KiB");
        static_assert(alignof(T) <= 64, "a tiling struct is aligned to at most 64 bytes");
        bytes = sizeof(T);
        return reinterpret_cast<T *>(data);
    }

    /* There is one workspace, whose size includes the system's part; nullptr for more. */
    size_t *GetWorkspaceSizes(size_t count)
    {
        return count <= 1 ? &workspace_bytes : nullptr;
    }

    ge::graphStatus SetBlockDim(uint32_t block_dim)
    {
        return set(blocks, block_dim);
    }

    /* The server's worker threads. */
    ge::graphStatus SetAicpuBlockDim(uint32_t block_dim)
    {
        return set(server_cores, block_dim);
    }

    ge::graphStatus SetAicpuNumBlocks(uint32_t num_blocks)
    {
        return set(server_cores, num_blocks);
    }

    ge::graphStatus SetTilingKey(uint64_t tiling_key)
    {
        return set(key, tiling_key);
    }

    uint32_t GetBlockDim() const
    {
        return blocks;
    }

    uint32_t GetAicpuBlockDim() const
    {
        return server_cores;
    }

    uint64_t GetTilingKey() const
    {
        return key;
    }

    /* Anax's own: the part of a launch that tiling decides. */
    void describe(anax_launch_spec &spec) const
    {
        spec.tiling = data;
        spec.tiling_bytes = bytes;
        spec.workspace_bytes = workspace_bytes;
        spec.tiling_key = key;
        spec.block_dim = blocks;
        spec.server_cores = server_cores;
    }

  private:
    template <typename T> static ge::graphStatus set(T &field, T value)
    {
        field = value;
        return ge::GRAPH_SUCCESS;
    }

    alignas(64) unsigned char data[32 << 10] = {};
    size_t bytes = 0, workspace_bytes = 0;
    uint64_t key = 0;
    uint32_t blocks = 1, server_cores = 1;
    fe::PlatFormInfos platform;
};

} // namespace gert

#endif
