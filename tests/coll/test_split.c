/* Communicators from part of another. */
#include "survey.h"

#include <limits.h>
#include <string.h>

static const anax_config impatient = {sizeof(anax_config), .timeout = 20};

enum { RANKS = 7 };

/* `members` are the parent's ranks, in the order of the new ones. */
static void expect_members(const struct rank *self, anax_comm *comm, const int *members, int count)
{
    int gathered[RANKS];
    EXPECT_EQ(anax_comm_size(comm), count);
    EXPECT_EQ(members[anax_comm_rank(comm)], self->rank);
    EXPECT_OK(anax_allgather(comm, &self->rank, gathered, 1, ANAX_I32, NULL));
    EXPECT(memcmp(gathered, members, (size_t)count * sizeof *members) == 0);
    struct random random = random_seeded((uint64_t)members[0]);
    for (anax_collective collective = 0; anax_collective_name(collective); collective++) {
        struct trial trial = random_trial(&random, collective, count);
        trial.count = 9000;
        trial_run(comm, &trial, NULL);
    }
}

static void split_by_colour(struct rank *self)
{
    static const int colours[RANKS] = {5, 0, 5, ANAX_NO_COLOR, 5, INT_MAX, 0};
    static const int keys[RANKS] = {INT_MAX, 3, INT_MIN, 0, 0, 0, 3};
    anax_comm *comm = self->comm;
    EXPECT_OK(anax_comm_split(self->comm, colours[self->rank], keys[self->rank], NULL, &comm));
    if (colours[self->rank] == 5)
        expect_members(self, comm, (int[]){2, 4, 0}, 3);
    else if (colours[self->rank] == 0)
        expect_members(self, comm, (int[]){1, 6}, 2);
    else if (colours[self->rank] == INT_MAX)
        expect_members(self, comm, (int[]){5}, 1);
    else
        EXPECT(comm == NULL);
    EXPECT_OK(anax_barrier(self->comm, NULL));
    EXPECT_OK(anax_comm_destroy(comm));
}

static void ranks_are_grouped_by_colour_and_ordered_by_key(void **state)
{
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = split_by_colour, .per_process = AS_PROCESSES,
            .config = &impatient);
    RUN_JOB(.ranks = RANKS, .run = split_by_colour, .per_process = 3, .config = &impatient);
}

static void split_twice(struct rank *self)
{
    anax_comm *half, *quarter;
    EXPECT_OK(anax_comm_split(self->comm, self->rank % 2, -self->rank, NULL, &half));
    EXPECT_OK(anax_comm_split(half, anax_comm_rank(half) / 2, 0, NULL, &quarter));
    EXPECT_OK(anax_comm_destroy(self->comm));
    EXPECT_OK(anax_comm_destroy(half));
    self->comm = NULL;
    static const int members[RANKS][2] = {{2, 0}, {1}, {2, 0}, {5, 3}, {6, 4}, {5, 3}, {6, 4}};
    expect_members(self, quarter, members[self->rank], self->rank == 1 ? 1 : 2);
    EXPECT_OK(anax_comm_destroy(quarter));
}

static void a_part_can_be_split_again_and_outlives_its_parent(void **state)
{
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = split_twice, .per_process = 2, .config = &impatient);
}

static void take_overlapping_subsets(struct rank *self)
{
    static const int lists[][3] = {{4, 0, 2}, {2, 3, 4}, {4, 0, 2}};
    for (size_t i = 0; i < LENGTH(lists); i++) {
        const bool is_member =
            self->rank == lists[i][0] || self->rank == lists[i][1] || self->rank == lists[i][2];
        if (!is_member && self->rank % 2) /* outsiders need not call */
            continue;
        anax_comm *comm = self->comm;
        EXPECT_OK(anax_comm_subset(self->comm, lists[i], 3, NULL, &comm));
        EXPECT_EQ(comm != NULL, is_member);
        if (comm)
            expect_members(self, comm, lists[i], 3);
        EXPECT_OK(anax_comm_destroy(comm));
    }
    EXPECT_OK(anax_barrier(self->comm, NULL));
}

static void a_subset_needs_only_its_members(void **state)
{
    (void)state;
    RUN_JOB(.ranks = RANKS, .run = take_overlapping_subsets, .per_process = AS_PROCESSES,
            .config = &impatient);
}

static void expect_allreduce_by(anax_comm *comm, const char *expected)
{
    const char *name;
    EXPECT_OK(anax_comm_algorithm(comm, ANAX_ALLREDUCE, 1, ANAX_F32, &name));
    EXPECT_THAT(strcmp(name, expected) == 0, "the algorithm is %s, not %s", name, expected);
    EXPECT_OK(anax_comm_destroy(comm));
}

static void inherit_or_replace(struct rank *self)
{
    const anax_config own = {sizeof own, .algorithm = "binomial"};
    anax_comm *comm;
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "ring"));
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, NULL, &comm));
    expect_allreduce_by(comm, "ring");
    EXPECT_OK(anax_comm_subset(self->comm, (int[]){1, 0}, 2, &own, &comm));
    expect_allreduce_by(comm, "binomial");
}

static void a_part_inherits_the_configuration_unless_given_one(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = inherit_or_replace, .config = &impatient);
}

static void abort_one_half(struct rank *self)
{
    anax_comm *half;
    EXPECT_OK(anax_comm_split(self->comm, self->rank / 2, 0, NULL, &half));
    EXPECT_OK(anax_barrier(self->comm, NULL));
    if (self->rank == 0)
        EXPECT_OK(anax_comm_abort(half, "enough"));
    EXPECT_OK(anax_barrier(self->comm, NULL));
    EXPECT_STATUS(anax_barrier(half, NULL), self->rank < 2 ? ANAX_ERR_ABORTED : ANAX_OK);
    EXPECT_OK(anax_comm_destroy(half));
}

static void a_part_fails_alone(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 4, .run = abort_one_half, .per_process = AS_PROCESSES, .config = &impatient);
}

static void misuse_parts(struct rank *self)
{
    anax_comm *parent = self->comm, *comm = NULL;
    const anax_config unknown = {sizeof unknown, .algorithm = "rung"};
    EXPECT_REFUSED(anax_comm_split(NULL, 0, 0, NULL, &comm), "comm");
    EXPECT_REFUSED(anax_comm_split(parent, 0, 0, NULL, NULL), "comm");
    EXPECT_REFUSED(anax_comm_split(parent, -2, 0, NULL, &comm), "the colour is -2");
    EXPECT_REFUSED(anax_comm_split(parent, 0, 0, &unknown, &comm), "rung");
    EXPECT_REFUSED(anax_comm_subset(parent, NULL, 1, NULL, &comm), "ranks");
    EXPECT_REFUSED(anax_comm_subset(parent, (int[]){0}, 0, NULL, &comm), "the list has 0 ranks");
    EXPECT_REFUSED(anax_comm_subset(parent, (int[]){0, 1, 0}, 3, NULL, &comm), "has 3 ranks");
    EXPECT_REFUSED(anax_comm_subset(parent, (int[]){0, 2}, 2, NULL, &comm), "rank is 2");
    EXPECT_REFUSED(anax_comm_subset(parent, (int[]){1, 1}, 2, NULL, &comm), "twice");
    EXPECT(comm == NULL);
    expect_members(self, parent, (int[]){0, 1}, 2);
}

static void bad_colours_and_lists_are_refused(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = misuse_parts, .config = &impatient);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_grouped_by_colour_and_ordered_by_key),
        cmocka_unit_test(a_part_can_be_split_again_and_outlives_its_parent),
        cmocka_unit_test(a_subset_needs_only_its_members),
        cmocka_unit_test(a_part_inherits_the_configuration_unless_given_one),
        cmocka_unit_test(a_part_fails_alone),
        cmocka_unit_test(bad_colours_and_lists_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
