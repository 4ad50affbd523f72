/* A priority queue of numbered things, each with one key that may change. */
#ifndef ANAX_TOOLS_SIM_AGENDA_H
#define ANAX_TOOLS_SIM_AGENDA_H

#include "tools/check/heap.h"

struct appointment {
    double key;
    uint32_t id;
};

/* Starts as zeros. */
struct agenda {
    VECTOR(struct appointment) entries; /* a heap; the first has the least key */
    VECTOR(uint32_t) places;            /* by id: 1 + its place in `entries`, or 0 */
};

/* Adds `id`, or changes its key. */
void agenda_set(struct heap *heap, struct agenda *agenda, uint32_t id, double key);

/* `id` may be absent. */
void agenda_remove(struct agenda *agenda, uint32_t id);

void agenda_clear(struct agenda *agenda);

#endif
