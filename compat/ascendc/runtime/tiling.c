#include "runtime/tiling.h"

#include "base/sized.h"

#include <anax/server.h>
#include <string.h>

enum { INIT_MARK = 0x31694d41, TASK_MARK = 0x31634d41, MOST_TEXT_BYTES = 128 };

_Static_assert(sizeof(struct tiling) <= sizeof(Mc2InitTiling), "it fits the smaller struct");

const char *command_name(uint32_t command)
{
    static const char *const names[COMMANDS] = {[HCCL_CMD_ALLREDUCE] = "AllReduce",
                                                [HCCL_CMD_ALLGATHER] = "AllGather",
                                                [HCCL_CMD_REDUCE_SCATTER] = "ReduceScatter",
                                                [HCCL_CMD_ALLTOALLV] = "AlltoAllV",
                                                [HCCL_CMD_ALLTOALL] = "AlltoAll",
                                                [HCCL_CMD_BATCH_WRITE] = "BatchWrite",
                                                [HCCL_CMD_HALF_ALLTOALLV] = "AlltoAllvWrite"};
    return command < COMMANDS ? names[command] : NULL;
}

static anax_status check_spec(const anax_tiling_spec *spec)
{
    CHECK_SIZED(anax_tiling_spec, spec);
    NEED(spec->group);
    NEED(spec->algorithm);
    if (strlen(spec->group) > MOST_TEXT_BYTES || strlen(spec->algorithm) > MOST_TEXT_BYTES)
        return REFUSE("the group name and the algorithm have at most %d bytes", MOST_TEXT_BYTES);
    if (!command_name(spec->op_type))
        return REFUSE("%u is not an op type of kernels; use a name of HcclCMDType", spec->op_type);
    if (spec->reduce_type > HCCL_REDUCE_RESERVED)
        return REFUSE("%u is not a reduction", spec->reduce_type);
    if (spec->skips_own_block > 1 || spec->skips_window_copy > 2)
        return REFUSE("SetSkipLocalRankCopy takes 0 or 1, and SetSkipBufferWindowCopy 0 to 2");
    if (spec->debug_mode > 1)
        return NOT_SUPPORTED("there is no debug mode %u; `anax run --trace` shows a kernel's tasks",
                             spec->debug_mode);
    if ((size_t)MAX(spec->comm_blocks, 1) * MAX(spec->queues, 1) > ANAX_MAX_QUEUES)
        return REFUSE("%u blocks of %u queues are more than the %d queues of a server",
                      spec->comm_blocks, spec->queues, ANAX_MAX_QUEUES);
    return ANAX_OK;
}

static void write_tiling(void *to, size_t bytes, uint32_t mark, const anax_tiling_spec *spec)
{
    struct tiling tiling;
    memset(&tiling, 0, sizeof tiling); /* with its padding, so that equal tilings are equal bytes */
    tiling.mark = mark;
    tiling.comm_blocks = spec->comm_blocks;
    tiling.queues = spec->queues;
    tiling.command = (uint8_t)spec->op_type;
    tiling.step = spec->step;
    tiling.skips_own_block = spec->skips_own_block;
    tiling.is_silent = spec->debug_mode == 1;
    tiling.is_pairwise = strcmp(spec->algorithm, "AlltoAll=level0:fullmesh;level1:pairwise") == 0;
    memcpy(memset(to, 0, bytes), &tiling, sizeof tiling);
}

HcclResult anax_tiling_fill(const anax_tiling_spec *spec, Mc2InitTiling *init, Mc2CcTiling *task)
{
    const anax_status status = check_spec(spec);
    if (status == ANAX_OK && init)
        write_tiling(init, sizeof *init, INIT_MARK, spec);
    if (status == ANAX_OK && task)
        write_tiling(task, sizeof *task, TASK_MARK, spec);
    return hccl_result("Mc2CcTilingConfig", status);
}

static anax_status read_tiling(const void *address, uint32_t mark, const char *type,
                               struct tiling *tiling)
{
    if (address)
        memcpy(tiling, address, sizeof *tiling);
    if (!address || tiling->mark != mark || !command_name(tiling->command))
        return REFUSE("there is no %s that GetTiling has filled at that place", type);
    return ANAX_OK;
}

anax_status tiling_read_init(const void *address, struct tiling *tiling)
{
    return read_tiling(address, INIT_MARK, "Mc2InitTiling", tiling);
}

anax_status tiling_read_task(const void *address, struct tiling *tiling)
{
    return read_tiling(address, TASK_MARK, "Mc2CcTiling", tiling);
}
