#include "transport/region.h"

#include "base/process.h"

#include <stdlib.h>
#include <sys/mman.h>

struct region_leaf *_Atomic region_leaves[1 << (ADDRESS_BITS - GRANULE_SHIFT - LEAF_SHIFT)];

struct region region_of_one_part(size_t bytes)
{
    return (struct region){.bytes = bytes, .shift = ADDRESS_BITS, .parts = 1, .first_rank = -1};
}

struct region region_of_window(size_t bytes, int ranks, uint64_t job)
{
    return (struct region){.bytes = bytes,
                           .shift = (unsigned)ceil_log2(bytes + PAGE_BYTES),
                           .parts = ranks,
                           .is_window = true,
                           .job = job};
}

size_t region_span(const struct region *region)
{
    return round_up(((size_t)(region->parts - 1) << region->shift) + MAX(region->bytes, 1),
                    PAGE_BYTES);
}

/* Covers a granule on either side too. */
static bool list_as(const struct region *region, struct region *entry)
{
    const uintptr_t first = ((uintptr_t)region->base >> GRANULE_SHIFT) - 1;
    const uintptr_t end = first + divide_up(region_span(region), GRANULE) + 2;
    bool listed = end >> LEAF_SHIFT < LENGTH(region_leaves);
    process_lock(LOCK_REGIONS);
    for (uintptr_t granule = first; granule < end && listed; granule++) {
        struct region_leaf *leaf = load_relaxed(&region_leaves[granule >> LEAF_SHIFT]);
        if (!leaf && entry) {
            leaf = calloc(1, sizeof *leaf);
            store_release(&region_leaves[granule >> LEAF_SHIFT], leaf);
        }
        if (leaf)
            store_release(&leaf->granules[granule % LENGTH(leaf->granules)], entry);
        listed = leaf != NULL;
    }
    process_unlock(LOCK_REGIONS);
    return listed;
}

anax_status region_reserve(struct region *region)
{
    region->reservation_bytes = round_up(region_span(region), GRANULE) + 3 * GRANULE;
    region->reservation = mmap(NULL, region->reservation_bytes, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region->reservation == MAP_FAILED)
        return FAIL(ANAX_ERR_MEMORY, "could not reserve %zu bytes of addresses; check `ulimit -v`",
                    region->reservation_bytes);
    region->base = region->reservation + 2 * GRANULE - (uintptr_t)region->reservation % GRANULE;
    if (list_as(region, region))
        return ANAX_OK;
    region_release(region);
    return OUT_OF_MEMORY("the table of addresses");
}

void region_unlist(struct region *region)
{
    list_as(region, NULL);
}

void region_release(struct region *region)
{
    region_unlist(region);
    munmap(region->reservation, region->reservation_bytes);
}
