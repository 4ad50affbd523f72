/* The promises of docs/numerics.md, for whole collectives. */
#include "survey.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const anax_dtype float_types[] = {ANAX_F16, ANAX_BF16, ANAX_F32, ANAX_F64};
static const anax_collective reductions[] = {ANAX_ALLREDUCE, ANAX_REDUCE, ANAX_REDUCE_SCATTER,
                                             ANAX_REDUCE_SCATTERV};

static bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static bool keeps_order(const struct forced *forced)
{
    return is_one_of(forced->name, (const char *const[]){"eager", "direct", NULL});
}

static bool rounds_once(const struct forced *forced)
{
    return forced->collective == ANAX_REDUCE ||
           !is_one_of(forced->name,
                      (const char *const[]){"ring", "halving_doubling", "recursive_halving", NULL});
}

static bool force_next_reduction(anax_comm *comm, struct forced *forced)
{
    while (force_next(comm, forced))
        if (is_reduction(forced->collective))
            return true;
    return false;
}

/* ---- Rounding ---- */

/* One rank, another for each element, has a number to which adding 1 in its own type does nothing.
 */
static uint64_t one_giant_among_ones(const struct trial *trial, int rank, int block, size_t index)
{
    const bool is_giant = (index + (size_t)block) % (size_t)trial->ranks == (size_t)rank;
    return encode_float(trial->type, is_giant ? 2 << layout_of(trial->type).fraction_bits : 1);
}

static void sum_giant_and_ones(struct rank *self, struct random *random, anax_collective collective,
                               size_t bytes)
{
    for (anax_dtype type = ANAX_F16; type <= ANAX_BF16; type++) {
        struct trial trial = random_trial(random, collective, self->size);
        trial.type = type;
        trial.op = trial.seed % 2 ? ANAX_SUM : ANAX_AVG;
        trial.value = one_giant_among_ones;
        trial.count = count_for_vector(&trial, bytes);
        trial_run(self->comm, &trial, NULL);
    }
}

static void round_once(struct rank *self)
{
    struct random random = random_seeded(0);
    pretend_crowded(self->comm, *(const bool *)self->context);
    for (size_t i = 0; i < LENGTH(reductions); i++)
        for (size_t bytes = 32; bytes <= SCALED(2 * MIB, 128 * KIB, 8 * KIB); bytes *= 4)
            sum_giant_and_ones(self, &random, reductions[i], bytes);
    for (struct forced forced = {0}; force_next_reduction(self->comm, &forced);)
        for (size_t bytes = 100; rounds_once(&forced) && bytes < MIB; bytes *= 500)
            sum_giant_and_ones(self, &random, forced.collective, bytes);
}

static void small_floats_are_summed_in_f32_and_rounded_once(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 9, .run = round_once, .context = &(bool){false});
    RUN_JOB(.ranks = 9, .run = round_once, .context = &(bool){true});
}

static anax_status check_choices_round_once(anax_comm *comm, void *context)
{
    (void)context;
    for (size_t i = 0; i < LENGTH(reductions) && anax_comm_rank(comm) == 0; i++)
        for (anax_dtype type = ANAX_F16; type <= ANAX_BF16; type++)
            for (size_t count = 1; count < 64 * GIB; count *= 2) {
                struct forced choice = {.collective = reductions[i]};
                EXPECT_OK(anax_comm_algorithm(comm, choice.collective, count, type, &choice.name));
                EXPECT_THAT(rounds_once(&choice), "%s of %zu %s on %d ranks uses %s",
                            anax_collective_name(choice.collective), count, anax_dtype_name(type),
                            anax_comm_size(comm), choice.name);
            }
    return ANAX_OK;
}

static void survey_choices(struct rank *self)
{
    (void)self;
    for (int ranks = 2; ranks <= SCALED(300, 40, 9); ranks += 1 + ranks / 4)
        for (int per_host = 0; per_host <= 4; per_host += 4)
            EXPECT_OK(anax_virtual_run(&(anax_virtual_job){sizeof(anax_virtual_job),
                                                           check_choices_round_once, .ranks = ranks,
                                                           .ranks_per_host = per_host}));
}

static void the_automatic_choice_rounds_once_at_every_size(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 1, .run = survey_choices, .without_comm = true);
}

static double value_of(anax_dtype type, uint64_t bits)
{
    const anax_source source = {&bits, type};
    const anax_destination destination = {.type = ANAX_F64};
    const anax_move_spec widen = {.sources = &source,
                                  .source_count = 1,
                                  .destinations = &destination,
                                  .destination_count = 1};
    const uint64_t wide = reference_element(&widen, ANAX_F64, 0);
    double value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

/* Returns whether some element is further from the sum than rounding once could leave it. */
static bool check_bound(const struct call *call, int roundings)
{
    const struct trial *trial = &call->trial;
    const double unit = ldexp(1, -1 - layout_of(trial->type).fraction_bits);
    const int block = trial->collective == ANAX_ALLREDUCE ? 0 : call->rank;
    bool has_drifted = false;
    for (size_t i = 0; i < call->recv.counts[0]; i++) {
        double sum = 0, magnitude = 0;
        for (int rank = 0; rank < trial->ranks; rank++) {
            const double term = value_of(trial->type, trial->value(trial, rank, block, i));
            sum += term;
            magnitude += fabs(term);
        }
        const double result = value_of(trial->type, get_element(call->recv.data, trial->type, i));
        const double bound = (pow(1 + unit + 0x1p-23, roundings) - 1) * magnitude;
        EXPECT_THAT(fabs(result - sum) <= bound, "%a is further than %a from %a", result, bound,
                    sum);
        has_drifted |= fabs(result - sum) > unit * magnitude;
    }
    return has_drifted;
}

static void stay_within_bound(struct rank *self)
{
    struct random random = random_seeded(0);
    int has_drifted = 0;
    for (struct forced forced = {0}; force_next_reduction(self->comm, &forced);)
        for (int i = 0; i < 8 && !rounds_once(&forced); i++) {
            struct trial trial = random_trial(&random, forced.collective, self->size);
            trial.type = i % 2 ? ANAX_F16 : ANAX_BF16;
            trial.op = ANAX_SUM;
            trial.value = i < 2 ? one_giant_among_ones : inexact_value;
            trial.count = PERIOD;
            struct call call;
            call_prepare(&call, self->comm, &trial);
            EXPECT_OK(issue(self->comm, &call.arguments, NULL));
            has_drifted |= check_bound(&call, strcmp(forced.name, "ring") == 0
                                                  ? self->size - 1
                                                  : ceil_log2((uint64_t)self->size));
            call_finish(&call, RESULT_IS_ANYTHING);
        }
    /* The inputs are hard enough to need the bound. */
    EXPECT_OK(anax_allreduce(self->comm, &has_drifted, &has_drifted, 1, ANAX_I32, ANAX_BOR, NULL));
    EXPECT(has_drifted || self->size < 4);
}

static void algorithms_that_round_more_often_stay_within_their_bound(void **state)
{
    (void)state;
    for (int ranks = 2; ranks <= 9; ranks++)
        RUN_JOB(.ranks = ranks, .run = stay_within_bound);
}

/* ---- Special values ---- */

/* The seed says which rank has them. The others have zeros of the other sign, or plain numbers. */
static uint64_t special_on_one_rank(const struct trial *trial, int rank, int block, size_t index)
{
    static const double special[] = {NAN, INFINITY, -INFINITY, 0.0, -0.0, -INFINITY};
    static const double usual[] = {1, -2, 2, -0.0, 0.0, INFINITY};
    const bool is_special = trial->seed % (uint64_t)trial->ranks == (uint64_t)rank;
    return encode_float(trial->type,
                        (is_special ? special : usual)[(index + (size_t)block) % LENGTH(special)]);
}

static void reduce_special_values(struct rank *self)
{
    struct random random = random_seeded(0);
    for (struct forced forced = {0}; force_next_reduction(self->comm, &forced);)
        for (anax_op op = ANAX_SUM; op <= ANAX_AVG; op++)
            for (int rank = 0; rank < self->size; rank++) {
                struct trial trial = random_trial(&random, forced.collective, self->size);
                trial.type = float_types[random_below(&random, LENGTH(float_types))];
                trial.op = op;
                trial.seed = (uint64_t)rank;
                trial.value = special_on_one_rank;
                trial.count = 263; /* whole vectors, and a tail */
                trial_run(self->comm, &trial, NULL);
            }
}

static void nan_infinity_and_zero_count_alike_on_every_rank(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 2, .run = reduce_special_values);
    RUN_JOB(.ranks = 5, .run = reduce_special_values);
}

/* ---- Same bits ---- */

static void reduce_in_rank_order(struct rank *self)
{
    struct random random = random_seeded((uint64_t)self->size);
    pretend_crowded(self->comm, self->size % 2);
    if (self->size == 4)
        pretend_several_hosts(self->comm);
    for (size_t i = 0; i < LENGTH(reductions); i++)
        for (size_t bytes = 8; bytes <= SCALED(2 * MIB, 128 * KIB, 8 * KIB); bytes *= 4)
            for (anax_dtype type = ANAX_BF16; type <= ANAX_F64; type++) {
                struct trial trial = random_trial(&random, reductions[i], self->size);
                trial.type = type;
                trial.op = (anax_op[]){ANAX_SUM, ANAX_PROD, ANAX_AVG}[trial.seed % 3];
                trial.value = inexact_value;
                trial.count = count_for_vector(&trial, bytes + bytes / 3);
                trial_run(self->comm, &trial, NULL);
            }
}

static const anax_config deterministic = {sizeof(anax_config), .flags = ANAX_DETERMINISTIC};

static void ask_for_determinism(int rank, const void *context)
{
    (void)rank, (void)context;
    setenv("ANAX_DETERMINISTIC", "1", 1);
    setenv("HWLOC_SYNTHETIC", "pack:2 numa:1 l3:2 core:4 pu:1", 1);
}

static void deterministic_mode_folds_in_rank_order_whatever_else_varies(void **state)
{
    (void)state;
    for (int ranks = 3; ranks <= 5; ranks++)
        RUN_JOB(.ranks = ranks, .run = reduce_in_rank_order, .per_process = ranks % 3,
                .config = &deterministic);
    RUN_JOB(.ranks = 12, .run = reduce_in_rank_order, .prepare = ask_for_determinism);
}

static void force_each_order(struct rank *self)
{
    anax_comm *strict;
    EXPECT_OK(anax_comm_split(self->comm, 0, 0, &deterministic, &strict));
    struct random random = random_seeded(0);
    for (struct forced forced = {0}; force_next(self->comm, &forced);) {
        char choice[80];
        snprintf(choice, sizeof choice, "%s=%s", anax_collective_name(forced.collective),
                 forced.name);
        if (is_reduction(forced.collective) && !keeps_order(&forced)) {
            anax_config config = deterministic;
            anax_comm *refused;
            config.algorithm = choice;
            EXPECT_REFUSED(anax_comm_set_algorithm(strict, choice), "rank order");
            EXPECT_REFUSED(anax_comm_from_env(&config, &refused), "algorithm %s", forced.name);
            continue;
        }
        EXPECT_OK(anax_comm_set_algorithm(strict, choice));
        for (enum memory memory = 0; memory < MEMORIES; memory++) {
            struct trial trial = random_trial(&random, forced.collective, self->size);
            trial_run(strict,
                      &(struct trial){trial.collective, .count = 999, ANAX_F32, ANAX_SUM,
                                      trial.root, memory, trial.placing, .value = inexact_value},
                      NULL);
        }
    }
    EXPECT_OK(anax_comm_destroy(strict));
}

static void deterministic_mode_refuses_algorithms_with_another_order(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 4, .run = force_each_order);
}

static void choose_instruction_set(int rank, const void *context)
{
    (void)context;
    setenv("ANAX_ISA", rank % 3 == 0 ? "scalar" : rank % 3 == 1 ? "auto" : "avx2", 1);
    if (anax_settings_check() != ANAX_OK) /* this CPU lacks it */
        unsetenv("ANAX_ISA");
}

static void flush_subnormals(void)
{
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode | 1 << 24));
#endif
}

/* Subnormals, NaNs with payloads, and numbers that need rounding. */
static uint64_t awkward_value(const struct trial *trial, int rank, int block, size_t index)
{
    const float_layout layout = layout_of(trial->type);
    const uint64_t bits = trial_hash(trial, (uint64_t)rank, index);
    if (index % 4 == 0)
        return bits & ~layout.infinity;
    return index % 9 == 1 ? bits | layout.infinity : inexact_value(trial, rank, block, index);
}

static void allreduce_in_own_mode(struct rank *self, struct call *call)
{
    static const int modes[] = {FE_UPWARD, FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD};
    const int mode = modes[(size_t)self->rank % LENGTH(modes)];
    fesetround(mode);
    if (self->rank % 2)
        flush_subnormals();
    EXPECT_OK(issue(self->comm, &call->arguments, NULL));
    EXPECT_EQ(fegetround(), mode);
    fesetenv(FE_DFL_ENV);
}

static void compare_bits(struct rank *self)
{
    struct random random = random_seeded(0);
    for (struct forced forced = {0};
         force_next(self->comm, &forced) && forced.collective == ANAX_ALLREDUCE;)
        for (size_t pair = 0; pair < LENGTH(float_types) * (ANAX_AVG + 1); pair++) {
            struct trial trial = random_trial(&random, ANAX_ALLREDUCE, self->size);
            trial.type = float_types[pair % LENGTH(float_types)];
            trial.op = (anax_op)(pair / LENGTH(float_types));
            trial.value = awkward_value;
            trial.count = 1 + random_below(&random, 3000);
            const size_t bytes = trial.count * element_bytes(trial.type);
            struct call call;
            call_prepare(&call, self->comm, &trial);
            allreduce_in_own_mode(self, &call);
            if (self->rank == 0)
                memcpy(self->scratch, call.recv.data, bytes);
            ranks_meet(self);
            EXPECT(memcmp(self->scratch, call.recv.data, bytes) == 0);
            ranks_meet(self);
            call_finish(&call, keeps_order(&forced) ? RESULT_IS_RIGHT : RESULT_IS_ANYTHING);
        }
}

static void all_ranks_get_the_same_bits_whatever_their_cpu_and_its_mode(void **state)
{
    (void)state;
    for (int ranks = 2; ranks <= 6; ranks += 2)
        RUN_JOB(.ranks = ranks, .run = compare_bits, .per_process = AS_PROCESSES,
                .prepare = choose_instruction_set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_floats_are_summed_in_f32_and_rounded_once),
        cmocka_unit_test(the_automatic_choice_rounds_once_at_every_size),
        cmocka_unit_test(algorithms_that_round_more_often_stay_within_their_bound),
        cmocka_unit_test(nan_infinity_and_zero_count_alike_on_every_rank),
        cmocka_unit_test(deterministic_mode_folds_in_rank_order_whatever_else_varies),
        cmocka_unit_test(deterministic_mode_refuses_algorithms_with_another_order),
        cmocka_unit_test(all_ranks_get_the_same_bits_whatever_their_cpu_and_its_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
