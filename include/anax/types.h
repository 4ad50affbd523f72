/* Element types, reduction operators and handles. */
#ifndef ANAX_TYPES_H
#define ANAX_TYPES_H

#include <anax/status.h>
#include <stddef.h>
#include <stdint.h>

ANAX_BEGIN_DECLS

typedef struct anax_comm anax_comm;
typedef struct anax_stream anax_stream;
typedef struct anax_event anax_event;
typedef struct anax_notify anax_notify;
typedef struct anax_channel anax_channel;
typedef struct anax_window anax_window;

typedef enum anax_dtype {
    ANAX_I8 = 0,
    ANAX_I16 = 1,
    ANAX_I32 = 2,
    ANAX_I64 = 3,
    ANAX_U8 = 4,
    ANAX_U16 = 5,
    ANAX_U32 = 6,
    ANAX_U64 = 7,
    ANAX_F16 = 8,
    ANAX_BF16 = 9,
    ANAX_F32 = 10,
    ANAX_F64 = 11
} anax_dtype;

/* Integers wrap. f16 and bf16 are reduced in f32. A NaN wins in MIN and MAX, and -0 is below +0.
 * AVG is SUM divided by the number of terms; integers round towards zero. The bitwise operators
 * take integers only. */
typedef enum anax_op {
    ANAX_SUM = 0,
    ANAX_PROD = 1,
    ANAX_MIN = 2,
    ANAX_MAX = 3,
    ANAX_AVG = 4,
    ANAX_BAND = 5,
    ANAX_BOR = 6,
    ANAX_BXOR = 7
} anax_op;

/* A timeout is in seconds, or one of these. */
#define ANAX_DEFAULT_TIMEOUT 0.0 /* the communicator's, or else the ANAX_TIMEOUT setting */
#define ANAX_FOREVER (-1.0)

/* Bytes in one element; 0 for an unknown type. */
ANAX_API size_t anax_dtype_size(anax_dtype type);

/* "f32", "sum" and so on; NULL past the last value, so a loop from 0 lists them all. */
ANAX_API const char *anax_dtype_name(anax_dtype type);
ANAX_API const char *anax_op_name(anax_op op);

ANAX_END_DECLS

#endif
