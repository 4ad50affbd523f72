#include "expect.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_BYTES = 512 };

static _Thread_local int this_rank = -1;
static _Thread_local char this_case[TEXT_BYTES];

void expect_set_rank(int rank)
{
    this_rank = rank;
}

void expect_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(this_case, sizeof this_case, format, arguments);
    va_end(arguments);
}

void expect_failed(const char *file, int line, const char *format, ...)
{
    char what[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);

    char who[32] = "a helper thread";
    if (this_rank >= 0)
        snprintf(who, sizeof who, "rank %d", this_rank);
    /* One call, so that the reports of several ranks do not interleave. */
    fprintf(stderr, "%s:%d: %s failed: %s\n%s%s%s    last error: %s\n", file, line, who, what,
            *this_case ? "    case: " : "", this_case, *this_case ? "\n" : "",
            *anax_last_error() ? anax_last_error() : "none");
    _exit(EXIT_FAILURE);
}

void expect_equal(const char *file, int line, const char *text, long long actual,
                  long long expected)
{
    if (actual != expected)
        expect_failed(file, line, "%s is %lld, not %lld", text, actual, expected);
}

void expect_status(const char *file, int line, const char *text, anax_status actual,
                   anax_status expected)
{
    if (actual != expected)
        expect_failed(file, line, "got %s, not %s, from %s", anax_status_name(actual),
                      anax_status_name(expected), text);
}

void expect_error_has(const char *file, int line, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!strstr(anax_last_error(), text))
        expect_failed(file, line, "the last error lacks \"%s\"", text);
}
