/* Failures between the hosts of the test bed. */
#include "bed.h"
#include "campaign.h"
#include "hosts.h"

enum { HOSTS = 3 };

/* Ranks 0-1, 2-3 and 4. */
static void move_in_pairs(int rank, const void *context)
{
    (void)context;
    bed_move_to(rank / 2);
}

static void cut_off_host_1(struct rank *self)
{
    EXPECT_EQ(count_hosts(self->comm), HOSTS);
    expect_comm_works(self->comm);
    ranks_meet(self);
    if (self->rank == 0 && !bed_cut(1))
        ranks_skip("a partition needs nftables");
    ranks_meet(self);
}

static int heal(void **state)
{
    (void)state;
    bed_heal();
    return 0;
}

static void a_partition_ends_at_the_timeout_and_only_the_majority_goes_on(struct rank *self)
{
    const anax_config config = {sizeof config, .timeout = 2};
    const anax_shrink_options options = {sizeof options, 60, .silence = 1, .min_ranks = 3,
                                         .config = &(anax_config){sizeof config, .timeout = 60}};
    const bool is_cut_off = self->rank / 2 == 1;
    anax_comm *comm, *shrunk;
    int old_ranks[5];
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, &config, &comm));
    cut_off_host_1(self);

    const double start = wall_seconds();
    EXPECT_FAILS(anax_barrier(comm, NULL), ANAX_ERR_TIMEOUT,
                 "Cannot be reached, so cut off or stopped: %s.",
                 is_cut_off ? "ranks 0-1, 4" : "ranks 2-3");
    EXPECT(wall_seconds() - start > config.timeout / 2);
    if (is_cut_off) {
        EXPECT_FAILS(anax_comm_shrink(comm, &options, &shrunk, NULL), ANAX_ERR_PEER,
                     "fewer than the 3 ranks");
    } else {
        EXPECT_OK(anax_comm_shrink(comm, &options, &shrunk, old_ranks));
        EXPECT_EQ(anax_comm_size(shrunk), 3);
        EXPECT(old_ranks[0] == 0 && old_ranks[1] == 1 && old_ranks[2] == 4);
        expect_comm_works(shrunk);
        EXPECT_OK(anax_comm_destroy(shrunk));
    }
    EXPECT_OK(anax_comm_destroy(comm));
    EXPECT_OK(anax_comm_abort(self->comm, NULL));
}

static void *heal_soon(void *unused)
{
    sleep_seconds(0.5);
    EXPECT(bed_heal());
    return unused;
}

static void a_partition_that_heals_in_time_fails_nobody(struct rank *self)
{
    cut_off_host_1(self);
    const pthread_t healer = self->rank == 0 ? start_thread(heal_soon, NULL) : 0;
    expect_comm_works(self->comm);
    if (self->rank == 0)
        pthread_join(healer, NULL);
    EXPECT_OK(anax_comm_status(self->comm));
}

#define BED_TEST(function)                                                                         \
    {                                                                                              \
        .name = #function, .test_func = run_once, .teardown_func = heal,                           \
        .initial_state = &(struct job){.ranks = 5,                                                 \
                                       .run = (function),                                          \
                                       .per_process = AS_PROCESSES,                                \
                                       .needs_processes = true,                                    \
                                       .prepare = move_in_pairs},                                  \
    }

int main(int argc, char **argv)
{
    (void)argc;
    bed_enter(HOSTS, argv);
    need_network();
    const struct campaign campaign = {.trials = count_rounds(50), .seconds = 3, .hosts = HOSTS};
    const struct CMUnitTest tests[] = {
        BED_TEST(a_partition_ends_at_the_timeout_and_only_the_majority_goes_on),
        BED_TEST(a_partition_that_heals_in_time_fails_nobody),
        PROCESS_TEST(kill_all_at_random_moments, .ranks = 1, .without_comm = true,
                     .context = &(struct campaign){.trials = 30, .hosts = 1}),
        PROCESS_TEST(kill_all_at_random_moments, .ranks = 1, .without_comm = true,
                     .context = &(struct campaign){.trials = 10, .hosts = HOSTS}),
        PROCESS_TEST(kill_at_random_moments, .ranks = 1, .without_comm = true,
                     .context = &campaign),
    };
    return RUN_TESTS(tests, argv);
}
