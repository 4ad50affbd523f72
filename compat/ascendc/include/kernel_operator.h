/* The part of Ascend C that a communicating kernel needs, for C++17 on a CPU. Kernels are started
 * by <ascendc/anax_launch.h>. A trailing `site` is the caller's place: leave it out. */
#ifndef ANAX_KERNEL_OPERATOR_H
#define ANAX_KERNEL_OPERATOR_H

#include <ascendc/anax_runtime.h>

#define __global__
#define __aicore__
#define __gm__
#define GM_ADDR __gm__ uint8_t *

#define REGISTER_TILING_DEFAULT(type)                                                              \
    static_assert(__is_trivially_copyable(type), "a tiling struct must be plain data")

/* Declares `variable` as a copy of the kernel's tiling argument. */
#define GET_TILING_DATA_WITH_STRUCT(type, variable, argument)                                      \
    type variable;                                                                                 \
    anax_block_copy_tiling(&variable, argument, sizeof variable, ::anax::here())

#define TILING_KEY_IS(key) (anax_block_self()->tiling_key == (key))

namespace AscendC
{

inline constexpr int32_t AIC = 1, AIV = 2;

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE = 0, ENTIRE_DATA_CACHE = 1 };

enum class DcciDst : uint64_t {
    CACHELINE_ALL = 0,
    CACHELINE_UB = 1,
    CACHELINE_OUT = 2,
    CACHELINE_ATOMIC = 3
};

/* Among the blocks of this kind. */
inline int64_t GetBlockIdx()
{
    return anax_block_self()->index;
}

/* As given to SetBlockDim. */
inline int64_t GetBlockNum()
{
    return anax_block_self()->block_dim;
}

/* A barrier of this rank's AIV blocks, or of all its blocks. */
template <bool isAIVOnly = true> void SyncAll(anax_kernel_site site = anax::here())
{
    anax_block_sync(isAIVOnly, site);
}

inline GM_ADDR GetUserWorkspace(GM_ADDR workspace)
{
    return workspace ? workspace + ANAX_KERNEL_SYSTEM_BYTES : nullptr;
}

/* NULL if the launch has no such communicator. */
template <uint32_t index> GM_ADDR GetHcclContext()
{
    static_assert(index < ANAX_KERNEL_CONTEXTS, "a kernel has at most two communicators");
    return anax_block_self()->contexts[index];
}

template <uint32_t index> void SetHcclContext(GM_ADDR context)
{
    static_assert(index < ANAX_KERNEL_CONTEXTS, "a kernel has at most two communicators");
    anax_block_self()->contexts[index] = context;
}

/* Elements in global memory. The checker sees GetValue and SetValue, unlike plain accesses. */
template <typename T> class GlobalTensor
{
  public:
    using PrimType = T;

    void SetGlobalBuffer(__gm__ T *buffer, uint64_t bufferSize = 0)
    {
        address = buffer;
        size = bufferSize;
    }

    __gm__ T *GetPhyAddr() const
    {
        return address;
    }

    uint64_t GetSize() const
    {
        return size;
    }

    T GetValue(uint64_t offset, anax_kernel_site site = anax::here()) const
    {
        anax_block_access(address + offset, sizeof(T), false, site);
        return address[offset];
    }

    void SetValue(uint64_t offset, T value, anax_kernel_site site = anax::here())
    {
        anax_block_access(address + offset, sizeof(T), true, site);
        address[offset] = value;
    }

    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor rest;
        rest.SetGlobalBuffer(address + offset, size > offset ? size - offset : 0);
        return rest;
    }

  private:
    T *address = nullptr;
    uint64_t size = 0;
};

/* A full memory fence. Strict mode also notes what a device would have flushed. */
template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T> &dst)
{
    static_assert(dcciDst == DcciDst::CACHELINE_ALL || dcciDst == DcciDst::CACHELINE_OUT,
                  "CACHELINE_UB and CACHELINE_ATOMIC are reserved");
    anax_block_flush(entireType == CacheLine::ENTIRE_DATA_CACHE ? nullptr : dst.GetPhyAddr());
}

} // namespace AscendC

/* As on a device, a mixed kernel is compiled once for each kind of block. */
#ifdef ANAX_COMPILE_FOR_AIC
constexpr int32_t g_coreType = AscendC::AIC;
#else
constexpr int32_t g_coreType = AscendC::AIV;
#endif

#include <ascendc/hccl.h>

#endif
