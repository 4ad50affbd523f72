/* Which CPUs each rank may use: a share of the cores that this process is allowed. */
#ifndef ANAX_CLI_LAUNCH_BINDING_H
#define ANAX_CLI_LAUNCH_BINDING_H

#include <sched.h>
#include <stdbool.h>

/* For the CPU_*_S macros. Linux has at most 8192 CPUs. */
struct cpu_mask {
    cpu_set_t sets[8192 / CPU_SETSIZE];
};

/* Returns one mask per rank, to be freed; or NULL if the ranks are better left unbound. */
struct cpu_mask *binding_plan(int ranks);

/* Binds the calling thread, or sets errno and returns false. */
bool binding_apply(const struct cpu_mask *share);

/* As "0-3,8-11". */
void binding_format(const struct cpu_mask *mask, char *text, size_t capacity);

/* Reports a plan, which may be NULL. */
void binding_show(const struct cpu_mask *shares, int ranks);

/* The allowed cores; without hwloc, the allowed CPUs. */
int binding_core_count(void);

#ifdef ANAX_HAVE_HWLOC
#include <hwloc.h>

/* binding_plan for any machine. */
struct cpu_mask *binding_plan_on(hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                                 int ranks);
#endif

#endif
