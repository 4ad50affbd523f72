#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[ERROR_TEXT_BYTES];

const char *anax_last_error(void)
{
    return last_error;
}

const char *anax_status_name(anax_status status)
{
    static const char *const names[] = {
        [ANAX_OK] = "ANAX_OK",
        [ANAX_ERR_ARGUMENT] = "ANAX_ERR_ARGUMENT",
        [ANAX_ERR_MISMATCH] = "ANAX_ERR_MISMATCH",
        [ANAX_ERR_TIMEOUT] = "ANAX_ERR_TIMEOUT",
        [ANAX_ERR_PEER] = "ANAX_ERR_PEER",
        [ANAX_ERR_ABORTED] = "ANAX_ERR_ABORTED",
        [ANAX_ERR_MEMORY] = "ANAX_ERR_MEMORY",
        [ANAX_ERR_SYSTEM] = "ANAX_ERR_SYSTEM",
        [ANAX_ERR_UNSUPPORTED] = "ANAX_ERR_UNSUPPORTED",
        [ANAX_ERR_STATE] = "ANAX_ERR_STATE",
    };
    return (unsigned)status < LENGTH(names) ? names[status] : "an unknown status";
}

void error_vformat(const char *format, va_list arguments)
{
    char text[ERROR_TEXT_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    memcpy(last_error, text, strlen(text) + 1);
}

void error_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_vformat(format, arguments);
    va_end(arguments);
}

bool error_from_errno(const char *action)
{
    const int cause = errno;
    const char *advice = cause == EMFILE   ? "; raise the limit with `ulimit -n`"
                         : cause == EFBIG  ? "; raise the limit with `ulimit -f`"
                         : cause == ENOMEM ? "; check free memory and `ulimit -v`"
                                           : "";
    char meaning[128];
    error_format("could not %s: %s%s", action, strerror_r(cause, meaning, sizeof meaning), advice);
    return cause == ENOMEM || cause == ENOSPC;
}

void error_of_bare_status(const char *who, anax_status status)
{
    error_format("%s returned %s%s%s", who, anax_status_name(status),
                 *last_error ? "; the last error was: " : "", last_error);
}

void failure_capture(struct failure *failure, anax_status status)
{
    failure->status = status;
    strncpy(failure->text, last_error, sizeof failure->text); /* pads, so nothing stale is sent */
}

anax_status failure_raise(const struct failure *failure)
{
    return FAIL(failure->status, "%.*s", ERROR_TEXT_BYTES - 1, failure->text);
}
