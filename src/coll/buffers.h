/* Checking a call's buffers, before it counts as made. */
#ifndef ANAX_COLL_BUFFERS_H
#define ANAX_COLL_BUFFERS_H

#include "base/dtype.h"
#include "engine/operands.h"

static ALWAYS_INLINE anax_status check_user_buffer(const char *name, const void *buffer,
                                                   anax_dtype type, size_t count)
{
    bool is_virtual;
    TRY(check_buffer(name, buffer, type, count));
    return check_range(name, buffer, dtype_bytes(type, count), &is_virtual);
}

static inline anax_status refuse_overlap(void)
{
    return REFUSE("`send` and `recv` overlap, but not in the way that is in place for this call");
}

#endif
