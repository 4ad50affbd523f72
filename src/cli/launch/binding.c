#include "launch/binding.h"

#include "common/report.h"
#include "launch/partition.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_cpu(const struct cpu_mask *mask, size_t cpu)
{
    return CPU_ISSET_S(cpu, sizeof *mask, mask->sets);
}

static int allowed_cpu_count(void)
{
    struct cpu_mask allowed;

    if (sched_getaffinity(0, sizeof allowed, allowed.sets) != 0)
        return 1;
    return CPU_COUNT_S(sizeof allowed, allowed.sets);
}

#ifdef ANAX_HAVE_HWLOC

struct machine {
    hwloc_topology_t topology;
    hwloc_cpuset_t allowed;
};

/* hwloc's plug-ins find devices, which do not matter here, and take longer to load than a small
 * job takes to run. The ranks must not inherit the variable that turns them off. */
static bool init_without_plugins(hwloc_topology_t *topology)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    bool overridden = !getenv(variable) && setenv(variable, "/dev/null", 0) == 0;
    int result = hwloc_topology_init(topology);

    if (overridden)
        unsetenv(variable);
    return result == 0;
}

static void close_machine(struct machine *machine)
{
    hwloc_bitmap_free(machine->allowed);
    hwloc_topology_destroy(machine->topology);
}

/* Also returns false if hwloc's own variables make it describe some other machine. */
static bool open_machine(struct machine *machine)
{
    if (!init_without_plugins(&machine->topology))
        return false;
    machine->allowed = hwloc_bitmap_alloc();
    if (machine->allowed && hwloc_topology_load(machine->topology) == 0 &&
        hwloc_topology_is_thissystem(machine->topology) &&
        hwloc_get_cpubind(machine->topology, machine->allowed, HWLOC_CPUBIND_THREAD) == 0)
        return true;
    close_machine(machine);
    return false;
}

/* The core after `previous`, or the first, with at least one allowed CPU. */
static hwloc_obj_t next_core(hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                             hwloc_obj_t previous)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);

    return hwloc_get_next_obj_covering_cpuset_by_depth(topology, allowed, depth, previous);
}

static int count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t allowed)
{
    int count = 0;

    for (hwloc_obj_t core = NULL; (core = next_core(topology, allowed, core));)
        count++;
    return count;
}

static void add_core(struct cpu_mask *mask, hwloc_obj_t core, hwloc_const_cpuset_t allowed)
{
    for (int cpu = -1; (cpu = hwloc_bitmap_next(core->cpuset, cpu)) >= 0;) {
        if (hwloc_bitmap_isset(allowed, (unsigned)cpu))
            CPU_SET_S((size_t)cpu, sizeof *mask, mask->sets);
    }
}

struct cpu_mask *binding_plan_on(hwloc_topology_t topology, hwloc_const_cpuset_t allowed, int ranks)
{
    size_t count = (size_t)count_cores(topology, allowed);
    hwloc_obj_t *cores = allocate(count, sizeof(hwloc_obj_t));
    int *domain_cores = allocate(count, sizeof *domain_cores);
    int *first_core = allocate((size_t)ranks, sizeof *first_core);
    int domains = 0;

    /* Cores come in topological order, so those with the same local memory are neighbours. */
    for (size_t i = 0; i < count; i++) {
        cores[i] = next_core(topology, allowed, i > 0 ? cores[i - 1] : NULL);
        if (i == 0 || !hwloc_bitmap_isequal(cores[i]->nodeset, cores[i - 1]->nodeset))
            domains++;
        domain_cores[domains - 1]++;
    }

    int share = partition_cores(domain_cores, domains, ranks, first_core);
    struct cpu_mask *shares = share > 0 ? allocate((size_t)ranks, sizeof *shares) : NULL;
    for (int rank = 0; rank < ranks; rank++) {
        for (int i = 0; i < share; i++)
            add_core(&shares[rank], cores[first_core[rank] + i], allowed);
    }

    free(first_core);
    free(domain_cores);
    free(cores);
    return shares;
}

struct cpu_mask *binding_plan(int ranks)
{
    struct machine machine;

    if (!open_machine(&machine))
        return NULL;
    struct cpu_mask *shares = binding_plan_on(machine.topology, machine.allowed, ranks);
    close_machine(&machine);
    return shares;
}

int binding_core_count(void)
{
    struct machine machine;

    if (!open_machine(&machine))
        return allowed_cpu_count();
    int count = count_cores(machine.topology, machine.allowed);
    close_machine(&machine);
    return count;
}

#else

struct cpu_mask *binding_plan(int ranks)
{
    if (ranks > 1)
        report("ranks are not bound to cores, since this build lacks hwloc");
    return NULL;
}

int binding_core_count(void)
{
    return allowed_cpu_count();
}

#endif

bool binding_apply(const struct cpu_mask *share)
{
    return sched_setaffinity(0, sizeof *share, share->sets) == 0;
}

void binding_format(const struct cpu_mask *mask, char *text, size_t capacity)
{
    text[0] = '\0';
    for (size_t cpu = 0; cpu < 8 * sizeof *mask; cpu++) {
        if (!has_cpu(mask, cpu))
            continue;

        bool continues = cpu > 0 && has_cpu(mask, cpu - 1);
        size_t used = strlen(text);
        if (!continues)
            snprintf(text + used, capacity - used, "%s%zu", used > 0 ? "," : "", cpu);
        else if (!has_cpu(mask, cpu + 1))
            snprintf(text + used, capacity - used, "-%zu", cpu);
    }
}

void binding_show(const struct cpu_mask *shares, int ranks)
{
    char cpus[1024];

    if (!shares) {
        report("the ranks are not bound");
        return;
    }
    for (int rank = 0; rank < ranks; rank++) {
        binding_format(&shares[rank], cpus, sizeof cpus);
        report("rank %d is bound to CPUs %s", rank, cpus);
    }
}
