/* The closed-form costs behind the automatic choice, against the simulator. */
#include "base/common.h"
#include "ranks.h"

#include <anax/anax.h>
#include <anax/tools/readers.h>
#include <anax/tools/sim.h>
#include <string.h>

#define CUBE "nid[005000-005010,005124-005139,005300-005304]"
#define NO_CUBE "nid[005000-005002,005124-005141,005300]"

static double predict(const char *nodes, anax_collective collective, const char *algorithm,
                      size_t bytes)
{
    static anax_machine *machine;
    anax_allocation *allocation;
    anax_prediction *prediction;
    if (!machine)
        assert_int_equal(anax_machine_open("lumi-g", &machine), ANAX_OK);
    assert_int_equal(anax_allocation_read(machine, nodes, &allocation), ANAX_OK);
    anax_sim_setup setup = {sizeof setup, .machine = machine};
    setup.node_of_rank = anax_allocation_nodes(allocation, &setup.ranks);
    const anax_collective_case call = {
        sizeof call, .algorithm = algorithm, .collective = collective, .type = ANAX_F32,
        .count = anax_sim_count(collective, ANAX_F32, bytes, setup.ranks)};
    assert_int_equal(anax_simulate_collective(&setup, &call, &prediction), ANAX_OK);
    const double time = prediction->time;
    anax_prediction_destroy(prediction);
    anax_allocation_destroy(allocation);
    return time;
}

static bool is_flat(const char *algorithm)
{
    return strcmp(algorithm, "hierarchical") && strcmp(algorithm, "two_level") &&
           strcmp(algorithm, "dragonfly");
}

static void expect_good_choice(const char *nodes, anax_collective collective, size_t bytes)
{
    const double chosen = predict(nodes, collective, NULL, bytes);
    const char *name;
    for (int i = 0; (name = anax_algorithm_name(collective, i)); i++) {
        const double ratio = is_flat(name) ? chosen / predict(nodes, collective, name, bytes) : 0;
        if (ratio > 1.05)
            fail_msg("%s of %zu bytes on %s takes %.2f times as long as by %s",
                     anax_collective_name(collective), bytes, nodes, ratio, name);
    }
}

static void the_choice_is_near_the_best_flat_algorithm(void **state)
{
    (void)state;
    static const anax_collective collectives[] = {ANAX_ALLREDUCE, ANAX_REDUCE_SCATTER,
                                                  ANAX_ALLGATHER, ANAX_BROADCAST, ANAX_ALLTOALL};
    for (size_t i = 0; i < LENGTH(collectives); i++) {
        expect_good_choice(CUBE, collectives[i], 256);
        expect_good_choice(NO_CUBE, collectives[i], 32 * KIB);
        expect_good_choice(CUBE, collectives[i], MIB);
    }
    expect_good_choice(CUBE, ANAX_REDUCE_SCATTER, 4 * MIB);
}

/* It takes as many bytes as the ring does, in fewer steps. */
static void bruck_keeps_up_with_the_ring_where_its_runs_wrap(void **state)
{
    (void)state;
    assert_true(predict(CUBE, ANAX_ALLGATHER, "bruck", 16 * MIB) <
                predict(CUBE, ANAX_ALLGATHER, "ring", 16 * MIB));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_choice_is_near_the_best_flat_algorithm),
        cmocka_unit_test(bruck_keeps_up_with_the_ring_where_its_runs_wrap),
    };
    if (UNDER_TSAN) {
        print_message("virtual ranks share one thread, so TSan has nothing to find\n");
        return EXIT_SKIPPED;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
