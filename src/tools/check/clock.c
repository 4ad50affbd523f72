#include "tools/check/clock.h"

#include <string.h>

void clocks_init(struct clocks *clocks, struct heap *heap, uint32_t streams)
{
    *clocks = (struct clocks){heap, .height = MAX(ceil_log2(streams) - 1, 0) / CLOCK_FAN_BITS};
    *VECTOR_ADD(heap, &clocks->nodes) = (struct clock_node){{0}, 0};
}

/* The new node has no user yet. `slots` must not lie in a node, since those may move. */
static uint32_t make_node(struct clocks *clocks, const uint32_t *slots, int level)
{
    uint32_t node = clocks->spare;
    if (node) {
        clocks->spare = clocks->nodes.items[node].slots[0];
    } else {
        node = clocks->nodes.count;
        VECTOR_ADD(clocks->heap, &clocks->nodes)->users = 0;
    }
    memcpy(clocks->nodes.items[node].slots, slots, CLOCK_FAN * sizeof *slots);
    for (int i = 0; level > 0 && i < CLOCK_FAN; i++)
        clock_copy(clocks, slots[i]);
    return node;
}

static void release_node(struct clocks *clocks, uint32_t node, int level)
{
    struct clock_node *released = &clocks->nodes.items[node];
    if (!node || --released->users)
        return;
    for (int i = 0; level > 0 && i < CLOCK_FAN; i++)
        release_node(clocks, released->slots[i], level - 1);
    released->slots[0] = clocks->spare;
    clocks->spare = node;
}

void clock_release(struct clocks *clocks, vector_clock clock)
{
    release_node(clocks, clock, clocks->height);
}

/* Gives one of the two nodes wherever that will do, which is what keeps clocks shared. */
static uint32_t merge(struct clocks *clocks, uint32_t a, uint32_t b, int level)
{
    const struct clock_node x = clocks->nodes.items[a], y = clocks->nodes.items[b];
    uint32_t slots[CLOCK_FAN];
    for (int i = 0; i < CLOCK_FAN; i++)
        slots[i] = MAX(x.slots[i], y.slots[i]);
    for (int i = 0; level > 0 && i < CLOCK_FAN; i++)
        if (x.slots[i] != y.slots[i] && x.slots[i] && y.slots[i])
            slots[i] = merge(clocks, x.slots[i], y.slots[i], level - 1);
    const bool is_a = memcmp(slots, x.slots, sizeof slots) == 0;
    const bool is_b = memcmp(slots, y.slots, sizeof slots) == 0;
    if (is_a && is_b)
        return MIN(a, b);
    return is_a ? a : is_b ? b : make_node(clocks, slots, level);
}

/* Takes over the caller's use of `node`, and gives it one of the result. */
static uint32_t set_tick(struct clocks *clocks, uint32_t node, int level, uint32_t stream,
                         uint32_t tick)
{
    if (clocks->nodes.items[node].users != 1) {
        const struct clock_node shared = clocks->nodes.items[node];
        release_node(clocks, node, level);
        node = clock_copy(clocks, make_node(clocks, shared.slots, level));
    }
    const uint32_t slot = (stream >> level * CLOCK_FAN_BITS) % CLOCK_FAN;
    if (level > 0)
        tick = set_tick(clocks, clocks->nodes.items[node].slots[slot], level - 1, stream, tick);
    clocks->nodes.items[node].slots[slot] = tick;
    return node;
}

void clock_join(struct clocks *clocks, vector_clock *clock, vector_clock other, uint32_t stream,
                uint32_t tick)
{
    if (clock_get(clocks, *clock, stream) >= tick)
        return;
    const vector_clock merged = clock_copy(clocks, merge(clocks, *clock, other, clocks->height));
    clock_release(clocks, *clock);
    *clock = set_tick(clocks, merged, clocks->height, stream, tick);
}
