/* Checks for use on the ranks of a job (ranks.h), on any of their threads. One that fails prints
 * its place, the rank and Anax's last error, and ends the process, which fails the test. */
#ifndef ANAX_TESTS_SUPPORT_EXPECT_H
#define ANAX_TESTS_SUPPORT_EXPECT_H

#include <anax/status.h>

#define EXPECT(condition) EXPECT_THAT(condition, "%s", #condition)

/* With a printf-style account of what went wrong. */
#define EXPECT_THAT(condition, ...)                                                                \
    ((condition) ? (void)0 : expect_failed(__FILE__, __LINE__, __VA_ARGS__))

/* For integers. */
#define EXPECT_EQ(actual, expected)                                                                \
    expect_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))

#define EXPECT_STATUS(call, status) expect_status(__FILE__, __LINE__, #call, call, status)
#define EXPECT_OK(call) EXPECT_STATUS(call, ANAX_OK)

/* This thread's last error contains the printf-style text. */
#define EXPECT_ERROR_HAS(...) expect_error_has(__FILE__, __LINE__, __VA_ARGS__)

#define EXPECT_FAILS(call, status, ...) (EXPECT_STATUS(call, status), EXPECT_ERROR_HAS(__VA_ARGS__))
#define EXPECT_REFUSED(call, ...) EXPECT_FAILS(call, ANAX_ERR_ARGUMENT, __VA_ARGS__)

/* Names the case that this thread is on, for the report of a failure. */
void expect_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

void expect_set_rank(int rank);
_Noreturn void expect_failed(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void expect_equal(const char *file, int line, const char *text, long long actual,
                  long long expected);
void expect_status(const char *file, int line, const char *text, anax_status actual,
                   anax_status expected);
void expect_error_has(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
