#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void error_vformat(const char *format, va_list arguments)
{
    char text[ERROR_TEXT_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    anax_last_error_set(text);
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
                 *anax_last_error() ? "; the last error was: " : "", anax_last_error());
}

void failure_capture(struct failure *failure, anax_status status)
{
    failure->status = status;
    /* This pads, so nothing stale is sent. */
    strncpy(failure->text, anax_last_error(), sizeof failure->text - 1);
    failure->text[sizeof failure->text - 1] = '\0';
}

anax_status failure_raise(const struct failure *failure)
{
    return FAIL(failure->status, "%.*s", ERROR_TEXT_BYTES - 1, failure->text);
}
