/* What a tiling function may ask about the device. */
#ifndef ANAX_TILING_PLATFORM_PLATFORM_ASCENDC_H
#define ANAX_TILING_PLATFORM_PLATFORM_ASCENDC_H

#include <exe_graph/runtime/tiling_context.h>

namespace platform_ascendc
{

class PlatformAscendC
{
  public:
    explicit PlatformAscendC(const fe::PlatFormInfos *platformInfo)
        : info(platformInfo ? *platformInfo : fe::PlatFormInfos())
    {
    }

    uint32_t GetCoreNumAic() const
    {
        return info.aic_cores;
    }

    uint32_t GetCoreNumAiv() const
    {
        return info.aiv_cores;
    }

    uint32_t GetLibApiWorkSpaceSize() const
    {
        return ANAX_KERNEL_SYSTEM_BYTES;
    }

  private:
    fe::PlatFormInfos info;
};

} // namespace platform_ascendc

#endif
