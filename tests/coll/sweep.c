#include "sweep.h"

struct sweep sweep_begin(const struct rank *self, int seed)
{
    struct sweep sweep = {self->comm, .ranks = self->size, .random = random_seeded((uint64_t)seed)};
    EXPECT_OK(anax_stream_create(&sweep.stream));
    return sweep;
}

void sweep_end(struct sweep *sweep)
{
    EXPECT_OK(anax_stream_destroy(sweep->stream));
}

struct trial sweep_draw(struct sweep *sweep, size_t most_count)
{
    struct trial trial = random_trial(&sweep->random, sweep->forced.collective, sweep->ranks);
    trial.count = 1 + random_below(&sweep->random, most_count);
    return trial;
}

static void sweep_counts(struct sweep *sweep)
{
    const size_t ranks = (size_t)sweep->ranks;
    const size_t counts[] = {0, 0, 1, 2, ranks - 1, ranks, ranks + 1, 64 * ranks + 1, 1031};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        struct trial trial = sweep_draw(sweep, 1);
        trial.count = counts[i];
        trial_run(sweep->comm, &trial, sweep->stream);
    }
}

static void sweep_roots(struct sweep *sweep)
{
    for (int root = 0; has_root(sweep->forced.collective) && root < sweep->ranks; root++) {
        struct trial trial = sweep_draw(sweep, 300);
        trial.root = root;
        trial_run(sweep->comm, &trial, sweep->stream);
    }
}

/* Up to sizes that take a few chunks. */
static void sweep_buffers(struct sweep *sweep)
{
    for (enum memory memory = 0; memory < MEMORIES; memory++)
        for (enum placing placing = 0; placing < PLACINGS; placing++) {
            struct trial trial = sweep_draw(sweep, 1);
            trial.count = count_for_vector(&trial, 1 + random_below(&sweep->random, 40 * KIB));
            trial.memory = memory;
            trial.placing = placing;
            trial_run(sweep->comm, &trial, sweep->stream);
        }
}

static void sweep_types_and_operators(struct sweep *sweep)
{
    const int ops = is_reduction(sweep->forced.collective) ? OP_COUNT : 1;
    for (int pair = 0; pair < TYPE_COUNT * ops; pair++) {
        struct trial trial = sweep_draw(sweep, 200);
        trial.type = (anax_dtype)(pair / ops);
        trial.op = (anax_op)(pair % ops);
        if (op_suits(trial.op, trial.type))
            trial_run(sweep->comm, &trial, sweep->stream);
    }
}

void sweep_all_shapes(struct sweep *sweep)
{
    for (sweep->forced = (struct forced){0}; force_next(sweep->comm, &sweep->forced);) {
        sweep_counts(sweep);
        sweep_roots(sweep);
        sweep_buffers(sweep);
    }
}

void sweep_all_arithmetic(struct sweep *sweep)
{
    for (sweep->forced = (struct forced){0}; force_next(sweep->comm, &sweep->forced);)
        sweep_types_and_operators(sweep);
}

void sweep_all_at(struct sweep *sweep, size_t bytes)
{
    for (sweep->forced = (struct forced){0}; force_next(sweep->comm, &sweep->forced);) {
        struct trial trial = sweep_draw(sweep, 1);
        trial.count = count_for_vector(&trial, bytes + random_below(&sweep->random, bytes));
        trial_run(sweep->comm, &trial, sweep->stream);
    }
}
