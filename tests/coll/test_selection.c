/* Choosing algorithms by name: the syntax of ANAX_ALGO, and algorithms that users register. */
#include "survey.h"

#include <stdlib.h>
#include <string.h>

static const anax_config impatient = {sizeof(anax_config), .timeout = 20};

static const char *choice_for(anax_comm *comm, anax_collective collective)
{
    const char *name;
    EXPECT_OK(anax_comm_algorithm(comm, collective, 1, ANAX_F32, &name));
    return name;
}

#define EXPECT_CHOICE(comm, collective, name)                                                      \
    EXPECT_THAT(strcmp(choice_for(comm, collective), name) == 0, "%s uses %s, not %s",             \
                #collective, choice_for(comm, collective), name)

/* ---- Names ---- */

static void read_choices(struct rank *self)
{
    anax_comm *comm = self->comm;
    const char *automatic = choice_for(comm, ANAX_ALLTOALL);
    EXPECT_OK(anax_comm_set_algorithm(comm, "ring"));
    EXPECT_CHOICE(comm, ANAX_ALLREDUCE, "ring");
    EXPECT_CHOICE(comm, ANAX_ALLGATHERV, "ring");
    EXPECT_CHOICE(comm, ANAX_ALLTOALL, automatic); /* which has no ring */

    EXPECT_OK(anax_comm_set_algorithm(comm, " Pairwise, ALLREDUCE = binomial,,alltoall=auto,"));
    EXPECT_CHOICE(comm, ANAX_ALLGATHER, "pairwise");
    EXPECT_CHOICE(comm, ANAX_ALLREDUCE, "binomial");
    EXPECT_CHOICE(comm, ANAX_ALLTOALL, automatic);

    EXPECT_OK(anax_comm_set_algorithm(comm, "allgather=ring,allgather=bruck,alltoallv=pairwise"));
    EXPECT_CHOICE(comm, ANAX_ALLGATHER, "bruck");
    EXPECT_CHOICE(comm, ANAX_ALLGATHERV, "ring"); /* which has no bruck */
    EXPECT_CHOICE(comm, ANAX_ALLTOALL, automatic);

    static const char *const resets[] = {NULL, "", "auto", "pairwise,AUTO"};
    for (size_t i = 0; i < LENGTH(resets); i++) {
        EXPECT_OK(anax_comm_set_algorithm(comm, "pairwise"));
        EXPECT_OK(anax_comm_set_algorithm(comm, resets[i]));
        EXPECT_CHOICE(comm, ANAX_ALLTOALL, automatic);
    }
}

static void a_name_covers_all_collectives_or_one_and_the_last_wins(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = read_choices);
}

static void misname(struct rank *self)
{
    static const char *const cases[][2] = {
        {"rung", "no collective has an algorithm \"rung\""},
        {"binomial;ring", "\"binomial;ring\""},
        {"allreduce", "\"allreduce\""},
        {"all_reduce=ring", "\"all_reduce\" is not a collective"},
        {"=ring", "\"\" is not a collective"},
        {"allreduce=", "allreduce has no algorithm \"\""},
        {"allreduce=ring=ring", "no algorithm \"ring=ring\""},
        {"binomial,gatherv=ring", "gatherv has no algorithm \"ring\"; it has eager, direct"},
    };
    const char *name;
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "ring"));
    for (size_t i = 0; i < LENGTH(cases); i++) {
        EXPECT_REFUSED(anax_comm_set_algorithm(self->comm, cases[i][0]), "%s", cases[i][1]);
        EXPECT_CHOICE(self->comm, ANAX_ALLREDUCE, "ring");
        setenv("ANAX_ALGO", cases[i][0], 1);
        EXPECT_REFUSED(anax_settings_check(), "ANAX_ALGO");
    }
    EXPECT_REFUSED(
        anax_comm_algorithm(self->comm, (anax_collective)COLLECTIVE_COUNT, 1, ANAX_F32, &name),
        "not a collective");
    EXPECT(!anax_algorithm_name((anax_collective)COLLECTIVE_COUNT, 0) &&
           !anax_algorithm_name(ANAX_REDUCE, -1));
}

static void a_bad_name_is_refused_and_changes_nothing(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 1, .run = misname);
}

static void choose_in_the_environment(struct rank *self)
{
    const anax_config config = {sizeof config, .algorithm = "binomial"};
    anax_comm *comm;
    setenv("ANAX_ALGO", "ring", 1);
    EXPECT_OK(anax_comm_from_env(NULL, &self->comm));
    EXPECT_OK(anax_comm_from_env(&config, &comm));
    EXPECT_CHOICE(self->comm, ANAX_ALLREDUCE, "ring");
    EXPECT_CHOICE(comm, ANAX_ALLREDUCE, "binomial");
    EXPECT_OK(anax_comm_destroy(comm));
}

static void the_configuration_overrides_the_environment(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 1, .run = choose_in_the_environment, .without_comm = true);
}

static void start_with_other_settings(struct rank *self)
{
    const anax_config *odd = self->context;
    EXPECT_FAILS(anax_comm_create(&self->id, self->rank, self->size,
                                  self->rank == 2 ? odd : &impatient, &self->comm),
                 ANAX_ERR_MISMATCH, "rank 0 and rank 2 differ");
    EXPECT_ERROR_HAS("%s", odd->algorithm ? "ANAX_ALGO" : "ANAX_DETERMINISTIC");
}

static void ranks_that_would_choose_differently_do_not_start(void **state)
{
    (void)state;
    const anax_config odd[] = {{sizeof *odd, .algorithm = "reduce=ring"},
                               {sizeof *odd, .flags = ANAX_DETERMINISTIC}};
    for (size_t i = 0; i < LENGTH(odd); i++)
        RUN_JOB(.ranks = 3, .run = start_with_other_settings, .context = &odd[i],
                .per_process = AS_PROCESSES, .without_comm = true);
}

/* ---- Registered algorithms ---- */

static anax_status barrier_of_notifies(anax_comm *comm, const anax_arguments *arguments,
                                       anax_stream *stream)
{
    (void)arguments;
    const int rank = anax_comm_rank(comm), size = anax_comm_size(comm);
    for (int distance = 1; distance < size; distance *= 2) {
        anax_channel *to, *from;
        TRY(anax_channel_get(comm, (rank + distance) % size, ANAX_LANE_COLLECTIVE, &to));
        TRY(anax_channel_get(comm, (rank + size - distance) % size, ANAX_LANE_COLLECTIVE, &from));
        anax_channel_record(to, 0, stream);
        anax_channel_wait(from, 0, ANAX_DEFAULT_TIMEOUT, stream);
    }
    return ANAX_OK;
}

static anax_status reduce_then_broadcast(anax_comm *comm, const anax_arguments *a,
                                         anax_stream *stream)
{
    anax_reduce(comm, a->send, a->recv, a->count, a->type, a->op, 0, stream);
    return anax_broadcast(comm, a->recv, a->count, a->type, 0, stream);
}

/* Shows that a V collective's offsets are filled in. */
static anax_status gather_to_each(anax_comm *comm, const anax_arguments *a, anax_stream *stream)
{
    if (!a->recv_offsets)
        return anax_fail(stream, ANAX_ERR_STATE, "the offsets are missing");
    for (int root = 0; root < anax_comm_size(comm); root++)
        anax_gatherv(comm, a->send, a->count, a->recv, a->recv_counts, a->recv_offsets, a->type,
                     root, stream);
    return ANAX_OK;
}

static anax_status give_up_on_rank_1(anax_comm *comm, const anax_arguments *a, anax_stream *stream)
{
    return anax_comm_rank(comm) == 1 ? anax_fail(stream, ANAX_ERR_UNSUPPORTED, "no luck")
                                     : barrier_of_notifies(comm, a, stream);
}

static const anax_algorithm own_algorithms[] = {
    {sizeof(anax_algorithm), "own", barrier_of_notifies, .collective = ANAX_BARRIER},
    {sizeof(anax_algorithm), "own", reduce_then_broadcast, .collective = ANAX_ALLREDUCE},
    {sizeof(anax_algorithm), "own", gather_to_each, .collective = ANAX_ALLGATHERV},
    {sizeof(anax_algorithm), "unlucky", give_up_on_rank_1, .collective = ANAX_BARRIER},
    {sizeof(anax_algorithm), "ordered", reduce_then_broadcast, ANAX_ALLREDUCE, ANAX_KEEPS_ORDER},
};

static void register_own(int rank, const void *context)
{
    (void)rank, (void)context;
    for (size_t i = 0; i < LENGTH(own_algorithms); i++)
        EXPECT_OK(anax_algorithm_register(&own_algorithms[i]));
}

static void use_own(struct rank *self)
{
    anax_stream *stream;
    struct random random = random_seeded((uint64_t)self->size);
    EXPECT_OK(anax_stream_create(&stream));
    EXPECT(strcmp(choice_for(self->comm, ANAX_BARRIER), "own") != 0);
    /* The built-in `direct` uses the same notifies in the calls between. */
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "direct,own"));
    for (size_t i = 0; i < 3; i++)
        EXPECT_CHOICE(self->comm, own_algorithms[i].collective, "own");
    for (size_t i = 0; i < 150; i++) {
        struct trial trial = random_trial(&random, own_algorithms[i % 3].collective, self->size);
        trial.count = random_below(&random, i % 2 ? 3 : 20000);
        trial_run(self->comm, &trial, stream);
    }
    EXPECT_OK(anax_stream_destroy(stream));
}

static void a_registered_algorithm_runs_when_it_is_named(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 5; ranks += 2)
        RUN_JOB(.ranks = ranks, .run = use_own, .per_process = 2, .config = &impatient,
                .prepare = register_own);
}

static void disagree_with_notifies(struct rank *self)
{
    int value = 0;
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "barrier=own,allreduce=direct"));
    EXPECT_FAILS(self->rank
                     ? anax_barrier(self->comm, NULL)
                     : anax_allreduce(self->comm, &value, &value, 1, ANAX_I32, ANAX_SUM, NULL),
                 ANAX_ERR_MISMATCH, "rank 0 has allreduce, but rank 1 has barrier");
}

static void disagree_when_nested(struct rank *self)
{
    int values[2] = {0};
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "own"));
    EXPECT_FAILS(anax_allreduce(self->comm, values, values, 1 + (size_t)self->rank, ANAX_I32,
                                ANAX_SUM, NULL),
                 ANAX_ERR_MISMATCH, "count of call 1 (allreduce): rank 0 has 1, but rank 1 has 2");
}

static void a_registered_algorithm_gets_its_signature_checked(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = disagree_with_notifies, .config = &impatient,
            .prepare = register_own);
    RUN_JOB(.ranks = 2, .run = disagree_when_nested, .config = &impatient, .prepare = register_own);
}

static void fail_in_own(struct rank *self)
{
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "unlucky"));
    EXPECT_FAILS(anax_barrier(self->comm, NULL),
                 self->rank == 1 ? ANAX_ERR_UNSUPPORTED : ANAX_ERR_ABORTED,
                 "rank 1 failed in barrier: no luck");
}

static void the_failure_of_a_registered_algorithm_reaches_all_ranks(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 3, .run = fail_in_own, .per_process = AS_PROCESSES, .config = &impatient,
            .prepare = register_own);
}

static void name_own_in_deterministic_mode(struct rank *self)
{
    EXPECT_REFUSED(anax_comm_set_algorithm(self->comm, "allreduce=own"), "rank order");
    EXPECT_OK(anax_comm_set_algorithm(self->comm, "ordered"));
    trial_run(self->comm,
              &(struct trial){ANAX_ALLREDUCE, .count = 500, ANAX_F32, .value = inexact_value},
              NULL);
}

static void deterministic_mode_takes_a_registered_algorithm_at_its_word(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 4, .run = name_own_in_deterministic_mode, .prepare = register_own,
            .config = &(anax_config){sizeof(anax_config), .flags = ANAX_DETERMINISTIC});
}

static void misregister(struct rank *self)
{
    (void)self;
    static const char *const bad_names[] = {"", "Own", "a-b", "auto",
                                            "a_name_of_thirty_two_characters_"};
    const anax_algorithm good = own_algorithms[0];
    anax_algorithm bad = good;
    for (size_t i = 0; i < LENGTH(bad_names); i++) {
        bad.name = bad_names[i];
        EXPECT_REFUSED(anax_algorithm_register(&bad), "must be 1 to 31 of a-z");
    }
    bad.name = "eager";
    EXPECT_REFUSED(anax_algorithm_register(&bad), "built-in");
    bad.name = NULL;
    EXPECT_REFUSED(anax_algorithm_register(&bad), "name");
    bad = good, bad.size = 8;
    EXPECT_REFUSED(anax_algorithm_register(&bad), "size");
    bad = good, bad.run = NULL;
    EXPECT_REFUSED(anax_algorithm_register(&bad), "run");
    bad = good, bad.collective = (anax_collective)COLLECTIVE_COUNT;
    EXPECT_REFUSED(anax_algorithm_register(&bad), "not a collective");
    bad = good, bad.flags = 2;
    EXPECT_REFUSED(anax_algorithm_register(&bad), "flags");
    EXPECT_REFUSED(anax_algorithm_register(NULL), "algorithm");

    int built_in = 0;
    while (anax_algorithm_name(ANAX_BARRIER, built_in))
        built_in++;
    char name[] = "own";
    bad = good, bad.name = name;
    EXPECT_OK(anax_algorithm_register(&bad));
    name[0] = 'x'; /* it was copied */
    EXPECT_OK(anax_algorithm_register(&good));
    bad = good, bad.run = give_up_on_rank_1;
    EXPECT_REFUSED(anax_algorithm_register(&bad), "already has another algorithm");
    EXPECT(strcmp(anax_algorithm_name(ANAX_BARRIER, built_in), "own") == 0);
    EXPECT(!anax_algorithm_name(ANAX_BARRIER, built_in + 1));
}

static void only_a_sound_algorithm_with_a_free_name_registers(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 1, .run = misregister, .without_comm = true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_covers_all_collectives_or_one_and_the_last_wins),
        cmocka_unit_test(a_bad_name_is_refused_and_changes_nothing),
        cmocka_unit_test(the_configuration_overrides_the_environment),
        cmocka_unit_test(ranks_that_would_choose_differently_do_not_start),
        cmocka_unit_test(a_registered_algorithm_runs_when_it_is_named),
        cmocka_unit_test(a_registered_algorithm_gets_its_signature_checked),
        cmocka_unit_test(the_failure_of_a_registered_algorithm_reaches_all_ranks),
        cmocka_unit_test(deterministic_mode_takes_a_registered_algorithm_at_its_word),
        cmocka_unit_test(only_a_sound_algorithm_with_a_free_name_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
