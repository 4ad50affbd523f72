/* What the calling process holds, as the kernel reports it. */
#ifndef ANAX_TESTS_ENGINE_CENSUS_H
#define ANAX_TESTS_ENGINE_CENSUS_H

#include <stddef.h>

int count_descriptors(void);
int count_threads(void);

/* Lines of a file that contain `text`; "" counts all. */
int count_lines(const char *path, const char *text);

/* A size from /proc/self/status, such as "VmRSS". */
size_t status_bytes(const char *field);

/* Of all threads together. */
double cpu_seconds(void);

double wall_seconds(void);

#endif
