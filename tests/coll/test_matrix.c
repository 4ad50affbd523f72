/* The matrix on one host. test_boundaries.c has the large sizes. */
#include "sweep.h"

struct venue {
    bool is_crowded, spans_hosts;
};

static struct sweep begin(const struct rank *self)
{
    const struct venue *venue = self->context;
    const int seed = 4 * self->size + 2 * venue->is_crowded + venue->spans_hosts;
    pretend_crowded(self->comm, venue->is_crowded);
    if (venue->spans_hosts)
        pretend_several_hosts(self->comm);
    return sweep_begin(self, seed);
}

static void sweep_shapes(struct rank *self)
{
    struct sweep sweep = begin(self);
    sweep_all_shapes(&sweep);
    sweep_end(&sweep);
}

static void sweep_arithmetic(struct rank *self)
{
    struct sweep sweep = begin(self);
    sweep_all_arithmetic(&sweep);
    sweep_end(&sweep);
}

static void sample_each_algorithm(struct rank *self)
{
    struct sweep sweep = begin(self);
    while (force_next(self->comm, &sweep.forced))
        for (int i = 0; i < SCALED(2, 1, 1); i++) {
            struct trial trial = sweep_draw(&sweep, 5);
            if (i == 0)
                trial.count = count_for_vector(
                    &trial, random_below(&sweep.random, SCALED(200, 200, 20) * KIB));
            trial_run(self->comm, &trial, sweep.stream);
        }
    sweep_end(&sweep);
}

static void sample_each_collective(struct rank *self)
{
    struct sweep sweep = begin(self);
    for (; anax_collective_name(sweep.forced.collective); sweep.forced.collective++) {
        const struct trial trial = sweep_draw(&sweep, 3);
        trial_run(self->comm, &trial, sweep.stream);
    }
    /* The only call in which a move has as many operands as it may. */
    force(self->comm, ANAX_ALLREDUCE, "direct");
    const struct trial widest = {ANAX_ALLREDUCE, .count = 5000, ANAX_I32, .memory = SHAREABLE};
    trial_run(self->comm, &widest, NULL);
    sweep_end(&sweep);
}

static void all_shapes_on_1_to_9_ranks_with_a_cpu_each(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= SCALED(9, 9, 3); ranks++)
        RUN_JOB(.ranks = ranks, .run = sweep_shapes,
                .context = &(struct venue){.is_crowded = false},
                .per_process = ranks % 2 ? AS_THREADS : AS_PROCESSES);
}

static void all_shapes_on_2_to_9_ranks_that_share_cpus(void **state)
{
    (void)state;
    for (int ranks = SCALED(2, 2, 4); ranks <= SCALED(9, 9, 4); ranks += SCALED(1, 3, 1))
        RUN_JOB(.ranks = ranks, .run = sweep_shapes, .context = &(struct venue){.is_crowded = true},
                .per_process = ranks % 2 ? AS_PROCESSES : 2);
}

static void all_shapes_on_ranks_that_share_no_memory(void **state)
{
    (void)state;
    for (int ranks = 2; ranks <= SCALED(5, 5, 2); ranks += 3)
        RUN_JOB(.ranks = ranks, .run = sweep_shapes,
                .context = &(struct venue){.spans_hosts = true}, .per_process = 2);
}

static void all_types_and_operators(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= SCALED(9, 3, 2); ranks++)
        RUN_JOB(.ranks = ranks, .run = sweep_arithmetic, .context = &(struct venue){0},
                .per_process = ranks % 3);
}

static void all_algorithms_on_up_to_64_ranks(void **state)
{
    (void)state;
    static const int sizes[] = {13, 33, 64};
    for (size_t i = 0; i < SCALED(3, 2, 1); i++)
        RUN_JOB(.ranks = sizes[i], .run = sample_each_algorithm,
                .context = &(struct venue){.is_crowded = i % 2}, .per_process = 8);
}

static void all_collectives_on_256_ranks(void **state)
{
    (void)state;
    RUN_JOB(.ranks = SCALED(256, 256, 24), .run = sample_each_collective,
            .context = &(struct venue){0}, .per_process = 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_shapes_on_1_to_9_ranks_with_a_cpu_each),
        cmocka_unit_test(all_shapes_on_2_to_9_ranks_that_share_cpus),
        cmocka_unit_test(all_shapes_on_ranks_that_share_no_memory),
        cmocka_unit_test(all_types_and_operators),
        cmocka_unit_test(all_algorithms_on_up_to_64_ranks),
        cmocka_unit_test(all_collectives_on_256_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
