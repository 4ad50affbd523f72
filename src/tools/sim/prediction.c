/* The frame of every simulation: its checks, its memory, and the summing up. */
#include "base/sized.h"
#include "tools/sim/wires.h"

#include <stdlib.h>

struct whole_prediction {
    anax_prediction public;
    double time_by_parameter[PARAMETERS];
    char algorithm[32], busiest[ANAX_NAME_BYTES + 64];
    double link_bytes[];
};

anax_status check_setup(const anax_sim_setup *setup)
{
    CHECK_SIZED(anax_sim_setup, setup);
    REQUIRE(setup->machine);
    REQUIRE(setup->node_of_rank);
    const anax_machine_info *info = anax_machine_describe(setup->machine);
    if (setup->ranks < 1)
        return REFUSE("a simulation needs at least one rank, not %d", setup->ranks);
    if (!anax_routing_name(setup->routing))
        return REFUSE("there is no routing %d", (int)setup->routing);
    if (setup->flags & ~(ANAX_SIM_LINK_BYTES | ANAX_SIM_EXACT))
        return REFUSE("the setup has unknown flags %#x", setup->flags);
    for (int rank = 0; rank < setup->ranks; rank++)
        if (!anax_machine_node(setup->machine, setup->node_of_rank[rank]))
            return REFUSE("rank %d is on node %d, but %s has the nodes 0 to %d", rank,
                          setup->node_of_rank[rank], info->name, info->nodes - 1);
    if (setup->fault_count > 0)
        REQUIRE(setup->faults);
    for (int i = 0; i < setup->fault_count; i++) {
        const anax_link_fault *fault = &setup->faults[i];
        if (!anax_machine_link(setup->machine, fault->link))
            return REFUSE("%s has no link %d", info->name, fault->link);
        if (!(fault->factor >= 0 && fault->factor <= 1))
            return REFUSE("a link's factor is from 0 to 1, not %g", fault->factor);
    }
    return ANAX_OK;
}

static void count_traffic(struct wires *wires, struct whole_prediction *whole, bool wants_links)
{
    struct network *network = &wires->network;
    struct link_loads loads = {0};
    if (wants_links)
        link_loads_start(&loads, network, whole->link_bytes);
    for (uint32_t i = 0; i < wires->wires.count; i++) {
        const struct wire *wire = &wires->wires.items[i];
        if (wire->from == wire->to)
            continue;
        whole->public.network_bytes += wire->bytes;
        if (network->seats[wire->from].group != network->seats[wire->to].group)
            whole->public.global_bytes += wire->bytes;
        if (wants_links)
            link_loads_add(&loads, network, wire->from, wire->to, (double)wire->bytes,
                           wires->detoured.items[i]);
    }
    if (wants_links) {
        link_loads_finish(&loads, network);
        whole->public.link_bytes = whole->link_bytes;
    }
}

/* The accounts are kept in single precision, so they are scaled to add up. */
static void divide_time(const struct wires *wires, struct whole_prediction *whole)
{
    const struct moment *end = &wires->latest;
    double sum = 0;
    for (int i = 0; i < PARAMETERS; i++)
        sum += end->spent[i];
    whole->public.bottleneck = ANAX_INJECTION_LATENCY;
    for (anax_parameter i = 0; sum > 0 && i < (anax_parameter)PARAMETERS; i++) {
        anax_basis basis;
        anax_machine_parameter(wires->network.machine, i, &basis);
        whole->time_by_parameter[i] = end->spent[i] / sum * end->time;
        if (basis == ANAX_BASIS_ASSUMED)
            whole->public.assumed_time += whole->time_by_parameter[i];
        if (end->spent[i] > end->spent[whole->public.bottleneck])
            whole->public.bottleneck = i;
    }
}

static void find_busiest(const struct wires *wires, struct whole_prediction *whole)
{
    anax_prediction *prediction = &whole->public;
    uint32_t busiest = NO_INDEX;
    for (uint32_t i = 0; i < wires->solver.resources.count; i++) {
        const struct resource *resource = &wires->solver.resources.items[i];
        if (resource->cause != prediction->bottleneck || resource->carried == 0)
            continue;
        const double load = MIN(resource->carried / resource->capacity / prediction->time, 1);
        if (load > prediction->busiest_load * (1 + 1e-9)) {
            prediction->busiest_load = load;
            busiest = i;
        }
    }
    if (busiest != NO_INDEX)
        describe_part(&wires->network, wires->network.parts.items[busiest], whole->busiest,
                      sizeof whole->busiest);
}

static anax_status simulate_and_sum(const anax_sim_setup *setup, struct wires *wires,
                                    anax_status (*simulate)(struct wires *wires),
                                    struct whole_prediction *whole)
{
    wires->solver = (struct solver){&wires->heap, .is_exact = setup->flags & ANAX_SIM_EXACT};
    network_build(&wires->network, &wires->solver, setup);
    TRY(simulate(wires));
    whole->public = (anax_prediction){
        .time = wires->latest.time,
        .messages = wires->sent,
        .ranks = setup->ranks,
        .nodes = wires->network.nodes_used,
        .groups = wires->network.groups_used,
        .algorithm = whole->algorithm,
        .time_by_parameter = whole->time_by_parameter,
        .parameter_count = PARAMETERS,
        .busiest = whole->busiest,
        .is_batched = wires->solver.has_batched,
    };
    count_traffic(wires, whole, setup->flags & ANAX_SIM_LINK_BYTES);
    divide_time(wires, whole);
    find_busiest(wires, whole);
    return ANAX_OK;
}

static NOINLINE anax_status catch_lack_of_memory(const anax_sim_setup *setup, struct wires *wires,
                                                 anax_status (*simulate)(struct wires *wires),
                                                 struct whole_prediction *whole)
{
    jmp_buf escape;
    wires->heap.escape = &escape;
    anax_status status;
    if (setjmp(escape))
        status = OUT_OF_MEMORY("the simulation");
    else
        status = simulate_and_sum(setup, wires, simulate, whole);
    wires->heap.escape = NULL;
    return status;
}

anax_status predict(const anax_sim_setup *setup, struct wires *wires,
                    anax_status (*simulate)(struct wires *wires), anax_prediction **prediction)
{
    TRY(check_setup(setup));
    REQUIRE(prediction);
    const int links =
        setup->flags & ANAX_SIM_LINK_BYTES ? anax_machine_describe(setup->machine)->links : 0;
    struct whole_prediction *whole = calloc(1, sizeof *whole + (size_t)links * sizeof(double));
    if (!whole)
        return OUT_OF_MEMORY("the prediction");
    const anax_status status = catch_lack_of_memory(setup, wires, simulate, whole);
    heap_release(&wires->heap);
    if (status == ANAX_OK)
        *prediction = &whole->public;
    else
        free(whole);
    return status;
}

void prediction_name_algorithm(anax_prediction *prediction, const char *algorithm)
{
    struct whole_prediction *whole = CONTAINER_OF(prediction, struct whole_prediction, public);
    snprintf(whole->algorithm, sizeof whole->algorithm, "%s", algorithm);
}

void anax_prediction_destroy(anax_prediction *prediction)
{
    free(prediction);
}
