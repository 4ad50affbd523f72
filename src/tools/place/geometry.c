#include "tools/place/geometry.h"

#include <stdlib.h>
#include <string.h>

/* A key to sort by, with the item in its low bits. */
enum { ITEM_BITS = 23 };
_Static_assert(ANAX_MAX_TRAFFIC_RANKS < 1 << ITEM_BITS, "an item holds any vertex");

static uint64_t keyed(uint64_t key, int item)
{
    return key << ITEM_BITS | (uint64_t)item;
}

static int item_of(uint64_t keyed_item)
{
    return (int)(keyed_item & ((1 << ITEM_BITS) - 1));
}

static int compare_keys(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static int coordinate(const anax_pattern *pattern, int rank, int dimension)
{
    for (int d = pattern->dimensions - 1; d > dimension; d--)
        rank /= pattern->extents[d];
    return rank % pattern->extents[dimension];
}

/* ---- Bisection ---- */

struct bisection {
    const struct graph *graph;
    const int *sizes;
    int dimensions;
    /* The vertices in their order along each dimension. Those of a region are the same range in
     * all of them, and `part` holds the start of that range until the region is one part. */
    int *sorted;
    int *part;
    int *position;  /* scratch for each vertex */
    uint64_t *deck; /* the parts; those of a region are a range */
    uint64_t dice;  /* 0 for the plain variant */
};

struct region {
    int first, count;
    int first_part, parts;
};

static int *sorted_along(const struct bisection *bisection, int dimension)
{
    return bisection->sorted + (size_t)dimension * (size_t)bisection->graph->count;
}

static int roll(struct bisection *bisection, int sides)
{
    return (int)(roll_dice(&bisection->dice) * (uint64_t)sides >> 32);
}

/* Finds the cuts after the first `count` vertices along a dimension, and before the last. */
static void cuts_along(struct bisection *bisection, const struct region *region, int dimension,
                       int count, int64_t cuts[2])
{
    const int *vertices = sorted_along(bisection, dimension) + region->first;
    const struct graph *graph = bisection->graph;
    const int rest = region->count - count;

    cuts[0] = cuts[1] = 0;
    for (int i = 0; i < region->count; i++)
        bisection->position[vertices[i]] = i;
    for (int i = 0; i < MAX(count, rest); i++) {
        for (const struct arc *arc = arcs_of(graph, vertices[i]);
             arc < arcs_of(graph, vertices[i] + 1); arc++) {
            const int other = bisection->position[arc->to];
            if (bisection->part[arc->to] != region->first)
                continue;
            cuts[0] += i < count && other >= count ? arc->weight : 0;
            cuts[1] += i < rest && other >= rest ? arc->weight : 0;
        }
    }
}

/* Brings the `count` vertices at one end of a dimension to the front of the region. */
static void split(struct bisection *bisection, const struct region *region, int dimension,
                  bool from_end, int count)
{
    const int *along = sorted_along(bisection, dimension) + region->first;
    int *others = bisection->position;

    for (int i = 0; i < region->count; i++)
        if (from_end ? i < region->count - count : i >= count)
            bisection->part[along[i]] = region->first + count;
    for (int d = 0; d < bisection->dimensions; d++) {
        int *vertices = sorted_along(bisection, d) + region->first;
        int front = 0, back = 0;
        for (int i = 0; i < region->count; i++) {
            if (bisection->part[vertices[i]] == region->first)
                vertices[front++] = vertices[i];
            else
                others[back++] = vertices[i];
        }
        memcpy(vertices + front, others, (size_t)back * sizeof *others);
    }
}

static void bisect(struct bisection *bisection, struct region region)
{
    struct region front = {region.first, 0, region.first_part, region.parts / 2};
    int64_t least = INT64_MAX;
    int best = 0;

    if (region.parts == 1)
        return;
    /* Thirds suit some counts of parts better than halves do. */
    if (bisection->dice && region.parts > 2 && roll(bisection, 2))
        front.parts = (region.parts + 1) / 3;
    for (int i = 0; i < front.parts; i++)
        front.count += bisection->sizes[item_of(bisection->deck[front.first_part + i])];
    for (int d = 0; d < bisection->dimensions; d++) {
        int64_t cuts[2];
        cuts_along(bisection, &region, d, front.count, cuts);
        for (int end = 0; end < 2; end++) {
            /* The cheapest cut now is not always the cheapest in the end. */
            if (bisection->dice && region.parts > 2)
                cuts[end] += cuts[end] / 64 * roll(bisection, 16);
            if (cuts[end] < least) {
                least = cuts[end];
                best = 2 * d + end;
            }
        }
    }
    split(bisection, &region, best / 2, best % 2, front.count);
    bisect(bisection, front);
    bisect(bisection, (struct region){region.first + front.count, region.count - front.count,
                                      region.first_part + front.parts, region.parts - front.parts});
}

/* By counting, which keeps the order of the vertices within a plane. */
static void sort_along(const anax_pattern *pattern, const int *ranks, int count, int dimension,
                       int *starts, int *sorted)
{
    memset(starts, 0, ((size_t)pattern->extents[dimension] + 1) * sizeof *starts);
    for (int v = 0; v < count; v++)
        starts[coordinate(pattern, ranks[v], dimension) + 1]++;
    for (int at = 1; at < pattern->extents[dimension]; at++)
        starts[at] += starts[at - 1];
    for (int v = 0; v < count; v++)
        sorted[starts[coordinate(pattern, ranks[v], dimension)]++] = v;
}

anax_status bisect_grid(const struct graph *graph, const anax_pattern *pattern, const int *ranks,
                        const struct parts *parts, unsigned variant, int *part)
{
    const size_t count = (size_t)graph->count;
    size_t scratch = count;

    for (int d = 0; d < pattern->dimensions; d++)
        scratch = MAX(scratch, (size_t)pattern->extents[d] + 1);

    int *position = calloc(scratch + (size_t)pattern->dimensions * count, sizeof *position);
    if (!position)
        return OUT_OF_MEMORY("a grid");
    struct bisection bisection = {
        .graph = graph,
        .sizes = parts->sizes,
        .dimensions = pattern->dimensions,
        .part = memset(part, 0, count * sizeof *part),
        .position = position,
        .sorted = position + scratch,
        .deck = calloc((size_t)parts->count, sizeof(uint64_t)),
        .dice = variant * UINT64_C(0x9e3779b97f4a7c15),
    };
    const bool has_memory = bisection.deck;
    if (has_memory) {
        for (int d = 0; d < pattern->dimensions; d++)
            sort_along(pattern, ranks, graph->count, d, bisection.position,
                       sorted_along(&bisection, d));
        for (int p = 0; p < parts->count; p++)
            bisection.deck[p] = keyed(variant ? (uint64_t)roll(&bisection, 1 << 30) : 0, p);
        qsort(bisection.deck, (size_t)parts->count, sizeof *bisection.deck, compare_keys);
        bisect(&bisection, (struct region){0, graph->count, 0, parts->count});
        for (int i = 0, at = 0; i < parts->count; i++)
            for (const int end = at + parts->sizes[item_of(bisection.deck[i])]; at < end; at++)
                part[bisection.sorted[at]] = item_of(bisection.deck[i]);
    }
    free(bisection.position);
    free(bisection.deck);
    return has_memory ? ANAX_OK : OUT_OF_MEMORY("dividing a grid");
}

/* ---- Tiles ---- */

/* Chooses the sides from dimension `d` on, and returns the bytes of a rank that stay in the box.
 * That is negative if no box of that volume fits. */
static double choose_box(const anax_pattern *pattern, int d, int volume, int *sides)
{
    double most = -1;

    if (d == pattern->dimensions)
        return volume == 1 ? 0 : -1;
    for (int side = 1; side <= MIN(volume, pattern->extents[d]); side++) {
        int rest[ANAX_MAX_DIMENSIONS] = {0};
        const double further =
            volume % side == 0 ? choose_box(pattern, d + 1, volume / side, rest) : -1;
        const bool closes = side > 1 && side == pattern->extents[d] && !pattern->is_open;
        const double kept = further + pattern->bytes[d] * (closes ? 1 : 1 - 1.0 / side);

        if (further >= 0 && kept > most) {
            most = kept;
            memcpy(sides, rest, sizeof rest);
            sides[d] = side;
        }
    }
    return most;
}

anax_status tile_grid(const struct graph *graph, const anax_pattern *pattern, const int *ranks,
                      const struct parts *parts, int *part)
{
    const int volume = parts->sizes[0];
    int sides[ANAX_MAX_DIMENSIONS] = {0};

    if (choose_box(pattern, 0, volume, sides) < 0) {
        fill_in_turn(parts, NULL, part);
        return ANAX_OK;
    }

    uint64_t *keys = calloc((size_t)graph->count, sizeof *keys);
    int *vertices = calloc((size_t)graph->count, sizeof *vertices);
    const bool has_memory = keys && vertices;
    if (has_memory) {
        int whole = 0, broken = graph->count;

        for (int v = 0; v < graph->count; v++) {
            uint64_t tile = 0;
            for (int d = 0; d < pattern->dimensions; d++)
                tile = tile * (uint64_t)pattern->extents[d] +
                       (uint64_t)(coordinate(pattern, ranks[v], d) / MAX(sides[d], 1));
            keys[v] = keyed(tile, v);
        }
        qsort(keys, (size_t)graph->count, sizeof *keys, compare_keys);
        for (int start = 0, end = 0; start < graph->count; start = end) {
            while (end < graph->count && keys[end] >> ITEM_BITS == keys[start] >> ITEM_BITS)
                end++;
            for (int i = start; i < end; i++)
                vertices[end - start == volume ? whole++ : --broken] = item_of(keys[i]);
        }
        fill_in_turn(parts, vertices, part);
    }
    free(keys);
    free(vertices);
    return has_memory ? ANAX_OK : OUT_OF_MEMORY("dividing a grid");
}
