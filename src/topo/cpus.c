#include "topo/cpus.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cpu_mask_count(const struct cpu_mask *mask)
{
    int count = 0;
    for (size_t i = 0; i < LENGTH(mask->words); i++)
        count += __builtin_popcountll(mask->words[i]);
    return count;
}

void cpus_allowed(struct cpu_mask *mask)
{
    uint64_t words[8 * LENGTH(mask->words)] = {0};
    if (sched_getaffinity(0, sizeof words, (cpu_set_t *)words) != 0)
        words[0] = 1;
    *mask = (struct cpu_mask){0};
    for (size_t i = 0; i < LENGTH(words); i++)
        mask->words[i % LENGTH(mask->words)] |= words[i];
}

/* Reads up to two numbers. What is missing or is a word, such as "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, long numbers[2])
{
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(line, sizeof line, file))
            line[0] = '\0';
        fclose(file);
    }
    char *rest;
    numbers[0] = strtol(line, &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
}

static int quota_of_folder(const char *folder)
{
    long limit[2], period[2];
    read_numbers(folder, "cpu.max", limit);
    if (limit[0] <= 0) { /* cgroup v1 */
        read_numbers(folder, "cpu.cfs_quota_us", limit);
        read_numbers(folder, "cpu.cfs_period_us", period);
        limit[1] = period[0];
    }
    if (limit[0] <= 0 || limit[1] <= 0)
        return 0;
    return (int)MIN(divide_up((size_t)limit[0], (size_t)limit[1]), INT_MAX);
}

static int tighter(int a, int b)
{
    return a && b ? MIN(a, b) : MAX(a, b);
}

/* A limit may be set on any ancestor of the group. */
static int quota_of_group(const char *root, const char *controllers, char *group)
{
    int quota = 0;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, group);
        quota = tighter(quota, quota_of_folder(folder));
    }
    return quota;
}

int cpus_quota(const char *root)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return 0;
    int quota = 0;
    while (fgets(line, sizeof line, file)) { /* id:controllers:group */
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers || strstr(controllers, "cpu"))
            quota = tighter(quota, quota_of_group(root, controllers, group));
    }
    fclose(file);
    return quota;
}
