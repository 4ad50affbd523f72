/* A priority queue of numbered things, each with one key that may change.
 *
 * It is a quicksort that is put off for as long as possible. Only the next few appointments are in
 * order, and the others lie in unsorted piles, each earlier and about half as large as the one
 * before. Unlike a heap, that reads memory in sequence, and can tell what is coming up. A change of
 * key makes a new appointment, and leaves the old one to be thrown away when it turns up. */
#ifndef ANAX_TOOLS_SIM_AGENDA_H
#define ANAX_TOOLS_SIM_AGENDA_H

#include "tools/check/heap.h"

enum {
    AGENDA_FORESIGHT = 8, /* appointments that are kept in order, if there are that many */
    AGENDA_FRONT = 64     /* and the most that are */
};

struct appointment {
    double key;
    uint32_t ticket; /* it holds while this is the ticket of `id` */
    uint32_t id;
};

struct pile {
    struct appointment floor; /* none in it is earlier, and all in later piles and the front are */
    VECTOR(struct appointment) entries;
};

/* Starts as zeros. */
struct agenda {
    VECTOR(uint32_t) tickets;  /* by id */
    VECTOR(struct pile) piles; /* those from `depth` on are empty, and kept for their memory */
    uint32_t depth;
    uint32_t front_count;
    size_t piled;                           /* appointments, void ones too */
    struct appointment front[AGENDA_FRONT]; /* in order; the last is the earliest */
};

/* Adds `id`, or changes its key. A negative key counts as 0. Equal keys come in the order of their
 * ids. */
void agenda_set(struct heap *heap, struct agenda *agenda, uint32_t id, double key);

/* `id` may be absent. */
static inline void agenda_remove(struct agenda *agenda, uint32_t id)
{
    if (id < agenda->tickets.count)
        agenda->tickets.items[id]++;
}

void agenda_clear(struct agenda *agenda);

/* The appointment with the least key, until the agenda changes; NULL if there is none. */
const struct appointment *agenda_first(struct heap *heap, struct agenda *agenda);

/* A guess at what comes `distance` places after the first. It may be NULL, or void by now. */
static inline const struct appointment *agenda_foresee(const struct agenda *agenda,
                                                       uint32_t distance)
{
    return distance < agenda->front_count ? &agenda->front[agenda->front_count - 1 - distance]
                                          : NULL;
}

#endif
