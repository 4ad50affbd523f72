#include "tools/sim/agenda.h"

enum { CHILDREN = 4 }; /* as many entries as fill a cache line */

static void put(struct agenda *agenda, uint32_t at, struct appointment entry)
{
    agenda->entries.items[at] = entry;
    agenda->places.items[entry.id] = at + 1;
}

/* Fills the hole at `at` with `entry`, which moves up or down to where it belongs. */
static void settle(struct agenda *agenda, uint32_t at, struct appointment entry)
{
    const struct appointment *entries = agenda->entries.items;
    const uint32_t count = agenda->entries.count, start = at;
    for (; at > 0 && entry.key < entries[(at - 1) / CHILDREN].key; at = (at - 1) / CHILDREN)
        put(agenda, at, entries[(at - 1) / CHILDREN]);
    for (uint32_t first; at >= start && (first = CHILDREN * at + 1) < count;) {
        uint32_t least = first;
        for (uint32_t child = first + 1; child < MIN(first + CHILDREN, count); child++)
            least = entries[child].key < entries[least].key ? child : least;
        if (entries[least].key >= entry.key)
            break;
        put(agenda, at, entries[least]);
        at = least;
    }
    put(agenda, at, entry);
}

void agenda_set(struct heap *heap, struct agenda *agenda, uint32_t id, double key)
{
    while (agenda->places.count <= id)
        *VECTOR_ADD(heap, &agenda->places) = 0;
    uint32_t place = agenda->places.items[id];
    if (!place) {
        (void)VECTOR_ADD(heap, &agenda->entries);
        place = agenda->entries.count;
    }
    settle(agenda, place - 1, (struct appointment){key, id});
}

void agenda_remove(struct agenda *agenda, uint32_t id)
{
    const uint32_t place = id < agenda->places.count ? agenda->places.items[id] : 0;
    if (!place)
        return;
    agenda->places.items[id] = 0;
    const struct appointment last = agenda->entries.items[--agenda->entries.count];
    if (last.id != id)
        settle(agenda, place - 1, last);
}

void agenda_clear(struct agenda *agenda)
{
    while (agenda->entries.count)
        agenda->places.items[agenda->entries.items[--agenda->entries.count].id] = 0;
}
