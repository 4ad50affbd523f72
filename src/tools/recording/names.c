#include "base/hash.h"
#include "tools/recording/scribe.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 64 };

struct name_slot {
    uint64_t first, second;
    uint32_t index;
    bool is_used;
};

static struct name_slot *find_slot(const struct names *names, uint64_t first, uint64_t second)
{
    for (size_t at = hash_word(hash_word(hash_word(0, first), second), 0);; at++) {
        struct name_slot *slot = &names->slots[at & (names->slot_count - 1)];
        if (!slot->is_used || (slot->first == first && slot->second == second))
            return slot;
    }
}

static COLD anax_status add_slots(struct names *names)
{
    const struct names old = *names;
    const size_t count = MAX(FIRST_SLOTS, 2 * old.slot_count);
    struct name_slot *slots = calloc(count, sizeof *slots);
    if (!slots)
        return OUT_OF_MEMORY("the recording");
    *names = (struct names){slots, old.count, count};
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].is_used)
            *find_slot(names, old.slots[i].first, old.slots[i].second) = old.slots[i];
    free(old.slots);
    return ANAX_OK;
}

anax_status names_find(struct names *names, uint64_t first, uint64_t second, uint32_t **index)
{
    if (UNLIKELY(names->count >= names->slot_count / 2))
        TRY(add_slots(names));
    struct name_slot *slot = find_slot(names, first, second);
    if (!slot->is_used) {
        *slot = (struct name_slot){first, second, RECORDED_NONE, true};
        names->count++;
    }
    *index = &slot->index;
    return ANAX_OK;
}

void names_free(struct names *names)
{
    free(names->slots);
    *names = (struct names){0};
}
