#include "runtime/strict.h"

#include <anax/record.h>
#include <string.h>

enum { MOST_CALLS = 63, MOST_A3_ITEMS = 2047, MOST_QUEUES = 40 };

#define FORBID(...) FAIL(ANAX_ERR_UNSUPPORTED, "strict mode: " __VA_ARGS__)
#define WARN(...) (error_format("strict mode: " __VA_ARGS__), report("warning"))

anax_status strict_need_a3(const anax_mc2 *mc2, const char *what)
{
    return mc2->strict == ANAX_HCCL_A2 ? FORBID("A2 does not have %s", what) : ANAX_OK;
}

anax_status strict_check_init(anax_hccl_generation strict, const void *init_tiling)
{
    const anax_memory_kind kind = anax_address_locate(init_tiling).kind;
    if (strict && (kind == ANAX_MEMORY_SHAREABLE || kind == ANAX_MEMORY_WINDOW))
        return FORBID("the tiling is in global memory; copy it with GET_TILING_DATA_WITH_STRUCT");
    return ANAX_OK;
}

anax_status strict_check_tiling(const anax_mc2 *mc2)
{
    return mc2->strict && !mc2->has_tiling ? FORBID("SetCcTilingV2 must come first") : ANAX_OK;
}

anax_status strict_check_command(const anax_mc2 *mc2, HcclCMDType command)
{
    const struct tiling *tiling = &mc2->tilings[command];
    if (mc2->strict && command == HCCL_CMD_HALF_ALLTOALLV)
        return FORBID("A%d does not have this call", mc2->strict);
    if (mc2->strict && tiling->step && !tiling->is_pairwise)
        return FORBID("a step size needs the algorithm AlltoAll=level0:fullmesh;level1:pairwise");
    return command == HCCL_CMD_ALLTOALLV ? strict_need_a3(mc2, "this call") : ANAX_OK;
}

anax_status strict_check_queue(const anax_mc2 *mc2, uint32_t queue)
{
    if (mc2->strict == ANAX_HCCL_A2 && queue)
        return FORBID("the queue is %u, but A2 has only queue 0", queue);
    return ANAX_OK;
}

anax_status strict_check_calls(const anax_mc2 *mc2)
{
    if (mc2->strict && mc2->handles + (int)mc2->gate_count >= MOST_CALLS)
        return FORBID("a kernel makes at most %d Prepare and InterHcclGroupSync calls on a "
                      "communicator",
                      MOST_CALLS);
    return ANAX_OK;
}

anax_status strict_check_wait(const anax_mc2 *mc2, int handle)
{
    if (mc2->strict && handle < mc2->last_waited)
        return FORBID("handle %d is waited for after handle %d, not in the order of their Prepare "
                      "calls",
                      handle, mc2->last_waited);
    return ANAX_OK;
}

anax_status strict_check_finalize(const anax_mc2 *mc2, bool waits)
{
    if (mc2->strict && !waits && mc2->has_collectives)
        return FORBID("Finalize<false> is only for BatchWrite");
    return waits ? ANAX_OK : strict_need_a3(mc2, "Finalize<false>");
}

/* ---- Items ---- */

/* Whether the elements lie within one of the two windows of `rank`. */
static bool is_in_windows(const struct group *group, uint32_t rank, uint64_t address,
                          uint64_t count, size_t element_bytes)
{
    const size_t half = group_window_bytes(group);
    const uint64_t offset = address - (uintptr_t)group_window(group, rank, true);
    return offset < 2 * half && count <= (half - offset % half) / element_bytes;
}

static anax_status check_a2_item(const struct group *group, const anax_batch_spec *spec,
                                 size_t index)
{
    const int *server_of = group->view->server_of_rank;
    anax_item32 item;
    memcpy(&item, (const char *)spec->items + index * sizeof item, sizeof item);
    if (item.rank >= (uint32_t)group->size)
        return REFUSE("item %zu names rank %u of %d", index, item.rank, group->size);
    if (item.rank == (uint32_t)group->rank)
        return FORBID("item %zu goes from rank %d to itself, but A2 writes only between servers",
                      index, group->rank);
    if (server_of[item.rank] == server_of[group->rank])
        return FORBID(
            "item %zu goes from rank %d to rank %u on the same server, but A2 writes only "
            "between servers; see ANAX_HCCL_DEVICES_PER_SERVER",
            index, group->rank, item.rank);
    const size_t bytes = item.type <= UINT8_MAX ? spec->type_bytes[item.type] : 0;
    if (!bytes)
        return FORBID("item %zu has the data type %u, which A2 does not have", index, item.type);
    if (!is_in_windows(group, (uint32_t)group->rank, item.local, item.count, bytes))
        return FORBID("the source of item %zu is outside this rank's windows", index);
    if (!is_in_windows(group, item.rank, item.remote, item.count, bytes))
        return FORBID("the destination of item %zu is outside the windows of rank %u", index,
                      item.rank);
    return ANAX_OK;
}

anax_status strict_check_items(const anax_mc2 *mc2, const anax_batch_spec *spec)
{
    const bool is_a2 = mc2->strict == ANAX_HCCL_A2;
    if (!mc2->strict)
        return ANAX_OK;
    if (is_a2 != (spec->layout == ANAX_ITEMS_32))
        return FORBID("the items of A%d have %d bytes", mc2->strict, is_a2 ? 32 : 64);
    if (!is_a2 && spec->count > MOST_A3_ITEMS)
        return FORBID("there are %zu items, but A3 takes at most %d", spec->count, MOST_A3_ITEMS);
    for (size_t index = 0; is_a2 && index < spec->count; index++)
        TRY(check_a2_item(mc2->group, spec, index));
    return ANAX_OK;
}

/* ---- AIC and AIV ---- */

anax_status strict_check_preparers_locked(const anax_mc2 *mc2)
{
    const unsigned both = 1U << ANAX_CORE_AIC | 1U << ANAX_CORE_AIV;
    if (mc2->strict && !mc2->lead_kind && mc2->context->preparing_kinds == both)
        return FORBID("both AIC and AIV blocks prepare tasks, but the config names neither kind");
    return ANAX_OK;
}

void strict_note_use(anax_mc2 *mc2, const char *call, const char *site)
{
    if (!mc2->strict)
        return;
    pthread_mutex_lock(&mc2->block->launch->mutex);
    struct use *use = &mc2->context->uses[mc2->block->view.kind];
    if (!use->call)
        *use = (struct use){call, site ? site : "a kernel"};
    pthread_mutex_unlock(&mc2->block->launch->mutex);
}

anax_status strict_check_uses(const struct context *context)
{
    for (anax_core_kind kind = ANAX_CORE_AIV; kind <= ANAX_CORE_AIC; kind++) {
        const struct use *use = &context->uses[kind];
        if (use->call && !(context->preparing_kinds & 1U << kind))
            return FORBID("%s at %s runs on %s blocks, but Prepare only on the other kind",
                          use->call, use->site, kind_name(kind));
    }
    return ANAX_OK;
}

/* ---- Warnings ---- */

void strict_warn_of_queues(const anax_mc2 *mc2)
{
    if (mc2->strict && mc2->posters * mc2->queues > MOST_QUEUES)
        WARN("rank %d has %u blocks of %u queues, but the manual allows %d queues in all",
             mc2->group->rank, mc2->posters, mc2->queues, MOST_QUEUES);
}

void strict_warn_of_flush(const anax_mc2 *mc2, const anax_batch_spec *spec, const char *site)
{
    struct launch *launch = mc2->block->launch;
    const size_t bytes = spec->layout == ANAX_ITEMS_32 ? sizeof(anax_item32) : sizeof(anax_item64);
    if (!mc2->strict)
        return;
    pthread_mutex_lock(&launch->mutex);
    for (size_t index = 0; index < spec->count && !launch->has_warned_of_flush; index++) {
        const uintptr_t item = (uintptr_t)spec->items + index * bytes;
        if (is_flushed_locked(launch, item) && is_flushed_locked(launch, item + bytes - 1))
            continue;
        launch->has_warned_of_flush = true;
        WARN("%s: item %zu of rank %d was not flushed; if the kernel wrote it, a device needs "
             "DataCacheCleanAndInvalid on each of its 64-byte lines",
             site ? site : "BatchWrite", index, mc2->group->rank);
    }
    pthread_mutex_unlock(&launch->mutex);
}
