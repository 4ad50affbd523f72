/* Facts about element types and operators, and checks of arguments that name them. */
#ifndef ANAX_BASE_DTYPE_H
#define ANAX_BASE_DTYPE_H

#include "base/error.h"

enum { DTYPES = ANAX_F64 + 1, OPS = ANAX_BXOR + 1 };

/* No buffer is larger, so sums of a few sizes cannot overflow. */
#define MOST_BYTES ((size_t)1 << 56)

static inline unsigned dtype_shift(anax_dtype type)
{
    static const unsigned char shifts[DTYPES] = {
        [ANAX_I16] = 1, [ANAX_U16] = 1, [ANAX_F16] = 1, [ANAX_BF16] = 1, [ANAX_I32] = 2,
        [ANAX_U32] = 2, [ANAX_F32] = 2, [ANAX_I64] = 3, [ANAX_U64] = 3,  [ANAX_F64] = 3,
    };
    return shifts[type];
}

static inline size_t dtype_bytes(anax_dtype type, size_t count)
{
    return count << dtype_shift(type);
}

static inline bool dtype_is_small_float(anax_dtype type)
{
    return type == ANAX_F16 || type == ANAX_BF16;
}

/* The type in which partial results are kept. */
static inline anax_dtype dtype_accumulator(anax_dtype type)
{
    return dtype_is_small_float(type) ? ANAX_F32 : type;
}

static inline anax_status check_count(anax_dtype type, size_t count)
{
    if (UNLIKELY((unsigned)type >= DTYPES))
        return REFUSE("%d is not an element type", (int)type);
    if (UNLIKELY(count > MOST_BYTES >> dtype_shift(type)))
        return REFUSE("the count %zu of %s overflows the size of a buffer", count,
                      anax_dtype_name(type));
    return ANAX_OK;
}

static inline anax_status check_op(anax_dtype type, anax_op op)
{
    if (UNLIKELY((unsigned)op >= OPS))
        return REFUSE("%d is not a reduction operator", (int)op);
    if (UNLIKELY(op >= ANAX_BAND && type >= ANAX_F16))
        return REFUSE("the operator %s takes integers, not %s", anax_op_name(op),
                      anax_dtype_name(type));
    return ANAX_OK;
}

/* `type` and `count` have been checked. */
static inline anax_status check_buffer(const char *name, const void *buffer, anax_dtype type,
                                       size_t count)
{
    if (UNLIKELY(!buffer && count))
        return REFUSE("%s is NULL, but must hold %zu bytes", name, dtype_bytes(type, count));
    if (UNLIKELY((uintptr_t)buffer & (dtype_bytes(type, 1) - 1)) && count)
        return REFUSE("%s (%p) is not aligned for %s", name, buffer, anax_dtype_name(type));
    return ANAX_OK;
}

#endif
