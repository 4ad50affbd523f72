/* Checking the memory that a task names, before it touches any. */
#ifndef ANAX_ENGINE_OPERANDS_H
#define ANAX_ENGINE_OPERANDS_H

#include "base/dtype.h"
#include "transport/region.h"

#include <anax/tasks.h>

COLD anax_status check_unusual_range(const char *name, const void *address, size_t bytes,
                                     bool *is_virtual);

/* Real memory of this host, and within bounds if it is Anax's. `bytes` is at most MOST_BYTES. */
static ALWAYS_INLINE bool is_plain_range(const void *address, size_t bytes)
{
    const struct region *region = region_find(address);
    if (!region)
        return address != NULL;
    return region_holds(region, address, bytes) && !region->is_virtual &&
           !region_is_remote(region, region_part_of(region, address));
}

/* A range that starts in or near Anax's memory must lie within one part of it, on this host. Sets
 * *is_virtual if there is no memory behind it. */
static inline anax_status check_range(const char *name, const void *address, size_t bytes,
                                      bool *is_virtual)
{
    if (LIKELY(bytes <= MOST_BYTES && is_plain_range(address, bytes)))
        return ANAX_OK;
    return check_unusual_range(name, address, bytes, is_virtual);
}

/* For two ranges of one size, which is not zero. */
static ALWAYS_INLINE bool are_apart(const void *a, const void *b, size_t bytes)
{
    return (uintptr_t)a - (uintptr_t)b + (bytes - 1) > 2 * (bytes - 1);
}

/* The bytes in each operand if the move is plainly good: not empty, of one type, in real memory and
 * with just `payloads` sources that are NULL. Otherwise 0, and check_move decides. */
size_t plain_move_bytes(const anax_move_spec *spec, int payloads);

/* Its operands may lie on other hosts. With `payload_index`, one source must be NULL, and its index
 * goes there. */
anax_status check_move(const anax_move_spec *spec, int *payload_index, bool *is_virtual);

#endif
