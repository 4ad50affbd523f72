/* The data by which anax bench tells right results from wrong. */
#include "measure/pattern.h"

#include <setjmp.h>
#include <stdarg.h>

#include <anax/tasks.h>
#include <cmocka.h>

enum { COUNT = 3 * PATTERN_PERIOD + 5 };

static void shifted_and_foreign_data_is_wrong(void **state)
{
    struct pattern pattern = {.type = ANAX_U64, .ranks = 2};
    struct period period;
    uint64_t vector[COUNT];

    (void)state;
    pattern_input(&pattern, 0, 0, &period);
    period_fill(&period, vector, COUNT);
    assert_int_equal(period_count_wrong(&period, vector, COUNT), 0);
    assert_int_equal(period_count_wrong(&period, vector + 1024, 100), 100);

    pattern_input(&pattern, 0, 1024, &period);
    assert_int_equal(period_count_wrong(&period, vector + 1024, COUNT - 1024), 0);

    pattern_input(&pattern, 1, 0, &period);
    assert_int_equal(period_count_wrong(&period, vector, COUNT), COUNT);
}

static void one_wrong_bit_is_found(void **state)
{
    struct pattern pattern = {.type = ANAX_F16, .op = ANAX_SUM, .reduced = true, .ranks = 3};
    struct period period;
    uint16_t vector[COUNT];

    (void)state;
    pattern_reduction(&pattern, 0, &period);
    period_fill(&period, vector, COUNT);
    vector[COUNT - 1] ^= 1;
    assert_int_equal(period_count_wrong(&period, vector, COUNT), 1);
}

/* Reduces from the last rank down to `lowest_rank`, rounding after every step. */
static size_t wrong_after_reducing(const struct pattern *pattern, int lowest_rank)
{
    struct period total;
    struct period other;
    uint64_t result[PATTERN_PERIOD];
    uint64_t addend[PATTERN_PERIOD];

    pattern_input(pattern, pattern->ranks - 1, 0, &total);
    period_fill(&total, result, PATTERN_PERIOD);
    for (int rank = pattern->ranks - 2; rank >= lowest_rank; rank--) {
        pattern_input(pattern, rank, 0, &other);
        period_fill(&other, addend, PATTERN_PERIOD);
        assert_int_equal(
            anax_local_reduce(result, addend, PATTERN_PERIOD, pattern->type, pattern->op, NULL),
            ANAX_OK);
    }
    pattern_reduction(pattern, 0, &total);
    return period_count_wrong(&total, result, PATTERN_PERIOD);
}

static void reductions_are_exact_and_need_every_rank(void **state)
{
    (void)state;
    for (anax_dtype type = 0; anax_dtype_name(type); type++) {
        for (anax_op op = 0; anax_op_name(op); op++) {
            if (op == ANAX_AVG || !pattern_supports(type, op))
                continue;
            struct pattern many = {type, op, true, 256, 1};
            struct pattern few = {type, op, true, 9, 1};
            assert_int_equal(wrong_after_reducing(&many, 0), 0);
            assert_int_equal(wrong_after_reducing(&few, 0), 0);
            assert_int_not_equal(wrong_after_reducing(&few, 1), 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifted_and_foreign_data_is_wrong),
        cmocka_unit_test(one_wrong_bit_is_found),
        cmocka_unit_test(reductions_are_exact_and_need_every_rank),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
