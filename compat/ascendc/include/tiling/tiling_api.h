/* All that a tiling function needs. */
#ifndef ANAX_TILING_TILING_API_H
#define ANAX_TILING_TILING_API_H

#include <string>
#include <tiling/platform/platform_ascendc.h>

namespace AscendC
{

/* Every call returns 0 for success. A setter that fails changes nothing. */
class Mc2CcTilingConfig
{
  public:
    Mc2CcTilingConfig(const std::string &groupName, uint32_t opType, const std::string &algConfig,
                      uint32_t reduceType = 0, uint8_t /* dstDataType */ = 0,
                      uint8_t /* srcDataType */ = 0, uint8_t /* commEngine */ = 0)
        : group(groupName), algorithm(algConfig)
    {
        spec.size = sizeof spec;
        spec.op_type = opType;
        spec.reduce_type = reduceType;
    }

    uint32_t GetTiling(::Mc2InitTiling &tiling)
    {
        return fill(&tiling, nullptr);
    }

    uint32_t GetTiling(::Mc2CcTiling &tiling)
    {
        return fill(nullptr, &tiling);
    }

    uint32_t SetOpType(uint32_t opType)
    {
        return set(spec.op_type, opType);
    }

    uint32_t SetGroupName(const std::string &groupName)
    {
        return set(group, groupName);
    }

    uint32_t SetAlgConfig(const std::string &algConfig)
    {
        return set(algorithm, algConfig);
    }

    uint32_t SetReduceType(uint32_t reduceType)
    {
        return set(spec.reduce_type, reduceType);
    }

    uint32_t SetStepSize(uint8_t stepSize)
    {
        return set(spec.step, stepSize);
    }

    uint32_t SetSkipLocalRankCopy(uint8_t skipLocalRankCopy)
    {
        return set(spec.skips_own_block, skipLocalRankCopy);
    }

    uint32_t SetSkipBufferWindowCopy(uint8_t skipBufferWindowCopy)
    {
        return set(spec.skips_window_copy, skipBufferWindowCopy);
    }

    uint32_t SetDebugMode(uint8_t debugMode)
    {
        return set(spec.debug_mode, debugMode);
    }

    uint32_t SetCommBlockNum(uint16_t num)
    {
        return set(spec.comm_blocks, num);
    }

    uint32_t SetQueueNum(uint16_t num)
    {
        return set(spec.queues, num);
    }

    /* A CPU has one engine. */
    uint32_t SetCommEngine(uint8_t /* commEngine */)
    {
        return 0;
    }

  private:
    uint32_t fill(Mc2InitTiling *init, Mc2CcTiling *task) const
    {
        anax_tiling_spec whole = spec;
        whole.group = group.c_str();
        whole.algorithm = algorithm.c_str();
        return anax_tiling_fill(&whole, init, task);
    }

    template <typename T> uint32_t set(T &field, const T &value)
    {
        const T before = field;
        field = value;
        const uint32_t result = fill(nullptr, nullptr);
        if (result != 0)
            field = before;
        return result;
    }

    std::string group, algorithm;
    anax_tiling_spec spec = {};
};

} // namespace AscendC

#endif
