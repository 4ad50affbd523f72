/* What GetTiling puts into the two opaque structs. */
#ifndef ANAX_ASCENDC_RUNTIME_TILING_H
#define ANAX_ASCENDC_RUNTIME_TILING_H

#include "common/result.h"

#include <ascendc/anax_runtime.h>

enum { COMMANDS = HCCL_CMD_HALF_ALLTOALLV + 1 };

struct tiling {
    uint32_t mark;                /* which struct this is, and the version of its layout */
    uint16_t comm_blocks, queues; /* 0 if not set */
    uint8_t command, step;
    uint8_t skips_own_block, is_silent, is_pairwise;
};

/* The name of the Prepare call; NULL if `command` has none. */
const char *command_name(uint32_t command);

anax_status tiling_read_init(const void *address, struct tiling *tiling);
anax_status tiling_read_task(const void *address, struct tiling *tiling);

#endif
