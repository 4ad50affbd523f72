/* The runtime's handles and error codes. */
#ifndef ANAX_ACL_ACL_BASE_H
#define ANAX_ACL_ACL_BASE_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define ANAX_CANN_BEGIN extern "C" { _Pragma("GCC visibility push(default)")
#define ANAX_CANN_END _Pragma("GCC visibility pop") }
#else
#define ANAX_CANN_BEGIN _Pragma("GCC visibility push(default)")
#define ANAX_CANN_END _Pragma("GCC visibility pop")
#endif
/* clang-format on */

typedef int aclError;

/* Handles are numbers, not addresses. One that was destroyed is refused. */
typedef void *aclrtStream;
typedef void *aclrtEvent;
typedef void *aclrtNotify;
typedef void *aclrtBinHandle;
typedef void *aclrtFuncHandle;
typedef void *aclrtArgsHandle;
typedef void *aclrtParamHandle;

#define ACL_SUCCESS 0
#define ACL_ERROR_NONE 0
#define ACL_ERROR_INVALID_PARAM 100000
#define ACL_ERROR_UNINITIALIZE 100001
#define ACL_ERROR_REPEAT_INITIALIZE 100002
#define ACL_ERROR_INVALID_FILE 100003
#define ACL_ERROR_WRITE_FILE 100004
#define ACL_ERROR_INVALID_FILE_SIZE 100005
#define ACL_ERROR_PARSE_FILE 100006
#define ACL_ERROR_FILE_MISSING_ATTR 100007
#define ACL_ERROR_FILE_ATTR_INVALID 100008

/* Anax's choice, within the vendor's ranges. */
#define ACL_ERROR_BAD_ALLOC 200000
#define ACL_ERROR_API_NOT_SUPPORT 200001
#define ACL_ERROR_INTERNAL_ERROR 500000         /* queued work failed */
#define ACL_ERROR_RT_STREAM_SYNC_TIMEOUT 507046 /* any wait that passed its deadline */

#endif
