/* Where the traffic goes, on virtual ranks: between groups, over the hosts, and round a ring. */
#include "survey.h"

#include <anax/machine.h>
#include <anax/tools/check.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct census {
    struct layout_of_ranks layout;
    anax_collective collective;
    const char *algorithm;
    size_t bytes; /* of the whole vector */
    int group_count;
    uint64_t between_groups, tasks;
    uint64_t off_host[MOST_LAID_OUT], off_group[MOST_LAID_OUT]; /* bytes, by sender */
};

static void count_task(const anax_task *task, void *context)
{
    struct census *census = context;
    const struct layout_of_ranks *layout = &census->layout;
    census->tasks += task->ended;
    if (!task->ended || task->kind != ANAX_TASK_POST)
        return;
    if (layout->hosts[task->rank] != layout->hosts[task->peer])
        census->off_host[task->rank] += task->payload.bytes;
    if (layout->groups[task->rank] != layout->groups[task->peer]) {
        census->off_group[task->rank] += task->payload.bytes;
        census->between_groups += task->payload.bytes;
    }
}

static anax_status call_once(anax_comm *comm, void *context)
{
    const struct census *census = context;
    const size_t blocks = counts_whole_vector(census->collective) ? 1 : (size_t)census->layout.size;
    void *send, *recv;
    TRY(anax_virtual_buffer(comm, census->bytes, false, &send));
    TRY(anax_virtual_buffer(comm, census->bytes, false, &recv));
    return issue(comm,
                 &(anax_arguments){census->collective, ANAX_F32, .send = send, .recv = recv,
                                   .count = census->bytes / sizeof(float) / blocks},
                 NULL);
}

static anax_virtual_job job_on(struct census *census)
{
    return (anax_virtual_job){sizeof(anax_virtual_job), .context = census,
                              .ranks = census->layout.size, .host_of_rank = census->layout.hosts,
                              .group_of_rank = census->layout.groups};
}

static void take_census(struct census *census, anax_collective collective, const char *algorithm,
                        size_t bytes)
{
    const anax_config config = {sizeof config, .algorithm = algorithm};
    anax_virtual_job job = job_on(census);
    job.run = call_once;
    job.recorder = count_task;
    job.config = &config;
    census->collective = collective;
    census->bytes = bytes;
    census->between_groups = census->tasks = 0;
    memset(census->off_host, 0, sizeof census->off_host);
    memset(census->off_group, 0, sizeof census->off_group);
    EXPECT_OK(anax_virtual_run(&job));
}

static struct census *draw(uint64_t seed, int groups, int most_hosts, int most_ranks)
{
    static struct census census;
    struct random random = random_seeded(seed);
    draw_layout(&random, groups, most_hosts, most_ranks, &census.layout);
    census.group_count = groups;
    return &census;
}

/* `passes` times (G - 1) n is the lower bound. */
static void expect_least_traffic(struct census *census, anax_collective collective, uint64_t passes,
                                 size_t bytes)
{
    take_census(census, collective, "dragonfly", bytes);
    const double least = (double)(passes * (uint64_t)(census->group_count - 1) * bytes);
    const double ratio = (double)census->between_groups / least;
    EXPECT_THAT(ratio > 0.99 && ratio <= 1.0, "%s on %d ranks in %d groups: %.4f of the bound",
                anax_collective_name(collective), census->layout.size, census->group_count, ratio);
}

static void count_between_groups(struct rank *self)
{
    (void)self;
    for (uint64_t seed = 0; seed < SCALED(12, 4, 4); seed++) {
        struct census *census =
            draw(seed, 2 + (int)(seed * 7 % 19), seed % 2 ? 6 : 25, seed % 3 ? 1 : 3);
        expect_least_traffic(census, ANAX_ALLREDUCE, 2, (seed < 2 ? 64 : 4) * MIB);
        expect_least_traffic(census, ANAX_BROADCAST, 1, 2 * MIB);
        expect_least_traffic(census, ANAX_ALLGATHER, 1, 2 * MIB);
        expect_least_traffic(census, ANAX_REDUCE_SCATTER, 1, 2 * MIB);
    }
}

/* In LUMI-G a group is 124 consecutive NIDs. */
static anax_status add_lumi_node(const char *name, void *context)
{
    struct layout_of_ranks *layout = context;
    const int node = (int)strtol(name + strlen("nid"), NULL, 10) - 5000;
    layout->hosts[layout->size] = node;
    layout->groups[layout->size++] = MIN(node / 124, 23);
    return ANAX_OK;
}

static void count_on_lumi(struct rank *self)
{
    (void)self;
    static struct census census;
    static char line[64 * KIB];
    const char *folder = getenv("ANAX_TEST_SHARED_DATA");
    snprintf(line, sizeof line, "%s/data/pico/lumi-g-allocations.txt",
             folder ? folder : SOURCE_DIRECTORY "/../shared");
    FILE *file = fopen(line, "re");
    if (!file)
        ranks_skip("the LUMI allocations are not here");
    const bool does_all = getenv("ANAX_TEST_ALL_ALLOCATIONS");
    int tried = 0;
    while (fgets(line, sizeof line, file) && (does_all || tried < SCALED(6, 2, 2))) {
        line[strcspn(line, "\n")] = 0;
        census.layout.size = 0;
        EXPECT_OK(anax_hostlist_visit(line, add_lumi_node, &census.layout));
        unsigned groups = 0;
        for (int rank = 0; rank < census.layout.size; rank++)
            groups |= 1U << census.layout.groups[rank];
        census.group_count = __builtin_popcount(groups);
        if (census.group_count > 1) {
            expect_least_traffic(&census, ANAX_ALLREDUCE, 2, 64 * MIB);
            tried++;
        }
    }
    fclose(file);
    EXPECT(tried > 0);
    print_message("%d allocations\n", tried);
}

/* The ranks of one domain all send out of it, and none twice as much as another. */
static void expect_even(const struct census *census, const int *labels, const uint64_t *sent)
{
    for (int a = 0; a < census->layout.size; a++)
        for (int b = 0; b < census->layout.size; b++)
            EXPECT_THAT(labels[a] != labels[b] || (sent[a] > 0 && sent[a] >= sent[b] / 2),
                        "rank %d sends %" PRIu64 " bytes, but rank %d %" PRIu64, a, sent[a], b,
                        sent[b]);
}

static void count_by_rank(struct rank *self)
{
    (void)self;
    for (uint64_t seed = 0; seed < 4; seed++) {
        struct census *census = draw(seed, 3, 2, 9);
        take_census(census, ANAX_ALLREDUCE, "two_level", 4 * MIB);
        expect_even(census, census->layout.hosts, census->off_host);
        census = draw(seed, 4, 30, 1);
        take_census(census, ANAX_ALLREDUCE, "dragonfly", 4 * MIB);
        expect_even(census, census->layout.groups, census->off_group);
    }
}

static void count_round_rings(struct rank *self)
{
    (void)self;
    static const anax_collective collectives[] = {ANAX_ALLREDUCE, ANAX_ALLGATHER,
                                                  ANAX_REDUCE_SCATTER};
    struct census *census = draw(1, 5, 4, 3);
    int hosts = 0;
    for (int rank = 0; rank < census->layout.size; rank++)
        hosts = MAX(hosts, census->layout.hosts[rank] + 1);
    for (size_t i = 0; i < LENGTH(collectives); i++) {
        take_census(census, collectives[i], "ring", MIB);
        int host_exits = 0, group_exits = 0;
        for (int rank = 0; rank < census->layout.size; rank++) {
            host_exits += census->off_host[rank] > 0;
            group_exits += census->off_group[rank] > 0;
        }
        EXPECT_EQ(host_exits, hosts);
        EXPECT_EQ(group_exits, census->group_count);
    }
}

static void prove(const anax_virtual_job *job, anax_collective collective, const char *algorithm)
{
    const size_t blocks = counts_whole_vector(collective) ? 1 : (size_t)job->ranks;
    const size_t sizes[] = {24, 24 * KIB / blocks / 8 * 8, 3 * MIB / blocks / 8 * 8};
    const anax_check_options options = {sizeof options, .flags = ANAX_CHECK_QUICKLY, .sizes = sizes,
                                        .size_count = LENGTH(sizes)};
    anax_report *report;
    EXPECT_OK(anax_check_collective(job, collective, algorithm, &options, &report));
    if (anax_report_verdict(report) != ANAX_VERDICT_PASS)
        anax_report_print(report, stderr, 0);
    EXPECT_EQ(anax_report_verdict(report), ANAX_VERDICT_PASS);
    EXPECT(anax_report_totals_of(report)->results > 0);
    anax_report_destroy(report);
}

static void run_the_checker(struct rank *self)
{
    (void)self;
    static const anax_collective collectives[] = {ANAX_ALLREDUCE, ANAX_REDUCE,
                                                  ANAX_BROADCAST, ANAX_ALLGATHER,
                                                  ANAX_ALLTOALL,  ANAX_REDUCE_SCATTER};
    for (uint64_t seed = 0; seed < SCALED(4, 2, 2); seed++) {
        const anax_virtual_job job = job_on(seed == 3 ? draw(seed, 2, 24, 1) : draw(seed, 3, 3, 3));
        for (size_t i = 0; i < LENGTH(collectives); i++) {
            prove(&job, collectives[i], seed == 1 ? "two_level" : "dragonfly");
            if (seed == 0 && collectives[i] != ANAX_ALLTOALL)
                prove(&job, collectives[i], "ring");
        }
    }
}

static anax_status expect_choices(anax_comm *comm, void *context)
{
    const char *name;
    const struct census *census = context;
    TRY(anax_comm_algorithm(comm, ANAX_ALLREDUCE, census->bytes / sizeof(float), ANAX_F32, &name));
    EXPECT_THAT(strcmp(name, census->algorithm) == 0, "%zu bytes use %s", census->bytes, name);
    return ANAX_OK;
}

static void expect_choice(struct census *census, size_t bytes, const char *algorithm)
{
    anax_virtual_job job = job_on(census);
    job.run = expect_choices;
    census->bytes = bytes;
    census->algorithm = algorithm;
    EXPECT_OK(anax_virtual_run(&job));
}

static struct census *deal(int ranks, int hosts, int groups)
{
    static struct census census;
    census.layout.size = ranks;
    for (int rank = 0; rank < ranks; rank++) {
        census.layout.hosts[rank] = rank % hosts;
        census.layout.groups[rank] = rank % groups;
    }
    return &census;
}

static void choose(struct rank *self)
{
    (void)self;
    expect_choice(deal(2, 2, 1), 8, "eager");
    expect_choice(deal(2, 2, 1), MIB, "eager");
    expect_choice(deal(2, 2, 1), 16 * MIB, "recursive_doubling");
    expect_choice(deal(4, 4, 2), 16 * MIB, "dragonfly");
    expect_choice(deal(64, 8, 1), 8, "two_level");
    expect_choice(deal(64, 8, 1), 128 * KIB, "two_level");
    expect_choice(deal(256, 256, 4), 4 * MIB, "dragonfly");
}

#define ON_VIRTUAL_RANKS(test, script)                                                             \
    static void test(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        RUN_JOB(.ranks = 1, .run = (script), .without_comm = true,                                 \
                .seconds = getenv("ANAX_TEST_ALL_ALLOCATIONS") ? 1000 : 0);                        \
    }

ON_VIRTUAL_RANKS(dragonfly_sends_the_least_possible_between_groups, count_between_groups)
ON_VIRTUAL_RANKS(it_does_so_on_real_allocations, count_on_lumi)
ON_VIRTUAL_RANKS(all_ranks_of_a_host_or_group_share_its_traffic, count_by_rank)
ON_VIRTUAL_RANKS(a_ring_leaves_each_host_and_group_once, count_round_rings)
ON_VIRTUAL_RANKS(the_checker_passes_them_on_uneven_layouts, run_the_checker)
ON_VIRTUAL_RANKS(the_automatic_choice_follows_the_network, choose)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dragonfly_sends_the_least_possible_between_groups),
        cmocka_unit_test(it_does_so_on_real_allocations),
        cmocka_unit_test(all_ranks_of_a_host_or_group_share_its_traffic),
        cmocka_unit_test(a_ring_leaves_each_host_and_group_once),
        cmocka_unit_test(the_checker_passes_them_on_uneven_layouts),
        cmocka_unit_test(the_automatic_choice_follows_the_network),
    };
    if (UNDER_TSAN) {
        print_message("virtual ranks share one thread, so TSan has nothing to find\n");
        return EXIT_SKIPPED;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
