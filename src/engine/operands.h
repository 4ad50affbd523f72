/* Checking the memory that a task names, before it touches any. */
#ifndef ANAX_ENGINE_OPERANDS_H
#define ANAX_ENGINE_OPERANDS_H

#include "base/dtype.h"
#include "transport/region.h"

#include <anax/tasks.h>

COLD anax_status check_unusual_range(const char *name, const struct region *region,
                                     const void *address, size_t bytes, bool *is_virtual);

/* A range that starts in or near Anax's memory must lie within one part of it. Sets *is_virtual if
 * there is no memory behind it. */
static inline anax_status check_range(const char *name, const void *address, size_t bytes,
                                      bool *is_virtual)
{
    const struct region *region = region_find(address);
    if (LIKELY(region ? region_holds(region, address, bytes) && !region->is_virtual
                      : address && bytes <= MOST_BYTES))
        return ANAX_OK;
    return check_unusual_range(name, region, address, bytes, is_virtual);
}

/* With `payload_index`, one source must be NULL, and its index goes there. */
anax_status check_move(const anax_move_spec *spec, int *payload_index, bool *is_virtual);

#endif
