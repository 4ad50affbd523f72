#include "tools/recording/interned.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint64_t), FIRST_SLOTS = 64 };

anax_status enlarge_array(void *array, size_t *capacity, size_t wanted, size_t item_bytes)
{
    const size_t count = MAX(wanted, *capacity + *capacity / 2 + 8);
    void *items;
    memcpy((void *)&items, array, sizeof items);
    items = reallocarray(items, count, item_bytes);
    if (!items)
        return OUT_OF_MEMORY("the recording");
    memcpy(array, (const void *)&items, sizeof items);
    *capacity = count;
    return ANAX_OK;
}

static uint64_t hash_words(const char *bytes, size_t length)
{
    uint64_t digest = length;
    for (size_t at = 0; at < length; at += WORD) {
        uint64_t word;
        memcpy(&word, bytes + at, WORD);
        digest = hash_word(digest, word);
    }
    return hash_word(digest, 0);
}

/* The slot that holds the string's number plus one, or else the empty slot where that belongs. */
static uint32_t *find_slot(const struct interned *table, const char *bytes, size_t length)
{
    for (size_t at = hash_words(bytes, length);; at++) {
        uint32_t *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot || (interned_length(table, *slot - 1) == length &&
                       memcmp(interned_at(table, *slot - 1), bytes, length) == 0))
            return slot;
    }
}

static COLD anax_status add_slots(struct interned *table)
{
    const size_t count = MAX(FIRST_SLOTS, 2 * table->slot_count);
    uint32_t *slots = count <= UINT32_MAX ? calloc(count, sizeof *slots) : NULL;
    if (!slots)
        return OUT_OF_MEMORY("the recording");
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    for (uint32_t i = 0; i < table->count; i++)
        *find_slot(table, interned_at(table, i), interned_length(table, i)) = i + 1;
    return ANAX_OK;
}

anax_status intern(struct interned *table, const void *bytes, size_t length, uint32_t *index)
{
    const size_t start = table->count ? table->starts[table->count] : 0;
    const size_t padded = round_up(length, WORD);
    if (UNLIKELY(table->count >= table->slot_count / 2))
        TRY(add_slots(table));
    TRY(RESERVE_ITEMS(table->bytes, table->byte_capacity, start + padded + WORD));
    TRY(RESERVE_ITEMS(table->starts, table->start_capacity, (size_t)table->count + 2));
    /* It is padded where it would stay. */
    char *copy = table->bytes + start;
    memcpy(copy, bytes, length);
    memset(copy + length, 0, WORD);
    uint32_t *slot = find_slot(table, copy, padded);
    if (!*slot) {
        table->starts[table->count] = start;
        table->starts[table->count + 1] = start + padded;
        *slot = ++table->count;
    }
    *index = *slot - 1;
    return ANAX_OK;
}

void interned_free(struct interned *table)
{
    free(table->bytes);
    free(table->starts);
    free(table->slots);
    *table = (struct interned){0};
}
