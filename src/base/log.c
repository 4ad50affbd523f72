#include "base/log.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

atomic_int log_level = LOG_WARN;

void log_line(const char *format, ...)
{
    const int saved_errno = errno;
    char message[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "anax[%d]: %s\n", (int)getpid(), message);
    errno = saved_errno;
}
