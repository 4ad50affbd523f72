/* Every algorithm at the sizes where it changes its ways. Inline payloads, chunks, slots, stripes,
 * the workspace and the switch to cold stores all end at a power of two, in bytes of a block or of
 * the whole vector, so those are the sizes to try, with an element less and an element more. */
#include "survey.h"

struct range {
    size_t least_bytes, most_bytes;
    int sides; /* of each boundary to try: all three, or one in turn */
    bool is_crowded, spans_hosts;
};

static void try_around(struct rank *self, const struct forced *forced, struct random *random,
                       size_t bytes, size_t blocks)
{
    const struct range *range = self->context;
    const size_t first_side = random_below(random, 3);
    for (size_t side = first_side; side < first_side + (size_t)range->sides; side++) {
        struct trial trial = random_trial(random, forced->collective, self->size);
        trial.count = blocks * bytes / element_bytes(trial.type) + side % 3 - 1;
        trial_run(self->comm, &trial, NULL);
    }
}

static void settle(const struct rank *self)
{
    const struct range *range = self->context;
    pretend_crowded(self->comm, range->is_crowded);
    if (range->spans_hosts)
        pretend_several_hosts(self->comm);
}

static void sweep_boundaries(struct rank *self)
{
    const struct range *range = self->context;
    struct random random = random_seeded(range->most_bytes + (size_t)self->size);
    settle(self);
    for (struct forced forced = {0}; force_next(self->comm, &forced);)
        for (size_t bytes = range->least_bytes; bytes <= range->most_bytes; bytes *= 2) {
            try_around(self, &forced, &random, bytes, 1);
            /* Algorithms cut a whole vector into a block for each rank. */
            if (counts_whole_vector(forced.collective) && self->size > 2)
                try_around(self, &forced, &random, bytes, (size_t)self->size);
        }
}

/* Past the switch to cold stores, with more rounds than there are slots, and an uneven end. */
static void try_several_mib(struct rank *self)
{
    struct random random = random_seeded((uint64_t)self->size);
    settle(self);
    for (struct forced forced = {0}; force_next(self->comm, &forced);) {
        struct trial trial = random_trial(&random, forced.collective, self->size);
        trial.count = count_for_vector(&trial, 4 * MIB + random_below(&random, 2 * MIB));
        trial_run(self->comm, &trial, NULL);
    }
}

/* These are the algorithms that take another path for each kind of memory. */
static void try_direct_with_every_memory(struct rank *self)
{
    struct random random = random_seeded((uint64_t)self->size);
    settle(self);
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "direct"));
    for (anax_collective collective = 0; collective < ANAX_BARRIER; collective++)
        for (enum memory memory = 0; memory < MEMORIES; memory++) {
            struct trial trial = random_trial(&random, collective, self->size);
            trial.count =
                count_for_vector(&trial, SCALED(4, 4, 1) * MIB + random_below(&random, MIB / 4));
            trial.memory = memory;
            trial_run(self->comm, &trial, NULL);
        }
}

static void small_boundaries(void **state)
{
    (void)state;
    for (int ranks = 2; ranks <= SCALED(5, 3, 2); ranks++)
        RUN_JOB(.ranks = ranks, .run = sweep_boundaries,
                .context = &(struct range){32, 32 * KIB, .sides = 3}, .per_process = ranks % 2);
}

static void large_boundaries_on_two_ranks(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = sweep_boundaries,
            .context =
                &(struct range){64 * KIB, SCALED(1024, 1024, 128) * KIB, .sides = SCALED(3, 1, 1)},
            .per_process = AS_PROCESSES);
    if (!UNDER_TSAN)
        RUN_JOB(.ranks = 2, .run = sweep_boundaries,
                .context = &(struct range){2 * MIB, SCALED(4, 2, 2) * MIB, .sides = 1},
                .per_process = AS_THREADS);
}

static void large_boundaries_on_more_ranks(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 3, .run = sweep_boundaries,
            .context = &(struct range){64 * KIB, SCALED(512, 128, 64) * KIB, .sides = 1},
            .per_process = AS_THREADS);
    RUN_JOB(.ranks = SCALED(5, 3, 3), .run = sweep_boundaries,
            .context = &(struct range){32 * KIB, SCALED(256, 64, 32) * KIB, 1, .is_crowded = true},
            .per_process = AS_PROCESSES);
}

static void vectors_of_several_mib(void **state)
{
    (void)state;
    if (UNDER_TSAN) /* its time goes by the byte */
        skip();
    RUN_JOB(.ranks = 3, .run = try_several_mib, .context = &(struct range){.spans_hosts = true},
            .per_process = AS_PROCESSES);
    if (!UNDER_SANITIZER)
        RUN_JOB(.ranks = 6, .run = try_several_mib, .context = &(struct range){.is_crowded = true},
                .per_process = 2);
}

static void direct_algorithms_with_every_kind_of_memory(void **state)
{
    (void)state;
    for (int ranks = SCALED(2, 3, 3); ranks <= 3; ranks++)
        RUN_JOB(.ranks = ranks, .run = try_direct_with_every_memory, .context = &(struct range){0},
                .per_process = AS_PROCESSES);
}

int main(void)
{
    keep_freed_memory();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_boundaries),
        cmocka_unit_test(large_boundaries_on_two_ranks),
        cmocka_unit_test(large_boundaries_on_more_ranks),
        cmocka_unit_test(vectors_of_several_mib),
        cmocka_unit_test(direct_algorithms_with_every_kind_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
