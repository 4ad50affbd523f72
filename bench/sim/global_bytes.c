/* Counts the bytes that a `dragonfly` AllReduce of 64 MiB posts between groups, on each allocation
 * of LUMI-G that standard input lists. It simulates nothing, and so is quicker than `anax sim`.
 * Fails if any is more than 5% above the fewest possible. */
#include <anax/anax.h>
#include <anax/record.h>
#include <anax/tools/readers.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTES ((size_t)64 << 20)

struct count {
    const int *groups;
    uint64_t bytes;
};

static void require(anax_status status)
{
    if (status != ANAX_OK) {
        fprintf(stderr, "%s\n", anax_last_error());
        exit(EXIT_FAILURE);
    }
}

static void count_post(const anax_task *task, void *context)
{
    struct count *count = context;
    if (task->ended && task->kind == ANAX_TASK_POST &&
        count->groups[task->rank] != count->groups[task->peer])
        count->bytes += task->payload.bytes;
}

static anax_status reduce(anax_comm *comm, void *context)
{
    void *vector;
    (void)context;
    require(anax_comm_set_algorithm(comm, "allreduce=dragonfly"));
    require(anax_virtual_buffer(comm, BYTES, 0, &vector));
    return anax_allreduce(comm, vector, vector, BYTES / sizeof(float), ANAX_F32, ANAX_SUM, NULL);
}

/* 0 within one group. */
static double ratio_on(const anax_machine *machine, const anax_allocation *allocation)
{
    static int routers[1 << 12], chassis[1 << 12], groups[1 << 12];
    int ranks, others = -1, has_group[ANAX_MAX_GROUPS] = {0};
    const int *nodes = anax_allocation_nodes(allocation, &ranks);
    for (int rank = 0; rank < ranks; rank++) {
        const anax_node *node = anax_machine_node(machine, nodes[rank]);
        routers[rank] = node->router;
        chassis[rank] = node->chassis;
        groups[rank] = node->group;
        others += !has_group[node->group]++;
    }
    struct count count = {groups, 0};
    const anax_virtual_job job = {sizeof job,
                                  reduce,
                                  &count,
                                  count_post,
                                  .ranks = ranks,
                                  .host_of_rank = nodes,
                                  .router_of_rank = routers,
                                  .chassis_of_rank = chassis,
                                  .group_of_rank = groups,
                                  .machine = machine};
    require(anax_virtual_run(&job));
    const double ratio = others ? (double)count.bytes / (2.0 * others * BYTES) : 0;
    printf("%5d nodes %3d groups %8.4f\n", ranks, others + 1, ratio);
    fflush(stdout);
    return ratio;
}

int main(void)
{
    static char line[1 << 16];
    anax_machine *machine;
    double worst = 0;
    int allocations = 0;
    require(anax_machine_open("lumi-g", &machine));
    for (; scanf("%65535s", line) == 1; allocations++) {
        anax_allocation *allocation;
        require(anax_allocation_read(machine, line, &allocation));
        const double ratio = ratio_on(machine, allocation);
        worst = ratio > worst ? ratio : worst;
        anax_allocation_destroy(allocation);
    }
    anax_machine_destroy(machine);
    if (allocations == 0) {
        fputs("standard input lists no allocation\n", stderr);
        return 1;
    }
    printf("the worst is %.4f times the fewest\n", worst);
    return worst > 1.05;
}
