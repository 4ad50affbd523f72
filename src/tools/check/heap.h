/* Memory for one check, and the two containers that it is built from.
 *
 * A check can do nothing useful once memory has run out. So allocations never return NULL: they
 * jump to `escape`, whose owner then releases the whole heap. */
#ifndef ANAX_TOOLS_CHECK_HEAP_H
#define ANAX_TOOLS_CHECK_HEAP_H

#include "base/common.h"

#include <setjmp.h>

struct heap {
    struct heap_block *blocks;
    jmp_buf *escape;
};

/* The memory is zeroed. */
void *heap_allocate(struct heap *heap, size_t count, size_t size) __attribute__((returns_nonnull));
void heap_free(void *memory); /* NULL is allowed */
void heap_release(struct heap *heap);
_Noreturn void heap_give_up(const struct heap *heap);

/* Starts as zeros. Growing moves the items. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

void *heap_grow(struct heap *heap, void *items, uint32_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* Adds an item, not initialised, and evaluates to its address. */
#define VECTOR_ADD(heap, vector)                                                                   \
    (UNLIKELY(!(vector)->items || (vector)->count == (vector)->capacity)                           \
         ? (void)((vector)->items = heap_grow(heap, (vector)->items, &(vector)->capacity,          \
                                              sizeof(__typeof__(*(vector)->items))))               \
         : (void)0,                                                                                \
     &(vector)->items[(vector)->count++])

#define VECTOR_LAST(vector) (&(vector)->items[(vector)->count - 1])

#define VECTOR_FREE(vector)                                                                        \
    (heap_free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

struct key {
    uint64_t high, low;
};

static inline uint64_t key_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* A hash table from keys to numbers other than 0. Starts as zeros. */
struct index {
    struct index_entry *entries;
    size_t count, capacity;
};

/* 0 if the key is absent. */
uint32_t index_get(const struct index *index, struct key key);

/* The key is absent. */
void index_put(struct heap *heap, struct index *index, struct key key, uint32_t value);

#endif
