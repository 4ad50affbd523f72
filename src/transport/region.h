/* One address space: which of Anax's memory an address lies in, found with two loads. */
#ifndef ANAX_TRANSPORT_REGION_H
#define ANAX_TRANSPORT_REGION_H

#include "base/atomics.h"

enum { GRANULE_SHIFT = 21, LEAF_SHIFT = 14, ADDRESS_BITS = 48 };
#define GRANULE ((size_t)1 << GRANULE_SHIFT)

/* Equal parts, one per rank in a window and a single one otherwise. Unused addresses lie before,
 * between and after them, so that a range which strays is caught. */
struct region {
    char *base;
    size_t bytes;   /* of each part */
    unsigned shift; /* parts start 2^shift bytes apart */
    int parts;
    int first_rank; /* the owner of part 0, or -1 */
    bool is_window;
    bool is_lendable;
    bool is_virtual; /* there is no memory behind it */
    bool *is_remote; /* by part: it is on another host, and inaccessible. NULL if none is */
    uint64_t id;     /* its name among ranks */
    uint64_t job;    /* a window's communicator */
    char *reservation;
    size_t reservation_bytes;
};

struct region_leaf {
    struct region *_Atomic granules[1 << LEAF_SHIFT];
};

extern struct region_leaf *_Atomic region_leaves[1 << (ADDRESS_BITS - GRANULE_SHIFT - LEAF_SHIFT)];

struct region region_of_one_part(size_t bytes);
struct region region_of_window(size_t bytes, int ranks, uint64_t job);

/* From `base` to the end of the last part, in whole pages. */
size_t region_span(const struct region *region);

/* Reserves inaccessible addresses, sets `base` and makes them findable. The struct must stay put.
 */
anax_status region_reserve(struct region *region);
void region_release(struct region *region);

/* Leaves the addresses mapped, as ordinary memory. */
void region_unlist(struct region *region);

/* NULL for ordinary memory. */
static ALWAYS_INLINE const struct region *region_find(const void *address)
{
    const uintptr_t granule = (uintptr_t)address >> GRANULE_SHIFT;
    if (UNLIKELY(granule >> LEAF_SHIFT >= LENGTH(region_leaves)))
        return NULL;
    struct region_leaf *leaf = load_acquire(&region_leaves[granule >> LEAF_SHIFT]);
    return leaf ? load_acquire(&leaf->granules[granule % LENGTH(leaf->granules)]) : NULL;
}

static inline char *region_part(const struct region *region, int part)
{
    return region->base + ((size_t)part << region->shift);
}

/* At or above `parts` if the address is before or after them all. */
static inline size_t region_part_of(const struct region *region, const void *address)
{
    return ((uintptr_t)address - (uintptr_t)region->base) >> region->shift;
}

static inline size_t region_offset_of(const struct region *region, const void *address)
{
    return ((uintptr_t)address - (uintptr_t)region->base) & (((size_t)1 << region->shift) - 1);
}

static inline bool region_is_remote(const struct region *region, size_t part)
{
    return region->is_remote && region->is_remote[part];
}

static inline bool region_holds(const struct region *region, const void *address, size_t bytes)
{
    return region_part_of(region, address) < (size_t)region->parts && bytes <= region->bytes &&
           region_offset_of(region, address) <= region->bytes - bytes;
}

#endif
