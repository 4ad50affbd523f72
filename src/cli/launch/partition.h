/* Divides cores among ranks. Cores are numbered from 0, one NUMA domain after another. */
#ifndef ANAX_CLI_LAUNCH_PARTITION_H
#define ANAX_CLI_LAUNCH_PARTITION_H

/* Gives each rank the same number of consecutive cores, starting at first_core[rank], and returns
 * that number. A share lies within one domain, or has its domains to itself; cores that would
 * break this or the equality stay unused.
 *
 * Ranks that outnumber the cores get one each, round-robin, if that loads all cores equally.
 * If not, the scheduler does better than any fixed choice, and the result is 0. */
int partition_cores(const int *domain_cores, int domains, int ranks, int *first_core);

#endif
