/* What all Prepare calls share, and the collectives. */
#include "runtime/session.h"

#include "base/sized.h"
#include "common/elements.h"
#include "runtime/strict.h"

#include <anax/types.h>
#include <stdlib.h>
#include <string.h>

anax_status prepare_begin(anax_mc2 *mc2, bool *is_lead)
{
    TRY(session_check_open(mc2));
    TRY(strict_check_calls(mc2));
    if (mc2->handles == MOST_HANDLES)
        return NOT_NOW("a kernel has at most %d handles on a communicator", MOST_HANDLES);
    return session_elect(mc2, is_lead);
}

anax_status prepare_end(anax_mc2 *mc2, const struct task *task, bool commits, const char *site)
{
    struct launch *launch = mc2->block->launch;
    struct task *kept = &mc2->tasks[mc2->handles++];
    if (!task)
        return ANAX_OK;
    pthread_mutex_lock(&launch->mutex);
    *kept = *task;
    kept->gates = mc2->gate_count;
    pthread_cond_broadcast(&launch->changed);
    pthread_mutex_unlock(&launch->mutex);
    while (commits && kept->committed < kept->rounds)
        TRY(task_commit(mc2, kept, site));
    return ANAX_OK;
}

int32_t prepare_result(const anax_mc2 *mc2, const char *call, anax_kernel_site site,
                       anax_status status)
{
    return block_result(call, site, status, status == ANAX_OK ? mc2->handles - 1 : -1);
}

/* Copies a caller's array of elements as one of bytes. */
static anax_status scale_array(const anax_mc2 *mc2, const void *given, int type, size_t *bytes)
{
    struct element element;
    if (!given)
        return REFUSE("an array of counts or displacements is NULL");
    TRY(element_of(type, mc2->strict, &element));
    for (int rank = 0; rank < mc2->group->size; rank++) {
        uint64_t count;
        memcpy(&count, (const uint64_t *)given + rank, sizeof count);
        TRY(scale_count(count, element.width * anax_dtype_size(element.type), &bytes[rank]));
    }
    return ANAX_OK;
}

/* In bytes, since the two types may differ. `arrays` has room for four. */
static anax_status describe_arrays(const anax_mc2 *mc2, const anax_mc2_task *given, size_t *arrays,
                                   anax_rounds_spec *spec)
{
    const size_t ranks = (size_t)mc2->group->size;
    const void *sources[] = {given->send_counts, given->send_offsets, given->recv_counts,
                             given->recv_offsets};
    for (size_t i = 0; i < LENGTH(sources); i++)
        TRY(scale_array(mc2, sources[i], i < 2 ? given->send_type : given->recv_type,
                        arrays + i * ranks));
    if (mc2->is_silent)
        memset(arrays, 0, LENGTH(sources) * ranks * sizeof *arrays);
    spec->type = ANAX_U8;
    spec->send_counts = arrays;
    spec->send_offsets = arrays + ranks;
    spec->recv_counts = arrays + 2 * ranks;
    spec->recv_offsets = arrays + 3 * ranks;
    return ANAX_OK;
}

static anax_status describe_elements(const anax_mc2 *mc2, const anax_mc2_task *given,
                                     anax_rounds_spec *spec)
{
    struct element element;
    struct reduction reduction = {0};
    TRY(element_of(given->send_type, mc2->strict, &element));
    if (given->command == HCCL_CMD_ALLREDUCE || given->command == HCCL_CMD_REDUCE_SCATTER)
        /* Kernels reduce the same six types as the data plane. */
        TRY(reduction_of(given->send_type, given->op, BY_DATA_PLANE, mc2->strict, &reduction));
    spec->type = element.type;
    spec->op = reduction.op;
    TRY(scale_count(mc2->is_silent ? 0 : given->count, element.width, &spec->count));
    return scale_count(given->stride, element.width, &spec->stride);
}

static anax_collective collective_of(HcclCMDType command)
{
    switch (command) {
    case HCCL_CMD_ALLGATHER:
        return ANAX_ALLGATHER;
    case HCCL_CMD_REDUCE_SCATTER:
        return ANAX_REDUCE_SCATTER;
    case HCCL_CMD_ALLTOALL:
        return ANAX_ALLTOALL;
    case HCCL_CMD_ALLTOALLV:
        return ANAX_ALLTOALLV;
    default:
        return ANAX_ALLREDUCE;
    }
}

static anax_status post(anax_mc2 *mc2, const anax_rounds_spec *spec, struct task *task)
{
    const uint32_t ranks = (uint32_t)mc2->group->size;
    task->step = spec->step;
    task->repeat = spec->repeat;
    task->rounds = spec->repeat * (spec->step ? (ranks + spec->step - 1) / spec->step : 1);
    TRY(session_collectives(mc2, &task->server));
    return anax_server_prepare(task->server, 0, spec, 0, &task->handle);
}

static anax_status post_collective(anax_mc2 *mc2, const anax_mc2_task *given, struct task *task)
{
    const struct tiling *tiling = &mc2->tilings[given->command];
    anax_rounds_spec spec = {sizeof spec, collective_of(given->command), .repeat = given->repeat,
                             .send = given->send, .recv = given->recv};
    if (spec.collective == ANAX_ALLTOALL || spec.collective == ANAX_ALLTOALLV)
        spec.step = tiling->step;
    if (spec.collective == ANAX_ALLTOALL || spec.collective == ANAX_ALLGATHER)
        spec.skips_own_block = tiling->skips_own_block && mc2->strict != ANAX_HCCL_A3;
    if (spec.collective != ANAX_ALLTOALLV) {
        TRY(describe_elements(mc2, given, &spec));
        return post(mc2, &spec, task);
    }
    size_t *arrays = calloc((size_t)mc2->group->size, 4 * sizeof *arrays);
    if (!arrays)
        return OUT_OF_MEMORY("a copy of the counts");
    anax_status status = describe_arrays(mc2, given, arrays, &spec);
    if (status == ANAX_OK)
        status = post(mc2, &spec, task);
    free(arrays);
    return status;
}

/* Writes, and then a reduction that no rank leaves before all ranks' writes have landed. */
static anax_status post_window_writes(anax_mc2 *mc2, const anax_mc2_task *given, struct task *task)
{
    int32_t *token = &mc2->tasks[mc2->handles].token;
    const anax_rounds_spec barrier = {sizeof barrier, ANAX_ALLREDUCE, ANAX_I32,      ANAX_MAX,
                                      .repeat = 1,    .send = token,  .recv = token, .count = 1};
    TRY(prepare_window_writes(mc2, given, &task->writes));
    return post(mc2, &barrier, task);
}

static anax_status prepare(anax_mc2 *mc2, const anax_mc2_task *given, bool commits,
                           const char *site)
{
    struct task task = {0};
    bool is_lead;
    CHECK_SIZED(anax_mc2_task, given);
    if (!command_name(given->command) || given->command == HCCL_CMD_BATCH_WRITE)
        return REFUSE("%d is not a collective", given->command);
    TRY(prepare_begin(mc2, &is_lead));
    TRY(strict_check_command(mc2, given->command));
    if (!given->repeat)
        return REFUSE("`repeat` is 0, but a task has at least one round");
    mc2->has_collectives = true;
    if (!is_lead)
        return prepare_end(mc2, NULL, commits, site);
    TRY(given->command == HCCL_CMD_HALF_ALLTOALLV ? post_window_writes(mc2, given, &task)
                                                  : post_collective(mc2, given, &task));
    return prepare_end(mc2, &task, commits, site);
}

int32_t anax_mc2_prepare(anax_mc2 *mc2, const anax_mc2_task *task, int commits,
                         anax_kernel_site site)
{
    const char *name = task ? command_name(task->command) : NULL;
    const anax_status status = prepare(mc2, task, commits, site_text(site));
    return prepare_result(mc2, name ? name : "Prepare", site, status);
}
