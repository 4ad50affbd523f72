/* The matrix over libfabric: on loopback, or with the argument `bed` between network namespaces. */
#include "bed.h"
#include "sweep.h"

#include <stdlib.h>

struct cluster {
    int ranks, hosts;
    const char *fabric; /* ANAX_FABRIC; NULL on the test bed, where hosts have 3 ranks */
    bool does_arithmetic;
};

static void move_to_host(int rank, const void *context)
{
    const struct cluster *cluster = context;
    if (cluster->fabric) {
        EXPECT_EQ(setenv("ANAX_FABRIC", cluster->fabric, 1), 0);
        EXPECT_EQ(setenv("ANAX_INTERFACE", "lo", 1), 0);
    } else {
        bed_move_to(rank / 3);
    }
}

/* The mode promises the bits of rank order, wherever the ranks are. */
static void reduce_deterministically(struct rank *self)
{
    static const anax_collective reductions[] = {ANAX_ALLREDUCE, ANAX_REDUCE, ANAX_REDUCE_SCATTER};
    for (size_t i = 0; i < 4 * LENGTH(reductions); i++) {
        struct trial trial = {reductions[i / 4], self->size, .type = i % 2 ? ANAX_BF16 : ANAX_F32,
                              .seed = i, .value = inexact_value};
        trial.count = count_for_vector(&trial, i % 4 < 2 ? 100 : SCALED(1024, 1024, 100) * KIB);
        trial_run(self->comm, &trial, NULL);
    }
}

static void run_matrix(struct rank *self)
{
    const struct cluster *cluster = self->context;
    const int *host_of_rank;
    int hosts;
    EXPECT_OK(anax_comm_domains(self->comm, ANAX_LAYER_HOST, &host_of_rank, &hosts));
    EXPECT_EQ(hosts, cluster->hosts);
    struct sweep sweep = sweep_begin(self, 8 * cluster->ranks + !cluster->fabric);
    if (!UNDER_TSAN)
        sweep_all_shapes(&sweep);
    if (cluster->does_arithmetic)
        sweep_all_arithmetic(&sweep);
    sweep_all_at(&sweep, SCALED(1024, 512, 20) * KIB);
    sweep_end(&sweep);
}

static void run_on(const struct cluster *cluster, void (*run)(struct rank *),
                   const anax_config *config)
{
    RUN_JOB(.ranks = cluster->ranks, .run = run, .context = cluster, .prepare = move_to_host,
            .per_process = cluster->fabric ? 3 : AS_PROCESSES, .needs_processes = !cluster->fabric,
            .config = config);
}

static void every_rank_on_its_own_host(void **state)
{
    (void)state;
    run_on(&(struct cluster){2, 2, "split=1", !UNDER_SANITIZER}, run_matrix, NULL);
    if (!UNDER_SANITIZER)
        run_on(&(struct cluster){3, 3, .fabric = "split=1"}, run_matrix, NULL);
}

static void five_ranks_dealt_to_two_hosts(void **state)
{
    (void)state;
    run_on(&(struct cluster){5, 2, .fabric = "deal=2"}, run_matrix, NULL);
}

static void deterministic_mode_keeps_rank_order(void **state)
{
    (void)state;
    run_on(&(struct cluster){5, 2, .fabric = "deal=2"}, reduce_deterministically,
           &(anax_config){sizeof(anax_config), .flags = ANAX_DETERMINISTIC});
}

static void two_namespaces_with_3_and_2_ranks(void **state)
{
    (void)state;
    run_on(&(struct cluster){5, .hosts = 2}, run_matrix, NULL);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest on_loopback[] = {
        cmocka_unit_test(every_rank_on_its_own_host),
        cmocka_unit_test(five_ranks_dealt_to_two_hosts),
        cmocka_unit_test(deterministic_mode_keeps_rank_order),
    };
    const struct CMUnitTest on_bed[] = {cmocka_unit_test(two_namespaces_with_3_and_2_ranks)};
    keep_freed_memory();
#ifndef ANAX_HAVE_FABRIC
    print_message("this build has no libfabric\n");
    return EXIT_SKIPPED;
#endif
    if (argc == 1)
        return cmocka_run_group_tests(on_loopback, NULL, NULL);
    if (UNDER_TSAN) {
        print_message("hosts need processes, between which TSan sees no race\n");
        return EXIT_SKIPPED;
    }
    bed_enter(2, argv);
    return cmocka_run_group_tests(on_bed, NULL, NULL);
}
