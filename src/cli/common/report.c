#include "common/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char command_name[32] = "anax";
static char rank_name[32];

void report_enter_command(const char *name)
{
    const size_t used = strlen(command_name);

    snprintf(command_name + used, sizeof command_name - used, " %s", name);
}

void report_set_rank(int rank)
{
    snprintf(rank_name, sizeof rank_name, "rank %d: ", rank);
}

__attribute__((format(printf, 1, 0))) static void report_list(const char *format, va_list values)
{
    char message[2048];

    vsnprintf(message, sizeof message, format, values);
    fprintf(stderr, "%s: %s%s\n", command_name, rank_name, message);
}

void report(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    report_list(format, values);
    va_end(values);
}

void fail(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    report_list(format, values);
    va_end(values);
    exit(EXIT_FAILURE);
}

void fail_usage(const char *format, ...)
{
    va_list values;

    va_start(values, format);
    report_list(format, values);
    va_end(values);
    fprintf(stderr, "Try '%s --help'.\n", command_name);
    exit(EXIT_USAGE);
}

void require(anax_status status)
{
    if (status != ANAX_OK)
        fail("%s", anax_last_error());
}

void require_jansson(const char *feature)
{
#ifdef ANAX_HAVE_JANSSON
    (void)feature;
#else
    fail("%s needs Jansson, which this build lacks; install it and build Anax again", feature);
#endif
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);

    if (!memory)
        fail("out of memory");
    return memory;
}
