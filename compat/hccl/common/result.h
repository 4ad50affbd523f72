/* Inside the layer everything returns an anax_status and sets the last error. The public functions
 * translate that, and write the cause to standard error, since their callers print only codes. */
#ifndef ANAX_HCCL_COMMON_RESULT_H
#define ANAX_HCCL_COMMON_RESULT_H

#include "base/error.h"

#include <hccl/hccl_types.h>

/* Causes that the vendor's codes tell apart and Anax's do not. */
#define STATUS_NULL ((anax_status)64)
#define STATUS_NOT_FOUND ((anax_status)65)
#define STATUS_NO_FILE ((anax_status)66)
#define STATUS_FILE_SIZE ((anax_status)67)
#define STATUS_SYNTAX ((anax_status)68)
#define STATUS_MISSING_KEY ((anax_status)69)
#define STATUS_BAD_VALUE ((anax_status)70)
#define STATUS_REPEATED ((anax_status)71)

#define NOT_SUPPORTED(...) FAIL(ANAX_ERR_UNSUPPORTED, __VA_ARGS__)
#define NOT_NOW(...) FAIL(ANAX_ERR_STATE, __VA_ARGS__)

#define NEED(pointer)                                                                              \
    do {                                                                                           \
        if (UNLIKELY(!(pointer)))                                                                  \
            return FAIL(STATUS_NULL, "the argument `%s` is NULL", #pointer);                       \
    } while (0)

/* Puts the call's name before the last error, and logs that. */
COLD void report(const char *call);
COLD HcclResult hccl_failure(const char *call, anax_status status);
COLD aclError acl_failure(const char *call, anax_status status);

static inline HcclResult hccl_result(const char *call, anax_status status)
{
    return LIKELY(status == ANAX_OK) ? HCCL_SUCCESS : hccl_failure(call, status);
}

static inline aclError acl_result(const char *call, anax_status status)
{
    return LIKELY(status == ANAX_OK) ? ACL_SUCCESS : acl_failure(call, status);
}

/* The result of a public function. */
#define HCCL_RESULT(status) hccl_result(__func__, status)
#define ACL_RESULT(status) acl_result(__func__, status)

/* Stores `value` in a caller's variable, or refuses a NULL one. */
#define GIVE(pointer, value)                                                                       \
    ((pointer) ? (*(pointer) = (value), ANAX_OK)                                                   \
               : FAIL(STATUS_NULL, "the argument `%s` is NULL", #pointer))

/* TRY for public functions. */
#define TRY_OR_(failure, expression)                                                               \
    do {                                                                                           \
        const anax_status tried = (expression);                                                    \
        if (UNLIKELY(tried != ANAX_OK))                                                            \
            return failure(__func__, tried);                                                       \
    } while (0)
#define HCCL_TRY(expression) TRY_OR_(hccl_failure, expression)
#define ACL_TRY(expression) TRY_OR_(acl_failure, expression)

#endif
