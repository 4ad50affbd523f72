/* Checking a call's buffers, before it counts as made. */
#ifndef ANAX_COLL_BUFFERS_H
#define ANAX_COLL_BUFFERS_H

#include "base/dtype.h"
#include "engine/operands.h"

COLD anax_status check_unusual_buffer(const char *name, const void *buffer, anax_dtype type,
                                      size_t count);

/* `type` and `count` have been checked. */
static ALWAYS_INLINE anax_status check_user_buffer(const char *name, const void *buffer,
                                                   anax_dtype type, size_t count)
{
    if (LIKELY(!((uintptr_t)buffer & (dtype_bytes(type, 1) - 1)) &&
               is_plain_range(buffer, dtype_bytes(type, count))))
        return ANAX_OK;
    return check_unusual_buffer(name, buffer, type, count);
}

static inline anax_status refuse_overlap(void)
{
    return REFUSE("`send` and `recv` overlap, but not in the way that is in place for this call");
}

#endif
