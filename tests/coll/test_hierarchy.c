/* Staging by cache and NUMA node, on machines that hwloc makes up. */
#include "survey.h"

#include "engine/comm.h"

#include <stdlib.h>
#include <string.h>

struct machine {
    const char *topology;
    int ranks;
    int caches, numas; /* that the ranks must find themselves in */
    bool is_scrambled, spans_hosts;
};

static void pretend_machine(int rank, const void *context)
{
    (void)rank;
    EXPECT_EQ(setenv("HWLOC_SYNTHETIC", ((const struct machine *)context)->topology, 1), 0);
}

static void run_on(const struct machine *machine, void (*run)(struct rank *))
{
#ifndef ANAX_HAVE_HWLOC
    skip();
#endif
    RUN_JOB(.ranks = machine->ranks, .run = run, .context = machine, .prepare = pretend_machine);
}

static void expect_domains(const struct rank *self)
{
    const struct machine *machine = self->context;
    const int *domain_of_rank;
    int count;
    EXPECT_OK(anax_comm_domains(self->comm, ANAX_LAYER_CACHE, &domain_of_rank, &count));
    EXPECT_EQ(count, machine->caches);
    EXPECT_OK(anax_comm_domains(self->comm, ANAX_LAYER_NUMA, &domain_of_rank, &count));
    EXPECT_EQ(count, machine->numas);
}

/* As if the launcher had bound the ranks to CPUs in no order. */
static void scramble_seats(anax_comm *comm)
{
    struct random random = random_seeded(0);
    for (int rank = comm->size - 1; rank > 0; rank--) {
        const int other = (int)random_below(&random, (uint64_t)rank + 1);
        for (int layer = 0; layer < LAYERS; layer++) {
            int *domains = comm->roster->domain_of_rank[layer];
            const int domain = domains[rank];
            domains[rank] = domains[other];
            domains[other] = domain;
        }
    }
}

static void sweep_hierarchical(struct rank *self)
{
    const struct machine *machine = self->context;
    expect_domains(self);
    if (machine->is_scrambled)
        scramble_seats(self->comm);
    if (machine->spans_hosts)
        pretend_several_hosts(self->comm);
    pretend_crowded(self->comm, self->size % 2);
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "hierarchical"));
    struct random random = random_seeded((uint64_t)self->size);
    for (int root = 0; root < 2 * self->size; root++) {
        struct trial trial =
            random_trial(&random, root % 2 ? ANAX_REDUCE : ANAX_BROADCAST, self->size);
        trial.root = root / 2;
        trial.count = root ? random_below(&random, 20) : 20000;
        trial_run(self->comm, &trial, NULL);
    }
    static const size_t sizes[] = {0, 8, 4 * KIB, 4 * KIB + 8, 30 * KIB, 256 * KIB + 8, 600 * KIB};
    static const anax_dtype types[] = {ANAX_BF16, ANAX_I32};
    for (size_t i = 0; i < LENGTH(sizes) * LENGTH(types); i++) {
        struct trial trial = random_trial(&random, ANAX_ALLREDUCE, self->size);
        trial.type = types[i % LENGTH(types)];
        trial.op = i % 3 ? ANAX_AVG : ANAX_SUM;
        trial.count = count_for_vector(&trial, sizes[i / LENGTH(types)]);
        trial_run(self->comm, &trial, NULL);
    }
    EXPECT_OK(anax_barrier(self->comm, NULL));
}

#define SMALL_HOST "pack:2 numa:1 l3:2 core:3 pu:1"

static void even_domains(void **state)
{
    (void)state;
    run_on(&(struct machine){SMALL_HOST, 12, 4, .numas = 2}, sweep_hierarchical);
    run_on(&(struct machine){SMALL_HOST, 4, 4, .numas = 2}, sweep_hierarchical);
    run_on(&(struct machine){SMALL_HOST, 8, 4, 2, .spans_hosts = true}, sweep_hierarchical);
}

static void uneven_domains(void **state)
{
    (void)state;
    run_on(&(struct machine){SMALL_HOST, 3, 3, .numas = 2}, sweep_hierarchical);
    run_on(&(struct machine){SMALL_HOST, 5, 4, .numas = 2}, sweep_hierarchical);
    run_on(&(struct machine){SMALL_HOST, 11, 4, 2, .is_scrambled = true}, sweep_hierarchical);
    run_on(&(struct machine){"pack:3 numa:1 l3:2 core:2 pu:1", 7, 6, 3, true, true},
           sweep_hierarchical);
}

static void domains_larger_than_a_group(void **state)
{
    (void)state;
    run_on(&(struct machine){"pack:2 numa:1 l3:1 core:16 pu:1", 17, 2, 2, .is_scrambled = true},
           sweep_hierarchical);
}

/* ---- Hot spots ---- */

enum { MANY = 128, WINDOW_PAGES = 1024 };

/* By the rank that acts, so that each writes only its own part. */
static struct {
    bool signals[MANY];               /* posts or records to that rank */
    bool touches[MANY][WINDOW_PAGES]; /* that page of that rank's scratch window */
} footprints[MANY];

static void see_address(int rank, const void *address)
{
    const anax_address_info where = anax_address_locate(address);
    if (where.rank >= 0)
        footprints[rank].touches[where.rank][where.offset / PAGE_BYTES % WINDOW_PAGES] = true;
}

static void see_task(const anax_task *task, void *context)
{
    (void)context;
    if (task->peer >= 0 && (task->kind == ANAX_TASK_POST || task->kind == ANAX_TASK_RECORD))
        footprints[task->rank].signals[task->peer] = true;
    for (int i = 0; task->move && i < task->move->source_count; i++)
        see_address(task->rank, task->move->sources[i].address);
    for (int i = 0; task->move && i < task->move->destination_count; i++)
        see_address(task->rank, task->move->destinations[i].address);
}

/* Every flag belongs to one pair of ranks, so what a crowd could fight over is a page of slots, or
 * the attention of the one rank that they all signal. */
static void expect_no_crowd_at(int rank, bool may_hear_from_all)
{
    int signallers = 0, visitors[WINDOW_PAGES] = {0};
    for (int peer = 0; peer < MANY; peer++) {
        signallers += footprints[peer].signals[rank];
        for (int page = 0; page < WINDOW_PAGES; page++)
            visitors[page] += footprints[peer].touches[rank][page];
    }
    EXPECT_THAT(may_hear_from_all || signallers <= MANY / 4, "%d ranks signal it", signallers);
    for (int page = 0; page < WINDOW_PAGES; page++)
        EXPECT_THAT(visitors[page] <= MANY / 4, "%d ranks use page %d of its window",
                    visitors[page], page);
}

/* Distinct blocks must reach a rank from everyone, or everyone from it, and relaying them pays only
 * if they are known to be short. A long reduce may share out its work in such blocks. */
static bool may_use_all_pairs(anax_collective collective, bool is_short)
{
    return has_counts(collective) ||
           (!is_short && (collective == ANAX_GATHER || collective == ANAX_SCATTER ||
                          collective == ANAX_ALLTOALL || collective == ANAX_REDUCE));
}

static void watch_automatic_choices(struct rank *self)
{
    static const size_t sizes[] = {8, MIB};
    expect_domains(self);
    pretend_crowded(self->comm, false);
    ranks_meet(self);
    if (self->rank == 0)
        anax_recorder_set(see_task, NULL);
    ranks_meet(self);
    for (anax_collective collective = 0; anax_collective_name(collective); collective++)
        for (size_t i = has_counts(collective); i < LENGTH(sizes); i++) {
            struct trial trial = {collective, MANY, .type = ANAX_I32, .root = 0};
            trial.count = count_for_vector(&trial, sizes[i]);
            trial_run(self->comm, &trial, NULL);
            ranks_meet(self);
            expect_no_crowd_at(self->rank, may_use_all_pairs(collective, i == 0));
            ranks_meet(self);
            memset(&footprints[self->rank], 0, sizeof footprints[self->rank]);
        }
}

static void no_flag_or_slot_draws_a_crowd_of_128_ranks(void **state)
{
    (void)state;
    if (UNDER_TSAN) /* too slow with so many threads */
        skip();
    run_on(&(struct machine){"pack:2 numa:2 l3:4 core:8 pu:1", MANY, 16, .numas = 4},
           watch_automatic_choices);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(even_domains),
        cmocka_unit_test(uneven_domains),
        cmocka_unit_test(domains_larger_than_a_group),
        cmocka_unit_test(no_flag_or_slot_draws_a_crowd_of_128_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
