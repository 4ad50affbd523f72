#include "coll/buffers.h"

anax_status check_unusual_buffer(const char *name, const void *buffer, anax_dtype type,
                                 size_t count)
{
    bool is_virtual;
    TRY(check_buffer(name, buffer, type, count));
    return check_range(name, buffer, dtype_bytes(type, count), &is_virtual);
}
