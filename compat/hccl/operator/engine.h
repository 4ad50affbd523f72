/* All engines are this CPU. They differ only as keys of channels and contexts. */
#ifndef ANAX_HCCL_OPERATOR_ENGINE_H
#define ANAX_HCCL_OPERATOR_ENGINE_H

#include "common/result.h"

#include <hccl/hcomm_types.h>

/* Checks the engine, and makes its two spellings one. */
static inline anax_status engine_normalise(CommEngine *engine)
{
    if (*engine == COMM_ENGINE_CCU)
        return NOT_SUPPORTED("there is no CCU engine; use COMM_ENGINE_AICPU_TS or _CPU_TS");
    if (*engine < COMM_ENGINE_CPU || *engine > COMM_ENGINE_AIV)
        return REFUSE("%d is not an engine", (int)*engine);
    if (*engine == COMM_ENGINE_CPU)
        *engine = COMM_ENGINE_CPU_TS;
    if (*engine == COMM_ENGINE_AICPU)
        *engine = COMM_ENGINE_AICPU_TS;
    return ANAX_OK;
}

#endif
