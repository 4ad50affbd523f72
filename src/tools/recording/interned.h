/* Growing arrays, and tables that store each byte string once. */
#ifndef ANAX_TOOLS_RECORDING_INTERNED_H
#define ANAX_TOOLS_RECORDING_INTERNED_H

#include "base/error.h"
#include "tools/recording/recording.h"

COLD anax_status enlarge_array(void *array, size_t *capacity, size_t wanted, size_t item_bytes);

/* Makes room for `wanted` items. `array` is the address of the pointer to them. */
static inline anax_status reserve_items(void *array, size_t *capacity, size_t wanted,
                                        size_t item_bytes)
{
    return LIKELY(wanted <= *capacity) ? ANAX_OK
                                       : enlarge_array(array, capacity, wanted, item_bytes);
}

#define RESERVE_ITEMS(array, capacity, wanted)                                                     \
    reserve_items(&(array), &(capacity), wanted, sizeof *(array))

/* Gives the number of a string, which is the old `count` if it is new. A table starts as zeros.
 * Strings are padded with zeros to whole 8-byte words, and compared with their padding. */
anax_status intern(struct interned *table, const void *bytes, size_t length, uint32_t *index);

void interned_free(struct interned *table);

/* Valid until the table grows. */
static inline const void *interned_at(const struct interned *table, uint32_t index)
{
    return table->bytes + table->starts[index];
}

static inline size_t interned_length(const struct interned *table, uint32_t index)
{
    return table->starts[index + 1] - table->starts[index];
}

#endif
