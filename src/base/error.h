/* Setting this thread's last error, and carrying one to another thread or rank. */
#ifndef ANAX_BASE_ERROR_H
#define ANAX_BASE_ERROR_H

#include "base/common.h"

#include <stdarg.h>

enum { ERROR_TEXT_BYTES = 1020 };

struct failure {
    anax_status status;
    char text[ERROR_TEXT_BYTES];
};

/* Sets the last error and evaluates to `status`. The arguments may include anax_last_error(). */
#define FAIL(status, ...) (error_format(__VA_ARGS__), (status))
#define REFUSE(...) FAIL(ANAX_ERR_ARGUMENT, __VA_ARGS__)
#define OUT_OF_MEMORY(what) FAIL(ANAX_ERR_MEMORY, "there is no memory left for %s", what)

/* The same for a system call that has just failed: "could not <action>: <errno's meaning>". */
#define FAIL_ERRNO(action) (error_from_errno(action) ? ANAX_ERR_MEMORY : ANAX_ERR_SYSTEM)

#define REQUIRE(pointer)                                                                           \
    do {                                                                                           \
        if (UNLIKELY(!(pointer)))                                                                  \
            return REFUSE("the argument `%s` is NULL", #pointer);                                  \
    } while (0)

COLD void error_format(const char *format, ...) PRINTF_LIKE(1, 2);
COLD void error_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* Returns whether the cause was a lack of memory. */
COLD bool error_from_errno(const char *action);

/* For a user's function that returned `status` without giving a reason: the last error may be the
 * reason, or an old one. */
COLD void error_of_bare_status(const char *who, anax_status status);

/* Puts "<context>: " before the last error, unless `status` is ANAX_OK. */
static inline anax_status error_in(const char *context, anax_status status)
{
    return LIKELY(status == ANAX_OK) ? ANAX_OK : FAIL(status, "%s: %s", context, anax_last_error());
}

void failure_capture(struct failure *failure, anax_status status);

/* Makes `failure` the last error and returns its status. Its text may be unterminated. */
anax_status failure_raise(const struct failure *failure);

#endif
