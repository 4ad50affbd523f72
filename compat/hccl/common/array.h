/* An array that grows at its end. Zeros are an empty one. */
#ifndef ANAX_HCCL_COMMON_ARRAY_H
#define ANAX_HCCL_COMMON_ARRAY_H

#include "common/result.h"

#include <stdlib.h>
#include <string.h>

struct array {
    void *items;
    size_t count, capacity;
};

/* All items of an array have the same `bytes`. */
static inline anax_status array_add(struct array *array, const void *item, size_t bytes)
{
    if (array->count == array->capacity) {
        const size_t capacity = MAX(2 * array->capacity, 8);
        void *items = reallocarray(array->items, capacity, bytes);
        if (!items)
            return OUT_OF_MEMORY("a list");
        array->items = items;
        array->capacity = capacity;
    }
    memcpy((char *)array->items + array->count++ * bytes, item, bytes);
    return ANAX_OK;
}

static inline void array_free(struct array *array)
{
    free(array->items);
    *array = (struct array){0};
}

#endif
