/* Checks how the instruction set is chosen. */
#include "kernels/kernels.h"
#include "kernels/x86_features.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

/* The bit numbers are spelled out, so that a wrong constant in the header shows. */
#define BIT(n) (UINT32_C(1) << (n))
#define LEAF1 (BIT(12) | BIT(27) | BIT(28) | BIT(29))
static const x86_features haswell = {LEAF1, BIT(5), 0x07};
static const x86_features knights_landing = {LEAF1, BIT(5) | BIT(16) | BIT(26) | BIT(27) | BIT(28),
                                             0xe7};
static const x86_features skylake_server = {
    LEAF1, BIT(5) | BIT(16) | BIT(17) | BIT(28) | BIT(30) | BIT(31), 0xe7};

static void knights_landing_gets_avx2(void **state)
{
    (void)state;
    assert_true(x86_runs_avx2(knights_landing));
    assert_false(x86_runs_avx512(knights_landing));
}

static void avx2_needs_each_of_its_features(void **state)
{
    (void)state;
    assert_true(x86_runs_avx2(haswell));
    assert_false(x86_runs_avx512(haswell));
    for (int bit = 27; bit <= 29; bit++)
        assert_false(x86_runs_avx2((x86_features){LEAF1 & ~BIT(bit), BIT(5), 0x07}));
    assert_false(x86_runs_avx2((x86_features){LEAF1, 0, 0x07}));
    assert_false(x86_runs_avx2((x86_features){LEAF1, BIT(5), 0x03}));
}

static void avx512_needs_each_of_its_features(void **state)
{
    (void)state;
    static const x86_features needs[] = {
        {.leaf1_ecx = BIT(12)}, {.leaf1_ecx = BIT(29)}, {.leaf7_ebx = BIT(5)},
        {.leaf7_ebx = BIT(16)}, {.leaf7_ebx = BIT(17)}, {.leaf7_ebx = BIT(30)},
        {.leaf7_ebx = BIT(31)}, {.xcr0 = BIT(5)},       {.xcr0 = BIT(6)},
        {.xcr0 = BIT(7)},
    };
    assert_true(x86_runs_avx512(skylake_server));
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++)
        assert_false(x86_runs_avx512((x86_features){skylake_server.leaf1_ecx & ~needs[i].leaf1_ecx,
                                                    skylake_server.leaf7_ebx & ~needs[i].leaf7_ebx,
                                                    skylake_server.xcr0 & ~needs[i].xcr0}));
}

static void lines_migrate_on_amd_from_zen_3(void **state)
{
    (void)state;
    uint32_t amd, intel;
    memcpy(&amd, "AuthenticAMD", sizeof amd);
    memcpy(&intel, "GenuineIntel", sizeof intel);
    enum { ZEN_2 = 0x830f10, ZEN_3 = 0xa00f11, ZEN_5 = 0xb00f21, ICE_LAKE = 0x606a6 };
    assert_false(x86_migrates_lines(amd, ZEN_2));
    assert_true(x86_migrates_lines(amd, ZEN_3));
    assert_true(x86_migrates_lines(amd, ZEN_5));
    assert_false(x86_migrates_lines(intel, ICE_LAKE));
    assert_false(x86_migrates_lines(intel, ZEN_5));
}

static void the_best_set_is_the_default(void **state)
{
    (void)state;
    static const char *const worst_first[] = {"scalar", "neon", "avx2", "avx512"};
    const char *initial = kernels_selected(), *best = NULL;
    for (size_t i = 0; i < sizeof worst_first / sizeof *worst_first; i++)
        if (kernels_select(worst_first[i])) {
            best = worst_first[i];
            assert_string_equal(kernels_selected(), best);
        }
    assert_string_equal(initial, best);
    assert_true(kernels_select("scalar"));
    assert_true(kernels_select("auto"));
    assert_string_equal(kernels_selected(), best);
#if defined(__x86_64__)
    /* Otherwise a fault in reading the features would only turn tests into skips. */
    assert_int_equal(kernels_select("avx2"), __builtin_cpu_supports("avx2") != 0);
    assert_int_equal(kernels_select("avx512"), __builtin_cpu_supports("avx512bw") != 0);
#endif
}

static void an_unknown_name_changes_nothing(void **state)
{
    (void)state;
    assert_true(kernels_select("scalar"));
    assert_false(kernels_select("avx"));
    assert_false(kernels_select(""));
    assert_string_equal(kernels_selected(), "scalar");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_migrate_on_amd_from_zen_3),
        cmocka_unit_test(the_best_set_is_the_default),
        cmocka_unit_test(an_unknown_name_changes_nothing),
        cmocka_unit_test(knights_landing_gets_avx2),
        cmocka_unit_test(avx2_needs_each_of_its_features),
        cmocka_unit_test(avx512_needs_each_of_its_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
