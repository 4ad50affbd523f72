/* Playing tasks, against times that are worked out by hand. */
#include "base/common.h"
#include "cases.h"
#include "random.h"

#include <anax/anax.h>
#include <stdlib.h>
#include <string.h>

#define LATENCY 1e-3
#define COST 1e-4
#define TRANSFER ((double)MIB / RATE)

enum script { WRITE, FLUSH, READ, FLOOD, TWO_STREAMS, EVENT, DEADLOCK };

/* Rank 0 posts twelve times, and rank 1 first spends long on a copy. */
static anax_status flood(anax_comm *comm, anax_channel *channel, char *own)
{
    const size_t bytes = anax_channel_post_limit(channel);
    const int rank = anax_comm_rank(comm);
    if (rank == 1)
        TRY(anax_copy(own, own + MIB, MIB, NULL));
    for (int post = 0; post < 12; post++)
        TRY(rank == 0 ? anax_post(channel, NULL, own, bytes, NULL)
                      : anax_take(channel, NULL, own, bytes, NULL));
    return rank == 0 ? anax_copy(own, own + MIB, MIB, NULL) : ANAX_OK;
}

static anax_status copy_on_two_streams(char *own, bool is_ordered)
{
    anax_stream *streams[2];
    anax_event *event;
    TRY(anax_event_create(&event));
    for (size_t i = 0; i < 2; i++) {
        TRY(anax_stream_create(&streams[i]));
        if (i == 1 && is_ordered)
            TRY(anax_event_wait(event, streams[i]));
        TRY(anax_copy(own + 2 * i * MIB, own + (2 * i + 1) * MIB, MIB, streams[i]));
        if (i == 0)
            TRY(anax_event_record(event, streams[i]));
    }
    for (size_t i = 0; i < 2; i++) {
        TRY(anax_stream_synchronize(streams[i]));
        TRY(anax_stream_destroy(streams[i]));
    }
    TRY(anax_event_destroy(event));
    return anax_copy(own, own + MIB, MIB, NULL);
}

static anax_status run_script(anax_comm *comm, void *context)
{
    const enum script script = *(const enum script *)context;
    const int rank = anax_comm_rank(comm);
    anax_channel *channel;
    void *own, *other;
    TRY(anax_channel_get(comm, 1 - rank, 0, &channel));
    TRY(anax_virtual_buffer(comm, 4 * MIB, false, &own));
    TRY(anax_window_address(anax_comm_scratch(comm), 1 - rank, &other));
    switch (script) {
    case WRITE:
        return rank == 0 ? anax_write_notify(channel, other, own, MIB, 0, NULL)
                         : anax_channel_wait(channel, 0, 0, NULL);
    case FLUSH:
        TRY(anax_write(channel, other, own, MIB, NULL));
        return anax_channel_flush(channel, NULL);
    case READ:
        return anax_read(channel, own, other, MIB, NULL);
    case FLOOD:
        return flood(comm, channel, own);
    case DEADLOCK:
        return anax_channel_wait(channel, 0, 0, NULL);
    default:
        return copy_on_two_streams(own, script == EVENT);
    }
}

static double time_of_script(const anax_machine *machine, enum script script)
{
    const anax_sim_setup setup = one_rank_a_node(machine);
    anax_prediction *prediction;
    assert_ok(anax_simulate_job(&setup, run_script, &script, &prediction));
    const double time = prediction->time;
    anax_prediction_destroy(prediction);
    return time;
}

static void one_sided_tasks_take_their_trips(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(2, 1, 1, 1);
    set(machine, ANAX_INJECTION_LATENCY, 0.75 * LATENCY);
    set(machine, ANAX_RANK3_LATENCY, 0.25 * LATENCY);
    assert_near(time_of_script(machine, WRITE), TRANSFER + LATENCY, 1e-6);
    assert_near(time_of_script(machine, READ), TRANSFER + 2 * LATENCY, 1e-6);
    assert_near(time_of_script(machine, FLUSH), TRANSFER + 2 * LATENCY, 1e-6);
    anax_machine_destroy(machine);
}

static void a_full_mailbox_holds_its_sender_back(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(2, 1, 1, 1);
    set(machine, ANAX_COPY_RATE, (double)MIB);
    /* A copy takes 1 s and a take 0.25 s, and the last post needs the eighth take. */
    assert_near(time_of_script(machine, FLOOD), 1 + 8 * 0.25 + 1, 1e-6);
    anax_machine_destroy(machine);
}

static void streams_overlap_unless_an_event_orders_them(void **state)
{
    (void)state;
    anax_machine *machine = plain_machine(2, 1, 1, 1);
    const anax_sim_setup setup = one_rank_a_node(machine);
    anax_prediction *prediction;
    set(machine, ANAX_COPY_RATE, (double)MIB);
    assert_near(time_of_script(machine, TWO_STREAMS), 2, 1e-6);
    assert_near(time_of_script(machine, EVENT), 3, 1e-6);
    assert_int_not_equal(
        anax_simulate_job(&setup, run_script, &(enum script){DEADLOCK}, &prediction), ANAX_OK);
    anax_machine_destroy(machine);
}

static anax_prediction *predict_call(const anax_sim_setup *setup, anax_collective collective,
                                     const char *algorithm, size_t bytes)
{
    const anax_collective_case call = {sizeof call, algorithm,
                                       anax_sim_count(collective, ANAX_F32, bytes, setup->ranks),
                                       collective, .type = ANAX_F32};
    anax_prediction *prediction;
    assert_ok(anax_simulate_collective(setup, &call, &prediction));
    return prediction;
}

/* With blocks of one post, nothing overlaps. */
static void a_ring_follows_the_textbook(void **state)
{
    (void)state;
    const double block = 64 * KIB;
    anax_machine *machine = plain_machine(4, 1, 2, 1);
    const anax_sim_setup setup = one_rank_a_node(machine);
    set(machine, ANAX_INJECTION_LATENCY, LATENCY);
    set(machine, ANAX_REDUCE_RATE, RATE / 3);
    set(machine, ANAX_MESSAGE_COST, COST);
    anax_prediction *ring = predict_call(&setup, ANAX_ALLREDUCE, "ring", 8 * (size_t)block);
    assert_string_equal(ring->algorithm, "ring");
    assert_int_equal(ring->global_bytes, 4 * 14 * (uint64_t)block);
    assert_int_equal(ring->messages, 8 * 14);
    assert_int_equal(ring->bottleneck, ANAX_INJECTION_LATENCY);
    assert_near(ring->time, 14 * (LATENCY + COST + block / RATE) + 7 * 3 * block / RATE, 1e-6);
    assert_near(ring->time_by_parameter[ANAX_REDUCE_RATE], 7 * 3 * block / RATE, 1e-4);
    assert_true(ring->assumed_time == 0);
    anax_prediction_destroy(ring);

    set(machine, ANAX_EAGER_BYTES, block);
    assert_ok(
        anax_machine_set_parameter(machine, ANAX_INJECTION_LATENCY, LATENCY, ANAX_BASIS_ASSUMED));
    ring = predict_call(&setup, ANAX_ALLREDUCE, "ring", 8 * (size_t)block);
    assert_near(ring->assumed_time, 14 * LATENCY, 1e-4);
    anax_prediction_destroy(ring);
    anax_machine_destroy(machine);
}

static void every_algorithm_plays_to_its_end(void **state)
{
    (void)state;
    anax_machine *machine;
    struct random random = random_seeded(9);
    int nodes[13];
    const char *name;
    assert_ok(anax_machine_open("lumi-g", &machine));
    set(machine, ANAX_HOST_RATE, 5e9);
    for (anax_collective collective = 0; anax_collective_name(collective); collective++) {
        for (int i = 0; (name = anax_algorithm_name(collective, i)); i++) {
            const anax_sim_setup setup = {sizeof setup, machine, nodes, LENGTH(nodes),
                                          .routing = (anax_routing)random_below(&random, 3)};
            for (size_t rank = 0; rank < LENGTH(nodes); rank++)
                nodes[rank] = 41 * (int)random_below(&random, 8);
            anax_prediction *prediction =
                predict_call(&setup, collective, name, (size_t)16 << random_below(&random, 20));
            assert_true(prediction->time > 0);
            assert_true(prediction->global_bytes <= prediction->network_bytes);
            anax_prediction_destroy(prediction);
        }
    }
    anax_machine_destroy(machine);
}

static void a_fit_finds_the_figures_behind_the_times(void **state)
{
    (void)state;
    static const char *const algorithms[] = {"ring", "recursive_doubling"};
    static const anax_parameter hidden[] = {ANAX_INJECTION_LATENCY, ANAX_PROCESS_RATE,
                                            ANAX_REDUCE_RATE};
    anax_machine *truth = plain_machine(2, 2, 2, 2), *guess;
    anax_measurement rows[12] = {0};
    set(truth, ANAX_INJECTION_LATENCY, 5e-6);
    set(truth, ANAX_PROCESS_RATE, RATE / 4);
    set(truth, ANAX_REDUCE_RATE, RATE / 2);
    const anax_sim_setup setup = one_rank_a_node(truth);
    for (size_t i = 0; i < LENGTH(rows); i++) {
        rows[i] = (anax_measurement){i < 8 ? ANAX_ALLREDUCE : ANAX_ALLGATHER, .type = ANAX_F32,
                                     .ranks = setup.ranks, .bytes = (size_t)64 << (i % 4 * 5),
                                     .node_of_rank = setup.node_of_rank};
        snprintf(rows[i].algorithm, sizeof rows[i].algorithm, "%s", algorithms[i / 4 % 2]);
        anax_prediction *prediction =
            predict_call(&setup, rows[i].collective, rows[i].algorithm, rows[i].bytes);
        rows[i].time = prediction->time;
        anax_prediction_destroy(prediction);
    }
    rows[0].time *= 100;
    rows[0].is_held_out = true;

    uint64_t wanted = 0;
    assert_ok(anax_machine_copy(truth, &guess));
    for (size_t i = 0; i < LENGTH(hidden); i++) {
        set(guess, hidden[i], anax_machine_parameter(truth, hidden[i], NULL) * (i == 1 ? 0.4 : 3));
        wanted |= 1U << hidden[i];
    }
    uint64_t fitted = wanted | 1U << ANAX_HOST_RATE;
    assert_ok(anax_calibrate(guess, &setup, rows, LENGTH(rows), &fitted));
    assert_int_equal(fitted, wanted);
    assert_near(rows[0].predicted, rows[0].time / 100, 0.02);
    for (size_t i = 0; i < LENGTH(hidden); i++) {
        anax_basis basis;
        assert_near(anax_machine_parameter(guess, hidden[i], &basis),
                    anax_machine_parameter(truth, hidden[i], NULL), 0.02);
        assert_int_equal(basis, ANAX_BASIS_MEASURED);
    }
    anax_machine_destroy(guess);
    anax_machine_destroy(truth);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sided_tasks_take_their_trips),
        cmocka_unit_test(a_full_mailbox_holds_its_sender_back),
        cmocka_unit_test(streams_overlap_unless_an_event_orders_them),
        cmocka_unit_test(a_ring_follows_the_textbook),
        cmocka_unit_test(every_algorithm_plays_to_its_end),
        cmocka_unit_test(a_fit_finds_the_figures_behind_the_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
