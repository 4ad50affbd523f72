#include "common/elements.h"

#include <inttypes.h>

/* What A2 and A3 can do with a type; each includes those before it. */
enum ability { UNKNOWN_TO_DEVICE, MOVES, REDUCES_IN_OPERATORS, REDUCES };

static const struct type {
    const char *name;
    struct element element;
    enum ability device;
} types[] = {
    [HCCL_DATA_TYPE_INT8] = {"INT8", {ANAX_I8, 1}, REDUCES},
    [HCCL_DATA_TYPE_INT16] = {"INT16", {ANAX_I16, 1}, REDUCES},
    [HCCL_DATA_TYPE_INT32] = {"INT32", {ANAX_I32, 1}, REDUCES},
    [HCCL_DATA_TYPE_FP16] = {"FP16", {ANAX_F16, 1}, REDUCES},
    [HCCL_DATA_TYPE_FP32] = {"FP32", {ANAX_F32, 1}, REDUCES},
    [HCCL_DATA_TYPE_INT64] = {"INT64", {ANAX_I64, 1}, REDUCES_IN_OPERATORS},
    [HCCL_DATA_TYPE_UINT64] = {"UINT64", {ANAX_U64, 1}, MOVES},
    [HCCL_DATA_TYPE_UINT8] = {"UINT8", {ANAX_U8, 1}, MOVES},
    [HCCL_DATA_TYPE_UINT16] = {"UINT16", {ANAX_U16, 1}, MOVES},
    [HCCL_DATA_TYPE_UINT32] = {"UINT32", {ANAX_U32, 1}, MOVES},
    [HCCL_DATA_TYPE_FP64] = {"FP64", {ANAX_F64, 1}, MOVES},
    [HCCL_DATA_TYPE_BFP16] = {"BFP16", {ANAX_BF16, 1}, REDUCES},
    [HCCL_DATA_TYPE_INT128] = {"INT128", {ANAX_U64, 2}, UNKNOWN_TO_DEVICE},
    [HCCL_DATA_TYPE_HIF8] = {"HIF8", {ANAX_U8, 1}, UNKNOWN_TO_DEVICE},
    [HCCL_DATA_TYPE_FP8E4M3] = {"FP8E4M3", {ANAX_U8, 1}, UNKNOWN_TO_DEVICE},
    [HCCL_DATA_TYPE_FP8E5M2] = {"FP8E5M2", {ANAX_U8, 1}, UNKNOWN_TO_DEVICE},
    [HCCL_DATA_TYPE_FP8E8M0] = {"FP8E8M0", {ANAX_U8, 1}, UNKNOWN_TO_DEVICE},
};

anax_status element_of(int type, anax_hccl_generation strict, struct element *element)
{
    if (UNLIKELY((size_t)type >= LENGTH(types) || !types[type].name))
        return REFUSE("%d is not a data type", type);
    if (UNLIKELY(strict && types[type].device < MOVES))
        return NOT_SUPPORTED("strict mode: A%d does not have the type %s", strict,
                             types[type].name);
    *element = types[type].element;
    return ANAX_OK;
}

static COLD anax_status check_device(int type, int op, enum reducer reducer,
                                     anax_hccl_generation strict)
{
    const bool is_task = reducer == BY_DATA_PLANE;
    const char *where = is_task ? "the data plane" : "an operator";
    if (types[type].device < (is_task ? REDUCES : REDUCES_IN_OPERATORS))
        return NOT_SUPPORTED("strict mode: A%d does not reduce %s in %s", strict, types[type].name,
                             where);
    if (op == HCCL_REDUCE_PROD &&
        (is_task || type == HCCL_DATA_TYPE_INT16 || type == HCCL_DATA_TYPE_BFP16))
        return NOT_SUPPORTED("strict mode: A%d has no PROD of %s in %s", strict, types[type].name,
                             where);
    return ANAX_OK;
}

anax_status reduction_of(int type, int op, enum reducer reducer, anax_hccl_generation strict,
                         struct reduction *reduction)
{
    static const anax_op ops[] = {[HCCL_REDUCE_SUM] = ANAX_SUM,
                                  [HCCL_REDUCE_PROD] = ANAX_PROD,
                                  [HCCL_REDUCE_MAX] = ANAX_MAX,
                                  [HCCL_REDUCE_MIN] = ANAX_MIN};
    struct element element;
    TRY(element_of(type, strict, &element));
    if (UNLIKELY((size_t)op >= LENGTH(ops)))
        return REFUSE("%d is not a reduction", op);
    if (UNLIKELY(types[type].device == UNKNOWN_TO_DEVICE))
        return NOT_SUPPORTED("%s can be moved, but not reduced", types[type].name);
    *reduction = (struct reduction){element.type, ops[op]};
    return UNLIKELY(strict) ? check_device(type, op, reducer, strict) : ANAX_OK;
}

anax_status scale_count(uint64_t count, size_t factor, size_t *scaled)
{
    if (UNLIKELY(__builtin_mul_overflow(count, factor, scaled)))
        return REFUSE("%" PRIu64 " elements are more than memory can hold", count);
    return ANAX_OK;
}
