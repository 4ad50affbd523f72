/* Long runs of calls with nothing between them, in which one call's flags and slots must not be
 * taken for another's. With ranks as threads, TSan checks the ordering of every hand-over. */
#include "survey.h"

#include "engine/comm.h"

#include <sched.h>
#include <stdatomic.h>

struct run {
    int calls;
    uint64_t origin;
};

static int count_algorithms(anax_collective collective)
{
    int count = 0;
    while (anax_algorithm_name(collective, count))
        count++;
    return count;
}

/* Mostly short, so that there are many, and now and then long enough to go round the slots. */
static struct trial draw_call(struct rank *self, struct random *random)
{
    const anax_collective collective = (anax_collective)random_below(random, COLLECTIVE_COUNT);
    const uint64_t index = random_below(random, (uint64_t)count_algorithms(collective) + 1);
    const char *algorithm = anax_algorithm_name(collective, (int)index);
    force(self->comm, collective, algorithm ? algorithm : "auto");
    struct trial trial = random_trial(random, collective, self->size);
    const uint64_t kind = random_below(random, 1000);
    const size_t most_bytes = kind < 2 ? 2 * MIB : kind < 100 ? 40 * KIB : 64;
    trial.count = count_for_vector(&trial, random_below(random, most_bytes));
    return trial;
}

static void dawdle_at_random(struct rank *self, int call)
{
    if (self->rank != call / 500 % self->size)
        return;
    const uint64_t luck = random_below(&self->random, 200);
    if (luck == 0)
        sleep_seconds(300e-6);
    else if (luck < 20)
        sched_yield();
}

static void make_random_calls(struct rank *self)
{
    const struct run *run = self->context;
    struct random random = random_seeded(run->origin + (uint64_t)self->size);
    pretend_crowded(self->comm, false);
    for (int call = 0; call < run->calls; call++) {
        const struct trial trial = draw_call(self, &random);
        dawdle_at_random(self, call);
        trial_run(self->comm, &trial, NULL);
    }
}

static void random_calls_never_see_each_others_data(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 4, .run = make_random_calls,
            .context = &(struct run){.calls = SCALED(100000, 10000, 2000)},
            .per_process = AS_PROCESSES);
    RUN_JOB(.ranks = 8, .run = make_random_calls,
            .context = &(struct run){.calls = SCALED(4000, 1500, 300)}, .per_process = AS_THREADS);
}

static void move_counters(int rank, const void *context)
{
    (void)rank;
    counter_origin = ((const struct run *)context)->origin;
}

static void counters_pass_31_and_32_bits(void **state)
{
    (void)state;
    for (int bits = 31; bits <= 32; bits++)
        for (int ranks = 2; ranks <= 3; ranks++)
            RUN_JOB(.ranks = ranks, .run = make_random_calls,
                    .context = &(struct run){1000, (UINT64_C(1) << bits) - 5},
                    .per_process = AS_PROCESSES, .prepare = move_counters);
}

/* Each rank spreads the calls over its streams, and over blocking, in a way of its own. */
static void queue_calls(struct rank *self)
{
    enum { STREAMS = 3, AT_ONCE = 40 };
    anax_stream *streams[STREAMS + 1] = {NULL};
    struct call calls[AT_ONCE];
    struct random random = random_seeded(0);
    for (int i = 0; i < STREAMS; i++)
        EXPECT_OK(anax_stream_create(&streams[i]));
    for (int round = 0; round < SCALED(50, 20, 5); round++) {
        for (int i = 0; i < AT_ONCE; i++) {
            const struct trial trial = draw_call(self, &random);
            call_prepare(&calls[i], self->comm, &trial);
            const uint64_t which = random_below(&self->random, 4 * STREAMS + 1) / 4;
            EXPECT_OK(issue(self->comm, &calls[i].arguments, streams[which]));
        }
        for (int i = 0; i < STREAMS; i++)
            EXPECT_OK(anax_stream_synchronize(streams[i]));
        for (int i = 0; i < AT_ONCE; i++)
            call_finish(&calls[i], RESULT_IS_RIGHT);
    }
    for (int i = 0; i < STREAMS; i++)
        EXPECT_OK(anax_stream_destroy(streams[i]));
}

static void calls_keep_their_order_whatever_their_streams(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = queue_calls, .per_process = AS_PROCESSES);
    RUN_JOB(.ranks = 5, .run = queue_calls, .per_process = 3);
}

/* The root needs nothing from the others, so only full mailboxes hold it back. */
static void broadcast_far_ahead(struct rank *self)
{
    const char *algorithm;
    for (int index = 0; (algorithm = anax_algorithm_name(ANAX_BROADCAST, index)); index++) {
        force(self->comm, ANAX_BROADCAST, algorithm);
        if (self->rank == self->size - 1)
            sleep_seconds(0.02);
        for (uint64_t call = 0; call < SCALED(5000, 1000, 1000); call++) {
            uint64_t values[50] = {0};
            const size_t count = 1 + call % LENGTH(values);
            values[count - 1] = self->rank == 0 ? call + 1 : 0;
            EXPECT_OK(anax_broadcast(self->comm, values, count, ANAX_U64, 0, NULL));
            EXPECT_EQ(values[count - 1], call + 1);
        }
    }
}

static void broadcasts_without_barriers_exhaust_nothing(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 4, .run = broadcast_far_ahead, .per_process = AS_PROCESSES);
}

static void arrive_late_in_turn(struct rank *self)
{
    atomic_int *arrivals = self->scratch;
    const char *algorithm;
    int expected = 0;
    for (int index = 0; (algorithm = anax_algorithm_name(ANAX_BARRIER, index)); index++) {
        force(self->comm, ANAX_BARRIER, algorithm);
        for (int latecomer = 0; latecomer < self->size; latecomer++) {
            if (self->rank == latecomer)
                sleep_seconds(0.001);
            atomic_fetch_add(arrivals, 1);
            EXPECT_OK(anax_barrier(self->comm, NULL));
            expected += self->size;
            EXPECT_THAT(atomic_load(arrivals) >= expected, "%s did not wait for rank %d", algorithm,
                        latecomer);
        }
    }
}

static void nobody_leaves_a_barrier_before_all_have_come(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 9; ranks++)
        RUN_JOB(.ranks = ranks, .run = arrive_late_in_turn, .per_process = AS_THREADS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_never_see_each_others_data),
        cmocka_unit_test(counters_pass_31_and_32_bits),
        cmocka_unit_test(calls_keep_their_order_whatever_their_streams),
        cmocka_unit_test(broadcasts_without_barriers_exhaust_nothing),
        cmocka_unit_test(nobody_leaves_a_barrier_before_all_have_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
