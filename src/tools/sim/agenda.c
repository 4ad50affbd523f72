#include "tools/sim/agenda.h"

#include <string.h>

enum { SMALL_PILE = 20 }; /* is sorted rather than split */

_Static_assert(AGENDA_FORESIGHT + SMALL_PILE <= AGENDA_FRONT, "a small pile fits in the front");

__extension__ typedef unsigned __int128 precedence;

/* Doubles without a sign are in the order of their bits. So appointments compare as one number,
 * with no branch to mispredict; and no two are equal, so a split always makes headway. */
static ALWAYS_INLINE precedence precedence_of(const struct appointment *entry)
{
    uint64_t bits;
    memcpy(&bits, &entry->key, sizeof bits);
    return (precedence)bits << 64 | key_pair(entry->id, entry->ticket);
}

static ALWAYS_INLINE bool is_before(struct appointment a, struct appointment b)
{
    return precedence_of(&a) < precedence_of(&b);
}

static bool holds(const struct agenda *agenda, struct appointment entry)
{
    return entry.ticket == agenda->tickets.items[entry.id];
}

static struct pile *last_pile(const struct agenda *agenda)
{
    return &agenda->piles.items[agenda->depth - 1];
}

static void add_pile(struct heap *heap, struct agenda *agenda)
{
    if (agenda->depth == agenda->piles.count)
        *VECTOR_ADD(heap, &agenda->piles) = (struct pile){0};
    agenda->depth++;
    last_pile(agenda)->entries.count = 0;
}

/* ---- Adding ---- */

/* Moves the later half of the front to the last pile. */
static void spill_front(struct heap *heap, struct agenda *agenda)
{
    enum { HALF = AGENDA_FRONT / 2 };
    if (!agenda->depth)
        add_pile(heap, agenda);
    struct pile *pile = last_pile(agenda);
    for (int i = 0; i < HALF; i++)
        *VECTOR_ADD(heap, &pile->entries) = agenda->front[i];
    pile->floor = agenda->front[HALF - 1];
    agenda->piled += HALF;
    agenda->front_count -= HALF;
    memmove(agenda->front, agenda->front + HALF, agenda->front_count * sizeof *agenda->front);
}

/* Puts `entry` among `count` appointments that are in the order of the front. */
static void insert_in_order(struct appointment *entries, uint32_t count, struct appointment entry)
{
    for (; count > 0 && is_before(entries[count - 1], entry); count--)
        entries[count] = entries[count - 1];
    entries[count] = entry;
}

static void drop_void_appointments(struct agenda *agenda)
{
    agenda->piled = 0;
    for (struct pile *pile = agenda->piles.items; pile <= last_pile(agenda); pile++) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < pile->entries.count; i++) {
            const struct appointment entry = pile->entries.items[i];
            pile->entries.items[kept] = entry;
            kept += holds(agenda, entry);
        }
        pile->entries.count = kept;
        agenda->piled += kept;
    }
}

void agenda_set(struct heap *heap, struct agenda *agenda, uint32_t id, double key)
{
    while (agenda->tickets.count <= id)
        *VECTOR_ADD(heap, &agenda->tickets) = 0;
    const struct appointment entry = {key > 0 ? key : 0, ++agenda->tickets.items[id], id};
    if (agenda->front_count == AGENDA_FRONT)
        spill_front(heap, agenda);
    if (!agenda->depth || is_before(entry, last_pile(agenda)->floor)) {
        insert_in_order(agenda->front, agenda->front_count++, entry);
        return;
    }
    struct pile *pile = agenda->piles.items;
    while (is_before(entry, pile->floor))
        pile++;
    *VECTOR_ADD(heap, &pile->entries) = entry;
    if (++agenda->piled > 2 * (size_t)agenda->tickets.count)
        drop_void_appointments(agenda);
}

void agenda_clear(struct agenda *agenda)
{
    agenda->depth = agenda->front_count = 0;
    agenda->piled = 0;
}

/* ---- Finding the first ---- */

static struct appointment median_of(struct appointment a, struct appointment b,
                                    struct appointment c)
{
    if (is_before(a, b) == is_before(b, c))
        return b;
    return is_before(a, b) == is_before(a, c) ? c : a;
}

static void split_last_pile(struct heap *heap, struct agenda *agenda)
{
    add_pile(heap, agenda);
    struct pile *early = last_pile(agenda), *late = early - 1;
    const uint32_t count = late->entries.count;
    while (early->entries.capacity < count)
        early->entries.items = heap_grow(heap, early->entries.items, &early->entries.capacity,
                                         sizeof(struct appointment));
    struct appointment *all = late->entries.items, *earlier = early->entries.items;
    const struct appointment pivot =
        median_of(all[count / 4], all[count / 2], all[count - count / 4]);
    struct appointment *moved = earlier, *kept = all;
    for (const struct appointment *entry = all; entry < all + count; entry++) {
        const size_t is_early = precedence_of(entry) < precedence_of(&pivot);
        memcpy(moved, entry, sizeof *entry); /* it stays in one of the two */
        memmove(kept, entry, sizeof *entry);
        moved += is_early;
        kept += 1 - is_early;
    }
    early->entries.count = (uint32_t)(moved - earlier);
    late->entries.count = (uint32_t)(kept - all);
    early->floor = late->floor;
    late->floor = pivot;
}

static void sort_last_pile_into_front(struct agenda *agenda)
{
    const struct pile *pile = last_pile(agenda);
    struct appointment *front = agenda->front, waiting[AGENDA_FORESIGHT];
    uint32_t count = 0;
    memcpy(waiting, front, sizeof waiting);
    for (uint32_t i = 0; i < pile->entries.count; i++)
        if (holds(agenda, pile->entries.items[i]))
            insert_in_order(front, count++, pile->entries.items[i]);
    memcpy(front + count, waiting, sizeof waiting);
    agenda->front_count += count;
    agenda->piled -= pile->entries.count;
    agenda->depth--;
}

const struct appointment *agenda_first(struct heap *heap, struct agenda *agenda)
{
    while (agenda->front_count && !holds(agenda, agenda->front[agenda->front_count - 1]))
        agenda->front_count--;
    while (agenda->front_count < AGENDA_FORESIGHT && agenda->depth) {
        if (last_pile(agenda)->entries.count > SMALL_PILE)
            split_last_pile(heap, agenda);
        else
            sort_last_pile_into_front(agenda);
    }
    return agenda_foresee(agenda, 0);
}
