#include "topo/host.h"

#include "base/log.h"
#include "base/process.h"

/* The CPUs in hwloc's order, in which neighbours share the most. */
struct machine {
    bool is_real;
    int count;
    struct {
        int number;
        struct seat seat;
    } cpus[MOST_CPUS];
};

#ifdef ANAX_HAVE_HWLOC
#include <hwloc.h>

static struct seat seat_of(hwloc_obj_t cpu)
{
    struct seat seat = {.numa = hwloc_bitmap_first(cpu->nodeset)};
    for (hwloc_obj_t above = cpu->parent; above; above = above->parent)
        if (hwloc_obj_type_is_dcache(above->type))
            seat.cache = (int32_t)above->logical_index;
    return seat;
}

static void describe_machine(struct machine *machine)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    /* Its x86 back end visits every CPU, which would change the caller's affinity for a while. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(topology) == 0) {
        machine->is_real = hwloc_topology_is_thissystem(topology);
        hwloc_obj_t cpu = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
        for (; cpu && machine->count < MOST_CPUS; cpu = cpu->next_cousin) {
            machine->cpus[machine->count].number = (int)(cpu->os_index % MOST_CPUS);
            machine->cpus[machine->count++].seat = seat_of(cpu);
        }
    } else {
        LOG(LOG_WARN, "hwloc could not describe this host, so caches and NUMA nodes are ignored");
    }
    hwloc_topology_destroy(topology);
}
#else
static void describe_machine(struct machine *machine)
{
    (void)machine;
    LOG(LOG_INFO, "this build has no hwloc, so caches and NUMA nodes are ignored");
}
#endif

static struct seat seat_rank(const struct machine *machine, const struct cpu_mask *mask, int index,
                             int count)
{
    int usable[MOST_CPUS], usable_count = 0;
    for (int i = 0; i < machine->count; i++)
        if (!machine->is_real || cpu_mask_has(mask, machine->cpus[i].number))
            usable[usable_count++] = i;
    if (usable_count == 0)
        return (struct seat){0, 0};
    return machine->cpus[usable[index * usable_count / count]].seat;
}

void host_seat_ranks(const struct cpu_mask *const *masks, int count, struct seat *seats)
{
    static struct machine machine; /* kept, because hwloc is slow on a big host */
    process_lock(LOCK_MACHINE);
    if (!machine.is_real) {
        machine.count = 0;
        describe_machine(&machine);
    }
    for (int i = 0; i < count; i++)
        seats[i] = seat_rank(&machine, masks[i], i, count);
    process_unlock(LOCK_MACHINE);
}
