#include "transport/net/pool.h"

#include "base/error.h"

#include <stdlib.h>
#include <sys/mman.h>

struct slab {
    struct slab *next;
    char *buffers;
    struct registration registration;
    struct operation operations[];
};

void pool_init(struct pool *pool, size_t buffer_bytes, int per_slab, struct endpoint *registrar)
{
    *pool = (struct pool){round_up(buffer_bytes, LINE_PAIR), per_slab, registrar,
                          LIST_INIT(pool->spare), NULL};
}

static size_t slab_bytes(const struct pool *pool)
{
    return pool->buffer_bytes * (size_t)pool->per_slab;
}

void pool_destroy(struct pool *pool)
{
    for (struct slab *slab = pool->slabs, *next; slab; slab = next) {
        next = slab->next;
        endpoint_deregister(&slab->registration);
        if (slab->buffers)
            munmap(slab->buffers, slab_bytes(pool));
        free(slab);
    }
}

static anax_status add_buffers(const struct pool *pool, struct slab *slab)
{
    void *buffers =
        mmap(NULL, slab_bytes(pool), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffers == MAP_FAILED)
        return FAIL_ERRNO("get buffers for the network");
    slab->buffers = buffers;
    madvise(buffers, slab_bytes(pool), MADV_DONTFORK); /* a NIC may go on using these very pages */
    return pool->registrar ? endpoint_register(pool->registrar, buffers, slab_bytes(pool), false,
                                               &slab->registration)
                           : ANAX_OK;
}

static COLD anax_status grow(struct pool *pool)
{
    struct slab *slab = calloc(1, sizeof *slab + (size_t)pool->per_slab * sizeof(struct operation));
    if (!slab)
        return OUT_OF_MEMORY("buffers for the network");
    slab->next = pool->slabs;
    pool->slabs = slab;
    if (pool->buffer_bytes)
        TRY(add_buffers(pool, slab));
    for (int i = 0; i < pool->per_slab; i++) {
        struct operation *operation = &slab->operations[i];
        operation->pool = pool;
        operation->transfer = (struct transfer){
            .buffer = slab->buffers ? slab->buffers + (size_t)i * pool->buffer_bytes : NULL,
            .descriptor = slab->registration.descriptor,
            .context = &operation->context};
        list_append(&pool->spare, &operation->link);
    }
    return ANAX_OK;
}

anax_status pool_take(struct pool *pool, enum operation_kind kind, struct peer_link *link,
                      struct operation **operation)
{
    if (UNLIKELY(list_empty(&pool->spare)))
        TRY(grow(pool));
    /* The last to return is the likeliest to be in the cache. */
    struct operation *taken = CONTAINER_OF(pool->spare.previous, struct operation, link);
    list_remove(&taken->link);
    taken->kind = kind;
    taken->peer_link = link;
    taken->number = 0;
    taken->follows_reads = taken->is_awaited = taken->is_lost = false;
    store_relaxed(&taken->is_done, 0);
    *operation = taken;
    return ANAX_OK;
}

void pool_return(struct operation *operation)
{
    list_append(&operation->pool->spare, &operation->link);
}
