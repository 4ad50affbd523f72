#include "census.h"

#include "expect.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int count_entries(const char *path)
{
    DIR *folder = opendir(path);
    EXPECT(folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

int count_descriptors(void)
{
    return count_entries("/proc/self/fd") - 1; /* less the one that lists them */
}

int count_threads(void)
{
    return count_entries("/proc/self/task");
}

int count_lines(const char *path, const char *text)
{
    FILE *file = fopen(path, "re");
    EXPECT(file);
    int count = 0;
    for (char line[4096]; fgets(line, sizeof line, file);)
        count += strstr(line, text) != NULL;
    fclose(file);
    return count;
}

size_t status_bytes(const char *field)
{
    FILE *file = fopen("/proc/self/status", "re");
    EXPECT(file);
    size_t kib = 0;
    for (char line[4096]; fgets(line, sizeof line, file);)
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtoull(line + strlen(field) + 1, NULL, 10);
    fclose(file);
    return kib * 1024;
}

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    EXPECT_EQ(clock_gettime(clock, &time), 0);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double cpu_seconds(void)
{
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

double wall_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}
