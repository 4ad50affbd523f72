#include "base/dtype.h"

size_t anax_dtype_size(anax_dtype type)
{
    return (unsigned)type < DTYPES ? dtype_bytes(type, 1) : 0;
}

const char *anax_dtype_name(anax_dtype type)
{
    static const char *const names[DTYPES] = {
        [ANAX_I8] = "i8",   [ANAX_I16] = "i16",   [ANAX_I32] = "i32", [ANAX_I64] = "i64",
        [ANAX_U8] = "u8",   [ANAX_U16] = "u16",   [ANAX_U32] = "u32", [ANAX_U64] = "u64",
        [ANAX_F16] = "f16", [ANAX_BF16] = "bf16", [ANAX_F32] = "f32", [ANAX_F64] = "f64",
    };
    return (unsigned)type < DTYPES ? names[type] : NULL;
}

const char *anax_op_name(anax_op op)
{
    static const char *const names[OPS] = {
        [ANAX_SUM] = "sum", [ANAX_PROD] = "prod", [ANAX_MIN] = "min", [ANAX_MAX] = "max",
        [ANAX_AVG] = "avg", [ANAX_BAND] = "band", [ANAX_BOR] = "bor", [ANAX_BXOR] = "bxor",
    };
    return (unsigned)op < OPS ? names[op] : NULL;
}
