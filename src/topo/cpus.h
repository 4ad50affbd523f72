/* The CPUs that this process may use. */
#ifndef ANAX_TOPO_CPUS_H
#define ANAX_TOPO_CPUS_H

#include "base/common.h"

enum { MOST_CPUS = 1024 };

/* Higher CPU numbers wrap around, which can only make a host look more crowded. */
struct cpu_mask {
    uint64_t words[MOST_CPUS / 64];
};

static inline bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
    return mask->words[cpu / 64] >> (cpu % 64) & 1;
}

int cpu_mask_count(const struct cpu_mask *mask);

/* The calling thread's affinity. */
void cpus_allowed(struct cpu_mask *mask);

/* How many CPUs' worth of time the cgroups allow, rounded up; 0 if they set no limit. `root` is ""
 * except in tests, where it holds a mock proc/ and sys/. */
int cpus_quota(const char *root);

#endif
