/* Vector clocks: for each stream, how many of its tasks are known to be over.
 *
 * A clock is a tree of counted nodes, which clocks share. So a copy costs nothing, a join visits
 * only the subtrees that differ, and memory goes back as soon as nobody can ask about a clock. */
#ifndef ANAX_TOOLS_CHECK_CLOCK_H
#define ANAX_TOOLS_CHECK_CLOCK_H

#include "tools/check/heap.h"

enum { CLOCK_FAN_BITS = 4, CLOCK_FAN = 1 << CLOCK_FAN_BITS };

/* A node's number. 0 is the clock that knows nothing. */
typedef uint32_t vector_clock;

struct clock_node {
    uint32_t slots[CLOCK_FAN]; /* ticks in a leaf, and otherwise nodes */
    uint32_t users;
};

struct clocks {
    struct heap *heap;
    VECTOR(struct clock_node) nodes;
    uint32_t spare; /* a list, through slot 0 */
    int height;     /* levels above the leaves */
};

void clocks_init(struct clocks *clocks, struct heap *heap, uint32_t streams);

static inline uint32_t clock_get(const struct clocks *clocks, vector_clock clock, uint32_t stream)
{
    for (int level = clocks->height; level >= 0; level--)
        clock = clocks->nodes.items[clock].slots[(stream >> level * CLOCK_FAN_BITS) % CLOCK_FAN];
    return clock;
}

/* Every copy is released once. */
static inline vector_clock clock_copy(struct clocks *clocks, vector_clock clock)
{
    clocks->nodes.items[clock].users += clock != 0;
    return clock;
}

void clock_release(struct clocks *clocks, vector_clock clock);

/* Adds to `*clock` that `stream` has reached `tick`, and `other`, which is what it knew then. */
void clock_join(struct clocks *clocks, vector_clock *clock, vector_clock other, uint32_t stream,
                uint32_t tick);

#endif
