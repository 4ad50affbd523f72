/* Reading the CPU quota of cgroups, from a mock of /proc and /sys. */
#include "fixtures.h"

#include "topo/cpus.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static int make_root(void **root)
{
    char *path;
    if (asprintf(&path, "%s/anax-quota-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp") < 0)
        return -1;
    *root = path;
    return mkdtemp(path) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **root)
{
    const int result = nftw(*root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*root);
    return result;
}

static void put(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void a_quota_is_rounded_up_and_nonsense_is_no_limit(void **root)
{
    static const struct {
        const char *text;
        int cpus;
    } cases[] = {{"max 100000\n", 0},
                 {"200000 100000\n", 2},
                 {"250000 100000\n", 3},
                 {"1000 100000", 1},
                 {"100000 0\n", 0},
                 {"-1 100000\n", 0},
                 {"", 0},
                 {"9223372036854775807 1\n", INT_MAX}};
    assert_int_equal(cpus_quota(*root), 0);
    put(*root, "proc/self/cgroup", "nonsense\n0::/\n");
    assert_int_equal(cpus_quota(*root), 0);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        put(*root, "sys/fs/cgroup/cpu.max", cases[i].text);
        assert_int_equal(cpus_quota(*root), cases[i].cpus);
    }
}

static void the_tightest_ancestor_counts(void **root)
{
    put(*root, "proc/self/cgroup", "0::/job/step/task\n");
    put(*root, "sys/fs/cgroup/other/cpu.max", "100000 100000\n");
    put(*root, "sys/fs/cgroup/job/cpu.max", "300000 100000\n");
    put(*root, "sys/fs/cgroup/job/step/cpu.max", "800000 100000\n");
    put(*root, "sys/fs/cgroup/job/step/task/cpu.max", "max 100000\n");
    assert_int_equal(cpus_quota(*root), 3);
}

static void version_1_is_read_too(void **root)
{
    put(*root, "proc/self/cgroup", "5:memory:/job\n4:cpu,cpuacct:/job\n");
    put(*root, "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    put(*root, "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cpus_quota(*root), 0);
    put(*root, "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(cpus_quota(*root), 4);
}

#define MOCK_TEST(function) cmocka_unit_test_setup_teardown(function, make_root, remove_root)

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        MOCK_TEST(a_quota_is_rounded_up_and_nonsense_is_no_limit),
        MOCK_TEST(the_tightest_ancestor_counts),
        MOCK_TEST(version_1_is_read_too),
    };
    return RUN_TESTS(tests, argv);
}
