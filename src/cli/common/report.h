/* Messages on standard error, and the ways in which the command gives up. */
#ifndef ANAX_CLI_COMMON_REPORT_H
#define ANAX_CLI_COMMON_REPORT_H

#include <anax/status.h>
#include <stddef.h>

enum { EXIT_USAGE = 2 };

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

/* Messages start with the commands that were entered, as in "anax topo show: ", and then with
 * "rank N: " once a rank is set. */
void report_enter_command(const char *name);
void report_set_rank(int rank);

/* Prints one line in one write, so that the lines of several ranks do not mix. */
PRINTF_LIKE void report(const char *format, ...);

/* Report, then exit with EXIT_FAILURE or EXIT_USAGE. */
PRINTF_LIKE _Noreturn void fail(const char *format, ...);
PRINTF_LIKE _Noreturn void fail_usage(const char *format, ...);

/* Fails with the library's own explanation, unless `status` is ANAX_OK. */
void require(anax_status status);

/* Fails, naming what needs it, in a build without Jansson. */
void require_jansson(const char *feature);

/* calloc, which fails instead of returning NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
