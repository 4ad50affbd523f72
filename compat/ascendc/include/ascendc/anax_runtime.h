/* The C functions behind the C++ headers, which state their contracts. Use those headers. */
#ifndef ANAX_ASCENDC_ANAX_RUNTIME_H
#define ANAX_ASCENDC_ANAX_RUNTIME_H

#include <hccl/hccl_types.h>
#include <kernel_tiling/kernel_tiling.h>

ANAX_CANN_BEGIN

/* The manual gives only the number of BATCH_WRITE. */
typedef enum {
    HCCL_CMD_INVALID = 0,
    HCCL_CMD_ALLREDUCE = 2,
    HCCL_CMD_ALLGATHER = 6,
    HCCL_CMD_REDUCE_SCATTER = 7,
    HCCL_CMD_ALLTOALLV = 8,
    HCCL_CMD_ALLTOALL = 10,
    HCCL_CMD_BATCH_WRITE = 18,
    HCCL_CMD_HALF_ALLTOALLV = 20
} HcclCMDType;

enum {
    ANAX_KERNEL_CONTEXTS = 2,
    ANAX_KERNEL_BLOCKS = 1024,          /* the most of a launch, of both kinds together */
    ANAX_KERNEL_SYSTEM_BYTES = 16 << 20 /* of a workspace, before the user's part */
};

typedef enum anax_core_kind {
    ANAX_CORE_ANY = 0,
    ANAX_CORE_AIV = 1,
    ANAX_CORE_AIC = 2
} anax_core_kind;

/* Where the program made a call. */
typedef struct anax_kernel_site {
    const char *file;
    int line;
} anax_kernel_site;

/* ---- Tiling ---- */

typedef struct anax_tiling_spec {
    size_t size; /* sizeof(anax_tiling_spec) */
    const char *group, *algorithm;
    uint32_t op_type, reduce_type;
    uint16_t comm_blocks, queues;
    uint8_t step, skips_own_block, skips_window_copy, debug_mode;
} anax_tiling_spec;

/* Checks the spec, and fills whichever of the two is not NULL. */
HcclResult anax_tiling_fill(const anax_tiling_spec *spec, Mc2InitTiling *init, Mc2CcTiling *task);

/* ---- Launch ---- */

typedef struct anax_launch_spec {
    size_t size;                      /* sizeof(anax_launch_spec) */
    void (*run)(const void *closure); /* on every block, with a copy of the closure */
    const void *closure;
    size_t closure_bytes;
    const void *tiling; /* copied */
    size_t tiling_bytes;
    size_t workspace_bytes;
    uint64_t tiling_key;
    HcclComm comms[ANAX_KERNEL_CONTEXTS];
    uint32_t block_dim;
    uint32_t aic_per_dim, aiv_per_dim; /* blocks of each kind for each of `block_dim` */
    uint32_t server_cores;             /* 0 for one */
    uint32_t item_bytes;               /* 32, 64 or 0 */
} anax_launch_spec;

aclError anax_kernel_launch(const anax_launch_spec *spec, aclrtStream stream,
                            anax_kernel_site site);

/* ---- On a block ---- */

/* Later versions may add fields at the end. */
typedef struct anax_block_view {
    anax_core_kind kind;
    uint32_t index, block_dim;
    uint64_t tiling_key;
    uint8_t *tiling, *workspace;
    uint8_t *contexts[ANAX_KERNEL_CONTEXTS];
} anax_block_view;

/* All zeros outside a kernel. */
anax_block_view *anax_block_self(void);
void anax_block_sync(int is_aiv_only, anax_kernel_site site);
/* A NULL address stands for the whole cache. */
void anax_block_flush(const void *address);
void anax_block_access(const void *address, size_t bytes, int is_store, anax_kernel_site site);
void anax_block_copy_tiling(void *to, const void *from, size_t bytes, anax_kernel_site site);

/* ---- AscendC::Hccl. Whatever returns a number returns -1 for a failure ---- */

/* One block's use of one communicator. It is NULL before InitV2. */
typedef struct anax_mc2 anax_mc2;

/* A collective, or AlltoAllvWrite. */
typedef struct anax_mc2_task {
    size_t size; /* sizeof(anax_mc2_task) */
    HcclCMDType command;
    int send_type, recv_type, op;
    const void *send;
    void *recv;
    uint64_t count, stride; /* for AlltoAllvWrite: the own size, and the offset in the windows */
    const void *send_counts, *send_offsets, *recv_counts, *recv_offsets; /* uint64_t[ranks] */
    uint8_t repeat;
} anax_mc2_task;

anax_mc2 *anax_mc2_init(const void *context, const void *init_tiling, anax_core_kind poster_kind,
                        int64_t poster_index, anax_kernel_site site);
int32_t anax_mc2_set_tiling(anax_mc2 *mc2, uint64_t offset, anax_kernel_site site);
uint8_t *anax_mc2_window(anax_mc2 *mc2, uint32_t rank, int is_in, anax_kernel_site site);
int32_t anax_mc2_rank(anax_mc2 *mc2, anax_kernel_site site);
int32_t anax_mc2_ranks(anax_mc2 *mc2, anax_kernel_site site);
int32_t anax_mc2_queues(anax_mc2 *mc2, anax_kernel_site site);
int32_t anax_mc2_prepare(anax_mc2 *mc2, const anax_mc2_task *task, int commits,
                         anax_kernel_site site);
int32_t anax_mc2_batch_write(anax_mc2 *mc2, const void *items, uint32_t count, uint32_t queue,
                             int commits, anax_kernel_site site);
void anax_mc2_commit(anax_mc2 *mc2, int handle, anax_kernel_site site);
int32_t anax_mc2_wait(anax_mc2 *mc2, int handle, anax_kernel_site site);
int32_t anax_mc2_query(anax_mc2 *mc2, int handle, anax_kernel_site site);
int32_t anax_mc2_iterate(anax_mc2 *mc2, int handle, uint16_t *slices, uint32_t count, int waits,
                         anax_kernel_site site);
void anax_mc2_follow(anax_mc2 *mc2, int context, int handle, anax_kernel_site site);
void anax_mc2_barrier(anax_mc2 *mc2, uint32_t queue, anax_kernel_site site);
void anax_mc2_finalize(anax_mc2 *mc2, int waits, anax_kernel_site site);

ANAX_CANN_END

#ifdef __cplusplus
namespace anax
{
/* As a default argument, this is the caller's place. */
constexpr anax_kernel_site here(const char *file = __builtin_FILE(), int line = __builtin_LINE())
{
    return {file, line};
}
} // namespace anax

namespace AscendC
{
using ::HCCL_CMD_ALLGATHER, ::HCCL_CMD_ALLREDUCE, ::HCCL_CMD_ALLTOALL, ::HCCL_CMD_ALLTOALLV;
using ::HCCL_CMD_BATCH_WRITE, ::HCCL_CMD_HALF_ALLTOALLV, ::HCCL_CMD_REDUCE_SCATTER;
using ::HCCL_CMD_INVALID, ::HcclCMDType;

/* The host's types, so that one file can include both sides. */
using ::HCCL_DATA_TYPE_BFP16, ::HCCL_DATA_TYPE_FP16, ::HCCL_DATA_TYPE_FP32, ::HCCL_DATA_TYPE_FP64;
using ::HCCL_DATA_TYPE_FP8E4M3, ::HCCL_DATA_TYPE_FP8E5M2, ::HCCL_DATA_TYPE_FP8E8M0;
using ::HCCL_DATA_TYPE_HIF8, ::HCCL_DATA_TYPE_INT128, ::HCCL_DATA_TYPE_RESERVED;
using ::HCCL_DATA_TYPE_INT16, ::HCCL_DATA_TYPE_INT32, ::HCCL_DATA_TYPE_INT64;
using ::HCCL_DATA_TYPE_INT8, ::HCCL_DATA_TYPE_UINT8;
using ::HCCL_DATA_TYPE_UINT16, ::HCCL_DATA_TYPE_UINT32, ::HCCL_DATA_TYPE_UINT64;
using ::HCCL_REDUCE_MAX, ::HCCL_REDUCE_MIN, ::HCCL_REDUCE_PROD, ::HCCL_REDUCE_SUM;
using ::HCCL_REDUCE_RESERVED, ::HCCL_SUCCESS, ::HcclDataType, ::HcclReduceOp;
} // namespace AscendC
#endif

#endif
