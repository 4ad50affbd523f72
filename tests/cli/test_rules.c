/* When anax tune writes a rule, and for which sizes. */
#include "measure/rules.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static struct ratios steady(double with_malloc, double with_shared)
{
    struct ratios ratios;

    for (int round = 0; round < RULES_ROUNDS; round++) {
        ratios.of[MEMORY_MALLOC][round] = with_malloc;
        ratios.of[MEMORY_SHARED][round] = with_shared;
    }
    return ratios;
}

static bool wins(double with_malloc, double with_shared)
{
    struct ratios ratios = steady(with_malloc, with_shared);

    return rules_clear_win(&ratios);
}

static void a_win_is_large_and_costs_the_other_memory_nothing(void **state)
{
    (void)state;
    assert_true(wins(0.8, 1.0));
    assert_true(wins(1.02, 0.8));
    assert_false(wins(0.95, 0.95));
    assert_false(wins(0.5, 1.2));
    assert_false(wins(1.2, 0.5));
}

static void one_lost_round_is_noise(void **state)
{
    struct ratios ratios = steady(0.5, 1.0);

    (void)state;
    ratios.of[MEMORY_MALLOC][3] = 1.01;
    assert_false(rules_clear_win(&ratios));
}

static void expect_rule(const struct rule *rule, size_t min, size_t max, const char *algorithm)
{
    assert_int_equal(rule->min_bytes, min);
    assert_int_equal(rule->max_bytes, max);
    assert_string_equal(rule->algorithm, algorithm);
}

static void rules_meet_halfway_and_merge(void **state)
{
    const struct verdict verdicts[] = {
        {8, "ring"}, {32, "ring"}, {128, "bruck"}, {512, NULL}, {2048, "bruck"}};
    struct rule rules[5];

    (void)state;
    assert_int_equal(rules_from_verdicts(verdicts, 5, true, rules), 3);
    expect_rule(&rules[0], 0, 64, "ring");
    expect_rule(&rules[1], 65, 256, "bruck");
    expect_rule(&rules[2], 1025, RULE_NO_LIMIT, "bruck");

    assert_int_equal(rules_from_verdicts(verdicts, 5, false, rules), 3);
    expect_rule(&rules[2], 1025, 2048, "bruck");

    assert_int_equal(rules_from_verdicts(&verdicts[3], 1, true, rules), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_win_is_large_and_costs_the_other_memory_nothing),
        cmocka_unit_test(one_lost_round_is_noise),
        cmocka_unit_test(rules_meet_halfway_and_merge),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
