/* How cores are shared out, on machines that hwloc makes up. */
#include "launch/binding.h"
#include "launch/partition.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#ifdef ANAX_HAVE_HWLOC

/* The ranks' CPUs, as in "0-1 2-3"; "" if they are unbound. */
static void describe_plan(const struct cpu_mask *shares, int ranks, char *text, size_t capacity)
{
    text[0] = '\0';
    for (int rank = 0; shares && rank < ranks; rank++) {
        size_t used = strlen(text);
        if (rank > 0)
            text[used++] = ' ';
        binding_format(&shares[rank], text + used, capacity - used);
    }
}

static void expect_plan(const char *machine, const char *allowed_cpus, int ranks,
                        const char *expected)
{
    hwloc_topology_t topology;
    hwloc_cpuset_t allowed = hwloc_bitmap_alloc();
    char plan[256];

    assert_int_equal(hwloc_topology_init(&topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(topology, machine), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    assert_int_equal(hwloc_bitmap_list_sscanf(allowed, allowed_cpus), 0);

    struct cpu_mask *shares = binding_plan_on(topology, allowed, ranks);
    describe_plan(shares, ranks, plan, sizeof plan);
    free(shares);
    hwloc_bitmap_free(allowed);
    hwloc_topology_destroy(topology);
    assert_string_equal(plan, expected);
}

#else

static void expect_plan(const char *machine, const char *allowed_cpus, int ranks,
                        const char *expected)
{
    (void)machine, (void)allowed_cpus, (void)ranks, (void)expected;
    skip();
}

#endif

static const char two_domains[] = "package:2 [numa] core:8 pu:1";

static void shares_are_equal(void **state)
{
    (void)state;
    expect_plan(two_domains, "0-15", 1, "0-15");
    expect_plan(two_domains, "0-15", 2, "0-7 8-15");
    expect_plan(two_domains, "0-15", 4, "0-3 4-7 8-11 12-15");
    expect_plan("core:7 pu:1", "0-6", 3, "0-1 2-3 4-5");
}

static void shares_do_not_straddle_domains(void **state)
{
    (void)state;
    expect_plan(two_domains, "0-15", 3, "0-3 4-7 8-11");
    expect_plan(two_domains, "0-15", 5, "0-1 2-3 4-5 8-9 12-13");
}

static void few_ranks_get_whole_domains(void **state)
{
    (void)state;
    expect_plan("package:4 [numa] core:2 pu:1", "0-7", 2, "0-3 4-7");
    expect_plan("package:8 [numa] core:2 pu:1", "0-15", 3, "0-3 4-7 8-11");
}

static void hardware_threads_go_with_their_core(void **state)
{
    (void)state;
    expect_plan("core:4 pu:2(indexes=0,4,1,5,2,6,3,7)", "0-7", 2, "0-1,4-5 2-3,6-7");
    expect_plan("core:2 pu:2", "0-3", 4, "0-1 2-3 0-1 2-3");
    expect_plan("pu:4", "0-3", 2, "0-1 2-3");
}

static void shares_stay_inside_the_mask(void **state)
{
    (void)state;
    expect_plan(two_domains, "4-11", 2, "4-7 8-11");
    expect_plan(two_domains, "7-15", 2, "8-11 12-15");
    expect_plan(two_domains, "7-15", 1, "7-15");
    expect_plan("core:4 pu:2", "1,2,7", 3, "1 2 7");
}

static void crowded_ranks_are_bound_only_evenly(void **state)
{
    (void)state;
    expect_plan(two_domains, "7-8", 6, "7 8 7 8 7 8");
    expect_plan(two_domains, "7-8", 3, "");
}

static void check_partition(const int *domain_cores, int domains, int cores, int ranks)
{
    int first_core[32];
    int share = partition_cores(domain_cores, domains, ranks, first_core);

    assert_true(share >= 1);
    for (int rank = 0; rank < ranks; rank++) {
        int limit = rank + 1 < ranks ? first_core[rank + 1] : cores;
        assert_in_range(first_core[rank], 0, limit - share);
    }
}

static void shares_never_overlap_on_uneven_machines(void **state)
{
    (void)state;
    for (int shape = 0; shape < 5 * 5 * 5 * 5; shape++) {
        int domain_cores[] = {1 + shape % 5, 1 + shape / 5 % 5, 1 + shape / 25 % 5,
                              1 + shape / 125};
        int cores = domain_cores[0] + domain_cores[1] + domain_cores[2] + domain_cores[3];
        for (int ranks = 1; ranks <= cores; ranks++)
            check_partition(domain_cores, 4, cores, ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_are_equal),
        cmocka_unit_test(shares_do_not_straddle_domains),
        cmocka_unit_test(few_ranks_get_whole_domains),
        cmocka_unit_test(hardware_threads_go_with_their_core),
        cmocka_unit_test(shares_stay_inside_the_mask),
        cmocka_unit_test(crowded_ranks_are_bound_only_evenly),
        cmocka_unit_test(shares_never_overlap_on_uneven_machines),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
