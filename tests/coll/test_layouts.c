/* The algorithms that follow the network, with real data, on uneven hosts and groups whose ranks
 * come in no order. */
#include "survey.h"

#include <string.h>

struct setting {
    struct layout_of_ranks layout;
    size_t most_bytes;
    uint64_t seed;
};

static bool follows_network(const char *name)
{
    return !strcmp(name, "two_level") || !strcmp(name, "dragonfly") || !strcmp(name, "ring");
}

static void sweep_sizes(struct rank *self)
{
    const struct setting *setting = self->context;
    struct random random = random_seeded(setting->seed);
    pretend_layout(self->comm, setting->layout.hosts, setting->layout.groups);
    for (struct forced forced = {0}; force_next(self->comm, &forced);) {
        if (!follows_network(forced.name))
            continue;
        const bool is_ring = !strcmp(forced.name, "ring");
        /* Empty, short, one piece, and a pipeline. */
        const size_t sizes[] = {0, 1, 9 * KIB, 40 * KIB, setting->most_bytes / 2};
        for (size_t i = 0; i < LENGTH(sizes) - is_ring; i++) {
            struct trial trial = random_trial(&random, forced.collective, self->size);
            trial.count = count_for_vector(&trial, sizes[i] + random_below(&random, sizes[i] + 1));
            trial_run(self->comm, &trial, NULL);
        }
    }
}

static void run_drawn(uint64_t seed, int groups, int most_hosts, int most_ranks, size_t most_bytes)
{
    static struct setting setting;
    struct random random = random_seeded(seed);
    draw_layout(&random, groups, most_hosts, most_ranks, &setting.layout);
    setting.most_bytes = most_bytes;
    setting.seed = seed;
    RUN_JOB(.ranks = setting.layout.size, .run = sweep_sizes, .context = &setting);
}

static void a_few_hosts_with_long_vectors(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < SCALED(6, 2, 1); seed++)
        run_drawn(seed, 2 + (int)(seed % 2), 2, 3, SCALED(4096, 2048, 128) * KIB);
}

static void hosts_and_groups_that_need_several_rungs(void **state)
{
    (void)state;
    if (UNDER_TSAN) /* too slow with so many threads */
        skip();
    run_drawn(1, 2, 1, 20, 256 * KIB);
    run_drawn(2, 2, 30, 1, 256 * KIB);
    run_drawn(3, 9, 2, 2, 256 * KIB);
}

/* More pieces than the workspace has slots. */
static void reuse_the_workspace(struct rank *self)
{
    static const anax_collective reductions[] = {ANAX_ALLREDUCE, ANAX_REDUCE, ANAX_REDUCE_SCATTER};
    pretend_layout(self->comm, (const int[]){0, 1, 0, 1, 0}, NULL);
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "two_level"));
    for (size_t i = 0; i < 2 * LENGTH(reductions); i++) {
        struct trial trial = {reductions[i / 2], self->size, .type = i % 2 ? ANAX_BF16 : ANAX_I32,
                              .op = ANAX_AVG, .seed = i};
        trial.root = has_root(trial.collective) ? 3 : 0;
        trial.count = count_for_vector(&trial, SCALED(12, 6, 1) * MIB + 1000);
        trial_run(self->comm, &trial, NULL);
    }
}

static void pipelines_longer_than_the_workspace(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 5, .run = reuse_the_workspace);
}

int main(void)
{
    keep_freed_memory();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_hosts_with_long_vectors),
        cmocka_unit_test(hosts_and_groups_that_need_several_rungs),
        cmocka_unit_test(pipelines_longer_than_the_workspace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
