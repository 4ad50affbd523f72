#include "common/handle.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

/* A handle is a slot's index, and above that the number of times that the slot has been used. */
enum { INDEX_BITS = 20, SLOTS = 1 << INDEX_BITS, FRESH_SLOTS = 1024 };

static struct slot {
    _Atomic uint64_t key; /* the kind above the handle; no kind while the slot is free */
    union {
        void *object;
        uint32_t next_free;
    };
} slots[SLOTS]; /* only the pages in use exist */

/* Freed slots wait in line, so that a handle comes round again only after millions of others. */
static struct {
    pthread_mutex_t mutex;
    uint32_t used, free_count, first_free, last_free;
} table = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static uint64_t key_of(enum kind kind, uint32_t handle)
{
    return (uint64_t)kind << 32 | handle;
}

static bool take_slot_locked(uint32_t *index)
{
    if (table.free_count < FRESH_SLOTS && table.used < SLOTS) {
        *index = table.used++;
        return true;
    }
    if (!table.free_count)
        return false;
    *index = table.first_free;
    table.first_free = slots[*index].next_free;
    table.free_count--;
    return true;
}

anax_status handle_open(enum kind kind, void *object, uint32_t *handle)
{
    uint32_t index;
    pthread_mutex_lock(&table.mutex);
    const bool has_slot = take_slot_locked(&index);
    pthread_mutex_unlock(&table.mutex);
    if (!has_slot)
        return FAIL(ANAX_ERR_MEMORY, "all %d handles of the process are in use", SLOTS);
    struct slot *slot = &slots[index];
    const uint32_t uses = (uint32_t)atomic_load(&slot->key) >> INDEX_BITS;
    *handle = (uses % (UINT32_MAX >> INDEX_BITS) + 1) << INDEX_BITS | index;
    slot->object = object;
    atomic_store(&slot->key, key_of(kind, *handle));
    return ANAX_OK;
}

void handle_close(uint32_t handle)
{
    const uint32_t index = handle % SLOTS;
    if (!handle)
        return;
    atomic_store(&slots[index].key, handle);
    pthread_mutex_lock(&table.mutex);
    if (table.free_count++)
        slots[table.last_free].next_free = index;
    else
        table.first_free = index;
    table.last_free = index;
    pthread_mutex_unlock(&table.mutex);
}

void *handle_peek(enum kind kind, uint64_t handle)
{
    const struct slot *slot = &slots[handle % SLOTS];
    const uint64_t key = atomic_load_explicit(&slot->key, memory_order_acquire);
    return handle <= UINT32_MAX && key == key_of(kind, (uint32_t)handle) ? slot->object : NULL;
}

void handle_refuse(enum kind kind, uint64_t handle)
{
    static const char *const names[] = {
        [KIND_COMM] = "communicator",       [KIND_STREAM] = "stream", [KIND_EVENT] = "event",
        [KIND_NOTIFY] = "notify",           [KIND_BINARY] = "binary", [KIND_FUNCTION] = "function",
        [KIND_ARGUMENTS] = "argument list", [KIND_THREAD] = "thread", [KIND_CHANNEL] = "channel",
        [KIND_REGION] = "region",
    };
    if (handle)
        error_format("%#" PRIx64 " names no %s: it was never one, or has been destroyed", handle,
                     names[kind]);
    else
        error_format("the %s is NULL", names[kind]);
}
