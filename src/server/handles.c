#include "server/handles.h"

#include "base/hash.h"
#include "engine/batch.h"
#include "server/server.h"

#include <stdlib.h>

/* From the top, a handle holds a bit that is always set, the slot's use, the queue and the slot. */
enum { QUEUE_BITS = 10, USE_SHIFT = QUEUE_BITS + SLOT_BITS, FIRST_CHUNK = 1 << FIRST_CHUNK_BITS };
enum { MOST_SLOTS = (1 << SLOT_BITS) - FIRST_CHUNK };
#define HANDLE_MARK (UINT64_C(1) << 62)

_Static_assert(ANAX_MAX_QUEUES == 1 << QUEUE_BITS, "a handle has room for any queue");

static int chunk_of(uint32_t index)
{
    return floor_log2(index + FIRST_CHUNK) - FIRST_CHUNK_BITS;
}

struct work *work_at(const struct work_table *table, uint32_t index)
{
    const int chunk = chunk_of(index);
    struct work *first = load_acquire(&table->chunks[chunk]);
    return first ? &first[index + FIRST_CHUNK - (FIRST_CHUNK << chunk)] : NULL;
}

static anax_status add_slot(struct server_queue *queue)
{
    struct work_table *table = &queue->works;
    if (table->count == MOST_SLOTS)
        return FAIL(ANAX_ERR_MEMORY,
                    "queue %d has %d handles in use; wait for some, or release them", queue->index,
                    MOST_SLOTS);
    struct work *work = work_at(table, table->count);
    if (!work) { /* it is the first of its chunk */
        const size_t bytes = sizeof(struct work) * FIRST_CHUNK << chunk_of(table->count);
        work = aligned_alloc(LINE_PAIR, bytes);
        if (!work)
            return OUT_OF_MEMORY("a handle");
        store_release(&table->chunks[chunk_of(table->count)], memset(work, 0, bytes));
    }
    table->free = work;
    work->index = table->count++;
    work->queue = queue;
    work->id = new_object_id();
    work->uses = (uint32_t)hash_word(1, work->id); /* so that no other server's handle fits */
    return ANAX_OK;
}

anax_status work_open(struct server_queue *queue, uint32_t rounds, struct work **work)
{
    struct work_table *table = &queue->works;
    if (!table->free)
        table->free = atomic_exchange(&table->returned, NULL);
    if (!table->free)
        TRY(add_slot(queue));
    struct work *slot = *work = table->free;
    table->free = slot->next_free;
    const uint64_t before = load_relaxed(&slot->committed);
    store_release(&slot->before, before);
    store_release(&slot->last, before + rounds);
    store_relaxed(&slot->waited, before);
    store_release(&slot->handle, HANDLE_MARK | (uint64_t)++slot->uses << USE_SHIFT |
                                     (uint64_t)queue->index << SLOT_BITS | slot->index);
    return ANAX_OK;
}

static COLD anax_status refuse_handle(anax_server_handle handle)
{
    return REFUSE("the handle %#llx is stale or is not this server's; a handle ends with its last "
                  "wait or its release",
                  (unsigned long long)handle);
}

anax_status work_find(anax_server *server, anax_server_handle handle, struct use *use)
{
    TRY(check_server(server));
    const uint32_t index = handle % (1 << SLOT_BITS);
    const int queue = (int)((handle >> SLOT_BITS) % ANAX_MAX_QUEUES);
    struct work *work = handle && queue < server->queue_count && index < MOST_SLOTS
                            ? work_at(&server->queues[queue].works, index)
                            : NULL;
    if (!work || load_acquire(&work->handle) != handle)
        return refuse_handle(handle);
    *use = (struct use){work, load_acquire(&work->before), load_acquire(&work->last)};
    /* If it is still the same use, those were its numbers. */
    return load_acquire(&work->handle) == handle ? ANAX_OK : refuse_handle(handle);
}

anax_status work_close(struct work *work, anax_server_handle handle)
{
    uint64_t expected = handle;
    if (!atomic_compare_exchange_strong(&work->handle, &expected, 0))
        return refuse_handle(handle);
    struct work_table *table = &work->queue->works;
    struct work *newest = load_relaxed(&table->returned);
    do
        work->next_free = newest;
    while (!atomic_compare_exchange_weak(&table->returned, &newest, work));
    return ANAX_OK;
}

void work_forget_rounds(struct work *work)
{
    batch_release(work->batch);
    free(work->rounds);
    work->batch = NULL;
    work->rounds = NULL;
}

void work_table_free(struct work_table *table)
{
    for (uint32_t i = 0; i < table->count; i++)
        work_forget_rounds(work_at(table, i));
    for (int i = 0; i < WORK_CHUNKS; i++)
        free(load_relaxed(&table->chunks[i]));
}
