/* BatchWrite, its queues, and the writes of AlltoAllvWrite. */
#include "runtime/session.h"

#include "common/elements.h"
#include "runtime/strict.h"

#include <anax/types.h>
#include <stdlib.h>
#include <string.h>

/* Without and with strict mode; A2 and A3 have the same types. */
static uint8_t type_bytes[2][UINT8_MAX + 1];

static void list_types(void)
{
    struct element element;
    for (int is_strict = 0; is_strict < 2; is_strict++)
        for (int type = 0; type <= HCCL_DATA_TYPE_FP8E8M0; type++)
            if (element_of(type, is_strict ? ANAX_HCCL_A2 : ANAX_HCCL_LENIENT, &element) == ANAX_OK)
                type_bytes[is_strict][type] =
                    (uint8_t)(element.width * anax_dtype_size(element.type));
}

/* An item of A3 starts with a zero, and one of A2 with an address. */
static anax_item_layout layout_of(const anax_mc2 *mc2, const void *items, uint32_t count)
{
    const uint32_t given = mc2->block->launch->spec.item_bytes;
    uint64_t start = 0;
    if (given)
        return given == sizeof(anax_item32) ? ANAX_ITEMS_32 : ANAX_ITEMS_64;
    if (mc2->strict)
        return mc2->strict == ANAX_HCCL_A2 ? ANAX_ITEMS_32 : ANAX_ITEMS_64;
    if (count)
        memcpy(&start, items, sizeof start);
    return start ? ANAX_ITEMS_32 : ANAX_ITEMS_64;
}

static anax_status batch_write(anax_mc2 *mc2, const void *items, uint32_t count, uint32_t queue,
                               bool commits, const char *site)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct task task = {.rounds = 1, .repeat = 1};
    bool is_lead;
    TRY(prepare_begin(mc2, &is_lead));
    TRY(session_find_queue(mc2, queue, &task.queue));
    if (task.queue < 0 && is_lead)
        return REFUSE("the config names a block beyond the %u of SetCommBlockNum", mc2->posters);
    if (task.queue < 0)
        return prepare_end(mc2, NULL, commits, site);
    if (count && !items)
        return REFUSE("the array of items is NULL");
    pthread_once(&once, list_types);
    anax_batch_spec spec = {sizeof spec,
                            items,
                            count,
                            layout_of(mc2, items, count),
                            ANAX_BATCH_OWN_MEMORY,
                            .type_bytes = type_bytes[mc2->strict != ANAX_HCCL_LENIENT]};
    TRY(strict_check_items(mc2, &spec));
    strict_warn_of_flush(mc2, &spec, site);
    if (mc2->is_silent)
        spec.count = 0;
    TRY(session_batches(mc2, &task.server));
    TRY(anax_server_prepare_items(task.server, task.queue, &spec, 0, &task.handle));
    return prepare_end(mc2, &task, commits, site);
}

int32_t anax_mc2_batch_write(anax_mc2 *mc2, const void *items, uint32_t count, uint32_t queue,
                             int commits, anax_kernel_site site)
{
    const anax_status status = batch_write(mc2, items, count, queue, commits, site_text(site));
    return prepare_result(mc2, "BatchWrite", site, status);
}

static anax_status barrier(anax_mc2 *mc2, uint32_t queue, const char *site)
{
    anax_server *server;
    bool is_lead;
    int index;
    TRY(session_check_open(mc2));
    TRY(strict_need_a3(mc2, "this call"));
    TRY(session_elect(mc2, &is_lead));
    TRY(session_find_queue(mc2, queue, &index));
    if (index < 0)
        return ANAX_OK;
    TRY(session_batches(mc2, &server));
    return anax_server_barrier_at(server, index, site);
}

void anax_mc2_barrier(anax_mc2 *mc2, uint32_t queue, anax_kernel_site site)
{
    block_result("QueueBarrier", site, barrier(mc2, queue, site_text(site)), 0);
}

static anax_status list_writes(const struct group *group, const anax_mc2_task *given,
                               anax_item32 *items)
{
    const size_t room = group_window_bytes(group);
    if (!given->send_counts || !given->send_offsets)
        return REFUSE("an array of offsets or sizes is NULL");
    for (uint32_t rank = 0; rank < (uint32_t)group->size; rank++) {
        uint64_t offset, bytes = given->count;
        memcpy(&offset, (const uint64_t *)given->send_offsets + rank, sizeof offset);
        if (rank != (uint32_t)group->rank)
            memcpy(&bytes, (const uint64_t *)given->send_counts + rank, sizeof bytes);
        if (given->stride > room || bytes > room - given->stride)
            return REFUSE("the block for rank %u ends beyond its in window of %zu bytes", rank,
                          room);
        items[rank] = (anax_item32){(uintptr_t)given->send + offset,
                                    (uintptr_t)group_window(group, rank, true) + given->stride,
                                    bytes, ANAX_U8, rank};
    }
    return ANAX_OK;
}

anax_status prepare_window_writes(anax_mc2 *mc2, const anax_mc2_task *given,
                                  anax_server_handle *handle)
{
    const size_t ranks = (size_t)mc2->group->size;
    anax_server *server;
    int queue;
    TRY(session_find_queue(mc2, 0, &queue));
    TRY(session_batches(mc2, &server));
    anax_item32 *items = calloc(ranks, sizeof *items);
    if (!items)
        return OUT_OF_MEMORY("a list of writes");
    const anax_batch_spec spec = {sizeof spec, items, .count = mc2->is_silent ? 0 : ranks};
    anax_status status = list_writes(mc2->group, given, items);
    if (status == ANAX_OK)
        status = anax_server_prepare_items(server, queue, &spec, 0, handle);
    free(items);
    return status;
}
