/* Routing and faults, against the limits that counting the load of links gives. */
#include "cases.h"

#include <stdlib.h>
#include <string.h>

#define BYTES UINT64_C(1000000000)

/* The canonical Dragonfly: a = 2p = 2h routers a group, and g = ah + 1 groups. */
enum { P = 3, H = P, A = 2 * P, G = A * H + 1, NODES = G * A * P };

static anax_prediction *simulate(const anax_sim_setup *setup, const anax_transfer *transfers,
                                 size_t count)
{
    anax_prediction *prediction;
    assert_ok(anax_simulate_transfers(setup, transfers, count, &prediction));
    return prediction;
}

static double time_of(anax_prediction *prediction)
{
    const double time = prediction->time;
    anax_prediction_destroy(prediction);
    return time;
}

/* Every node sends BYTES to the one in its place in the next group. */
static anax_prediction *shift_groups(anax_sim_setup setup, anax_routing routing)
{
    const int step = anax_machine_group(setup.machine, 0)->nodes;
    anax_transfer *transfers = calloc((size_t)setup.ranks, sizeof *transfers);
    assert_non_null(transfers);
    for (int rank = 0; rank < setup.ranks; rank++)
        transfers[rank] = (anax_transfer){rank, (rank + step) % setup.ranks, BYTES};
    setup.routing = routing;
    anax_prediction *prediction = simulate(&setup, transfers, (size_t)setup.ranks);
    free(transfers);
    return prediction;
}

static double share_of_injection(const char *name, anax_prediction *prediction)
{
    const double share = (double)BYTES / time_of(prediction) / RATE;
    print_message("%s: %.4f of the injection rate\n", name, share);
    return share;
}

static void uniform_traffic_meets_the_limits(void **state)
{
    (void)state;
    static anax_transfer transfers[NODES * (NODES - 1)];
    anax_machine *machine = plain_machine(G, A, P, 1);
    anax_sim_setup setup = one_rank_a_node(machine);
    const size_t count = sizeof transfers / sizeof *transfers;
    for (int i = 0; i < (int)count; i++)
        transfers[i] =
            (anax_transfer){i % NODES, (i % NODES + 1 + i / NODES) % NODES, BYTES / (NODES - 1)};
    setup.routing = ANAX_ROUTING_MINIMAL;
    assert_near(share_of_injection("uniform, minimal", simulate(&setup, transfers, count)), 1, 0.1);
    setup.routing = ANAX_ROUTING_VALIANT;
    assert_near(share_of_injection("uniform, Valiant", simulate(&setup, transfers, count)), 0.5,
                0.1);
    setup.routing = ANAX_ROUTING_ADAPTIVE;
    assert_near(share_of_injection("uniform, adaptive", simulate(&setup, transfers, count)), 1,
                0.1);
    anax_machine_destroy(machine);
}

static void a_group_shift_meets_the_limits(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(G, A, P, 1);
    const anax_sim_setup setup = one_rank_a_node(machine);
    anax_prediction *minimal = shift_groups(setup, ANAX_ROUTING_MINIMAL);
    assert_int_equal(minimal->bottleneck, ANAX_RANK3_RATE);
    assert_non_null(strstr(minimal->busiest, "the links from group"));
    assert_near(minimal->busiest_load, 1, 1e-6);
    assert_int_equal(minimal->global_bytes, NODES * BYTES);
    assert_near(share_of_injection("shift, minimal", minimal), 1.0 / (A * P), 1e-6);
    assert_near(share_of_injection("shift, Valiant", shift_groups(setup, ANAX_ROUTING_VALIANT)),
                0.5, 1e-6);
    /* One link in ah is direct, and the others take two crossings. */
    assert_near(share_of_injection("shift, adaptive", shift_groups(setup, ANAX_ROUTING_ADAPTIVE)),
                (1 + (A * H - 1) / 2.0) / (A * P), 1e-6);
    anax_machine_destroy(machine);
}

static void a_group_shift_on_cori_meets_the_limits(void **state)
{
    (void)state;
    anax_machine *machine;
    static int nodes[1 << 14];
    static anax_transfer transfers[1 << 14];
    int per_group = 384;
    assert_ok(anax_machine_open("cori", &machine));
    const int groups = anax_machine_describe(machine)->groups;
    for (int group = 0; group < groups; group++)
        if (anax_machine_group(machine, group)->nodes < per_group)
            per_group = anax_machine_group(machine, group)->nodes;
    anax_sim_setup setup = {sizeof setup, machine, nodes, .ranks = groups * per_group};
    for (int rank = 0; rank < setup.ranks; rank++) {
        nodes[rank] = anax_machine_group(machine, rank / per_group)->first_node + rank % per_group;
        transfers[rank] = (anax_transfer){rank, (rank + per_group) % setup.ranks, BYTES};
    }
    const double per_slot = (double)BYTES * per_group / 384;
    setup.routing = ANAX_ROUTING_MINIMAL;
    assert_near(per_slot / time_of(simulate(&setup, transfers, (size_t)setup.ranks)), 0.29e9, 0.02);
    setup.routing = ANAX_ROUTING_VALIANT;
    assert_near(per_slot / time_of(simulate(&setup, transfers, (size_t)setup.ranks)), 4.8e9, 0.02);
    anax_machine_destroy(machine);
}

static void links_carry_what_was_sent(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(G, A, P, 1);
    anax_sim_setup setup = one_rank_a_node(machine);
    setup.flags = ANAX_SIM_LINK_BYTES;
    const double crossings[] = {[ANAX_ROUTING_ADAPTIVE] = 2 - 1 / (1 + (A * H - 1) / 2.0),
                                [ANAX_ROUTING_MINIMAL] = 1,
                                [ANAX_ROUTING_VALIANT] = 2};
    for (anax_routing routing = 0; routing <= ANAX_ROUTING_VALIANT; routing++) {
        anax_prediction *prediction = shift_groups(setup, routing);
        const anax_link *link;
        double global = 0;
        for (int i = 0; (link = anax_machine_link(machine, i)); i++)
            global += link->rank == 3 ? prediction->link_bytes[i] : 0;
        assert_near(global, crossings[routing] * NODES * BYTES, 1e-6);
        anax_prediction_destroy(prediction);
    }
    anax_machine_destroy(machine);
}

static void faults_slow_traffic_or_send_it_round(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(3, 3, 1, 1);
    anax_sim_setup setup = one_rank_a_node(machine);
    anax_link_fault faults[2] = {{anax_machine_link_between(machine, 0, 1), 0.25}};
    const anax_transfer within = {0, 1, BYTES}, between = {0, 3, BYTES};
    anax_prediction *prediction;
    setup.faults = faults;
    setup.fault_count = 1;

    assert_near(time_of(simulate(&setup, &within, 1)), 1, 1e-6);
    setup.routing = ANAX_ROUTING_MINIMAL;
    assert_near(time_of(simulate(&setup, &within, 1)), 4, 1e-6);
    faults[0].factor = 0;
    assert_near(time_of(simulate(&setup, &within, 1)), 1, 1e-6);
    faults[setup.fault_count++] = (anax_link_fault){anax_machine_link_between(machine, 0, 2), 0};
    assert_failure(anax_simulate_transfers(&setup, &within, 1, &prediction), "no route is left");

    setup.fault_count = 1;
    anax_machine_global_links(machine, 0, 1, &faults[0].link);
    anax_machine_global_links(machine, 0, 2, &faults[1].link);
    faults[0].factor = 0.5;
    assert_near(time_of(simulate(&setup, &between, 1)), 2, 1e-6);
    faults[0].factor = 0;
    for (setup.routing = 0; anax_routing_name(setup.routing); setup.routing++) {
        setup.fault_count = 1;
        assert_near(time_of(simulate(&setup, &between, 1)), 1, 1e-6);
        setup.fault_count = 2;
        assert_failure(anax_simulate_transfers(&setup, &between, 1, &prediction),
                       "no route is left");
    }
    anax_machine_destroy(machine);
}

static void ranks_share_a_nic_and_a_memory(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(1, 1, 2, 0);
    const anax_sim_setup setup = {sizeof setup, machine, (int[]){0, 0, 1, 1}, .ranks = 4};
    const anax_transfer out[] = {{0, 2, BYTES}, {1, 3, BYTES}};
    const anax_transfer in[] = {{0, 1, BYTES}, {1, 0, BYTES}};
    assert_near(time_of(simulate(&setup, out, 2)), 2, 1e-6);
    set(machine, ANAX_INJECTION_RATE, 10 * RATE);
    assert_near(time_of(simulate(&setup, out, 2)), 1, 1e-6);
    set(machine, ANAX_COPY_RATE, RATE);
    assert_near(time_of(simulate(&setup, in, 2)), 1, 1e-6);
    set(machine, ANAX_HOST_RATE, RATE / 2);
    assert_near(time_of(simulate(&setup, in, 2)), 4, 1e-6);
    anax_machine_destroy(machine);
}

static void wrong_setups_are_refused(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(2, 2, 1, 1);
    anax_sim_setup setup = one_rank_a_node(machine);
    anax_prediction *prediction;
    assert_failure(anax_simulate_transfers(&setup, &(anax_transfer){0, 4, 1}, 1, &prediction),
                   "the ranks are 0 to 3");
    setup.faults = &(anax_link_fault){0, 1.5};
    setup.fault_count = 1;
    assert_failure(anax_simulate_transfers(&setup, NULL, 0, &prediction), "from 0 to 1");
    setup.node_of_rank = (int[]){0, 1, 2, 9};
    assert_failure(anax_simulate_transfers(&setup, NULL, 0, &prediction), "rank 3 is on node 9");
    anax_machine_destroy(machine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_traffic_meets_the_limits),
        cmocka_unit_test(a_group_shift_meets_the_limits),
        cmocka_unit_test(a_group_shift_on_cori_meets_the_limits),
        cmocka_unit_test(links_carry_what_was_sent),
        cmocka_unit_test(faults_slow_traffic_or_send_it_round),
        cmocka_unit_test(ranks_share_a_nic_and_a_memory),
        cmocka_unit_test(wrong_setups_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
