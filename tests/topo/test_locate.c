/* Finding where a rank is, from each source, and the layers that a communicator makes of that. */
#include "ranks.h"
#include "topo/machine/locate.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[] = "/tmp/anax-locate-XXXXXX";

/* What a rank can see. Whatever is NULL is not there. */
struct view {
    const char *machine, *nodes, *host, *cname, *xname, *slurm, *pattern;
    int rank;
};

static void set_file(const char *name, const char *text)
{
    char path[100];

    snprintf(path, sizeof path, "%s/%s", root, name);
    remove(path);
    if (!text)
        return;
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

static void set_variable(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static struct settings enter(struct view *view)
{
    set_file("proc/cray_xt/cname", view->cname);
    set_file("etc/cray/xname", view->xname);
    set_variable("SLURM_TOPOLOGY_ADDR", view->slurm);
    set_variable("SLURM_TOPOLOGY_ADDR_PATTERN", view->pattern);
    view->host = view->host ? view->host : "laptop";
    return (struct settings){.machine = view->machine ? view->machine : "",
                             .nodes = view->nodes ? view->nodes : ""};
}

static anax_status find_place(struct view view, struct network_place *place)
{
    const struct settings settings = enter(&view);
    anax_machine *machine = NULL;

    if (view.machine)
        assert_int_equal(anax_machine_open(view.machine, &machine), ANAX_OK);
    const anax_status status =
        network_place_find(machine, &settings, view.rank, view.host, root, place);
    anax_machine_destroy(machine);
    return status;
}

/* For router, chassis and group: '=' if shared, '/' if not, and '-' if either does not know. */
static const char *compare(struct view a, struct view b)
{
    static char verdict[NETWORK_LEVELS + 1];
    struct network_place p;
    struct network_place q;

    assert_int_equal(find_place(a, &p), ANAX_OK);
    assert_int_equal(find_place(b, &q), ANAX_OK);
    for (int i = 0; i < NETWORK_LEVELS; i++)
        verdict[i] = "=/-"[!p.label[i] || !q.label[i] ? 2 : p.label[i] != q.label[i]];
    return verdict;
}

#define VIEW(...) ((struct view){__VA_ARGS__})
#define COMPARE(field, a, b, verdict, ...)                                                         \
    assert_string_equal(compare(VIEW(.field = a, __VA_ARGS__), VIEW(.field = b, __VA_ARGS__)),     \
                        verdict)

static void each_source_gives_what_it_knows(void **state)
{
    (void)state;
    COMPARE(cname, "c0-1c0s0n1", "c0-1c0s0n2", "===", .rank = 0);
    COMPARE(cname, "c0-1c0s0n1", "c0-1c0s1n1", "/==", .rank = 0);
    COMPARE(cname, "c0-1c0s0n1", "c1-1c0s0n1", "//=", .rank = 0);
    COMPARE(cname, "c1-1c0s0n1", "c2-1c0s0n1", "///", .rank = 0);
    COMPARE(cname, "c0-1c0s0n1", "c0-2c0s0n1", "///", .rank = 0);
    COMPARE(xname, "x1100c0s0b0n0", "x1100c0s5b1n0", "-=-", .rank = 0);
    COMPARE(xname, "x1100c0s0b0n0", "x1100c1s0b0n0", "-/=", .machine = "lumi-g");
    COMPARE(xname, "x1100c0s0b0n0", "x1100c1s0b0n0", "-/=", .slurm = "top.g1.n1");
    COMPARE(host, "nid02305", "nid02308.nersc.example", "/==", .machine = "cori");
    COMPARE(host, "nid005123", "nid005124", "-//", .machine = "lumi-g");
    COMPARE(host, "x4000c0s0b0n0", "x4000c1s0b0n0.hsn", "-/=", .machine = "aurora");
    COMPARE(slurm, "top.g1.n1", "top.g2.n2", "--/", .rank = 0);
    COMPARE(slurm, "top.g1.r1.n1", "top.g1.r2.n2", "/-=", .rank = 0);
    COMPARE(slurm, "top.g1.c1.r1.n1", "top.g1.c1.r2.n2", "/==", .rank = 0);
    COMPARE(slurm, "top.g1.n1.hsn", "top.g1.n2.hsn", "--=", .pattern = "switch.switch.node");
    COMPARE(rank, 1, 2, "/==", .machine = "cori", .nodes = "2307*2,nid[02308-02309]");
    COMPARE(rank, 0, 1, "///", .nodes = "c0-0c0s0n0,c2-0c0s0n0", .cname = "c0-0c0s0n0");
    COMPARE(rank, 0, 9, "===", .machine = "lumi-g", .nodes = "x1100c0s0b0n0");
}

static void nothing_is_guessed(void **state)
{
    const struct view views[] = {
        {.host = "nid02305"},
        {.cname = "garbage"},
        {.machine = "cori"},
        {.machine = "cori", .host = "2305"},
        {.machine = "cori", .host = "nid13056"},
        {.machine = "lumi-g", .host = "nid005000", .xname = "x9000c0s0b0n0"},
        {.machine = "frontier", .host = "frontier00001"},
        {.slurm = "n1"},
        {.slurm = "b1.n1", .pattern = "block.node"},
    };
    struct network_place place;

    (void)state;
    for (size_t i = 0; i < LENGTH(views); i++) {
        assert_int_equal(find_place(views[i], &place), ANAX_OK);
        assert_memory_equal(&place, &(struct network_place){0}, sizeof place);
    }
}

static void wrong_settings_are_named(void **state)
{
    const struct {
        struct view view;
        const char *error;
    } cases[] = {
        {{.nodes = "2305"}, "ANAX_MACHINE is needed"},
        {{.machine = "theta", .nodes = "9999"}, "ANAX_NODES: theta has no node '9999'"},
        {{.machine = "theta", .nodes = "1-2", .rank = 2}, "2 nodes, so none for rank 2"},
    };
    struct network_place place;

    (void)state;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_int_equal(find_place(cases[i].view, &place), ANAX_ERR_ARGUMENT);
        assert_non_null(strstr(anax_last_error(), cases[i].error));
    }
}

static const char *describe(struct view view)
{
    static char text[100];
    const struct settings settings = enter(&view);
    anax_location at = {.size = sizeof at};

    assert_int_equal(location_find(NULL, &settings, view.rank, view.host, root, &at), ANAX_OK);
    snprintf(text, sizeof text, "%s: %s %d %d %d %d", at.source ? at.source : "nothing", at.name,
             at.nid, at.x, at.y, at.z);
    return text;
}

static void a_process_learns_its_name_and_coordinates(void **state)
{
    (void)state;
    assert_string_equal(describe(VIEW(.rank = 0)), "nothing:  -1 -1 -1 -1");
    assert_string_equal(describe(VIEW(.cname = "c1-1c0s2n1")),
                        "/proc/cray_xt/cname: c1-1c0s2n1 -1 -1 3 2");
    assert_string_equal(describe(VIEW(.cname = "c0-1c0s2n1", .host = "nid02313")),
                        "/proc/cray_xt/cname: c0-1c0s2n1 2313 6 0 2");
    assert_string_equal(describe(VIEW(.machine = "cori", .host = "nid02313")),
                        "the host name: c0-1c0s2n1 2313 6 0 2");
    assert_string_equal(describe(VIEW(.machine = "lumi-g", .xname = "x1102c0s1b0n0")),
                        "/etc/cray/xname: x1102c0s1b0n0 5250 2 0 -1");
    assert_string_equal(describe(VIEW(.machine = "lumi-c", .host = "nid001256")),
                        "the host name:  1256 1 -1 -1");
    /* These models assume which NID an xname has. */
    assert_string_equal(
        describe(VIEW(.machine = "lumi-c", .xname = "x1003c0s1b0n0", .host = "nid001256")),
        "/etc/cray/xname: x1003c0s1b0n0 1256 1 -1 -1");
    assert_string_equal(describe(VIEW(.machine = "frontier", .xname = "x2001c3s0b0n0")),
                        "/etc/cray/xname: x2001c3s0b0n0 -1 1 3 -1");
}

static void place_on_cori(int rank, const void *nodes)
{
    (void)rank;
    setenv("ANAX_MACHINE", "cori", 1);
    setenv("ANAX_NODES", nodes, 1);
}

static void expect_domains(const anax_comm *comm, anax_layer layer, const char *expected)
{
    const int *domains;
    int count;

    EXPECT_OK(anax_comm_domains(comm, layer, &domains, &count));
    for (int rank = 0; expected[rank]; rank++)
        EXPECT_EQ(domains[rank], expected[rank] - '0');
}

static void sees_layers(struct rank *self)
{
    expect_domains(self->comm, ANAX_LAYER_ROUTER, "01023");
    expect_domains(self->comm, ANAX_LAYER_CHASSIS, "01002");
    expect_domains(self->comm, ANAX_LAYER_GROUP, "01000");
}

static void a_communicator_offers_the_layers(void **state)
{
    (void)state;
    RUN_JOB(.ranks = 5, .run = sees_layers, .prepare = place_on_cori,
            .context = "2305,12,2306,2308,c1-1c0s0n0");
}

static int make_root(void **state)
{
    static const char *const folders[] = {"proc", "proc/cray_xt", "etc", "etc/cray"};
    char path[100];

    (void)state;
    if (!mkdtemp(root))
        return -1;
    for (size_t i = 0; i < LENGTH(folders); i++) {
        snprintf(path, sizeof path, "%s/%s", root, folders[i]);
        if (mkdir(path, 0700) != 0)
            return -1;
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_source_gives_what_it_knows),
        cmocka_unit_test(nothing_is_guessed),
        cmocka_unit_test(wrong_settings_are_named),
        cmocka_unit_test(a_process_learns_its_name_and_coordinates),
        cmocka_unit_test(a_communicator_offers_the_layers),
    };

    return cmocka_run_group_tests(tests, make_root, remove_root);
}
