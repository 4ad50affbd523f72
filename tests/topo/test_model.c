/* The machine model, against published figures and against searches of its own graph. */
#include "base/common.h"
#include "ranks.h"

#include <anax/machine.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REFUSED(call, text) (assert_int_equal(call, ANAX_ERR_ARGUMENT), assert_error_has(text))

static void assert_error_has(const char *text)
{
    if (!strstr(anax_last_error(), text))
        fail_msg("'%s' lacks '%s'", anax_last_error(), text);
}

static anax_machine *open_machine(const char *name)
{
    anax_machine *machine = NULL;

    assert_int_equal(anax_machine_open(name, &machine), ANAX_OK);
    return machine;
}

static const anax_node *node_called(const anax_machine *machine, const char *name)
{
    int node = -1;

    if (anax_machine_find_node(machine, name, &node) != ANAX_OK)
        fail_msg("%s", anax_last_error());
    return anax_machine_node(machine, node);
}

static void every_slot_of_cori_converts_both_ways(void **state)
{
    anax_machine *cori = open_machine("cori");
    int nid = 0;
    char name[40];

    (void)state;
    for (int cabinet = 0; cabinet < 68; cabinet++) {
        const int column = cabinet % 12;
        const int row = cabinet / 12;
        const bool knl = row > 0 && cabinet < 66;
        for (int i = 0; i < 192; i++, nid++) {
            const int cage = i / 64;
            const int slot = i % 64 / 4;
            snprintf(name, sizeof name, "c%d-%dc%ds%dn%d", column, row, cage, slot, i % 4);
            const anax_node *node = node_called(cori, name);
            assert_string_equal(node->name, name);
            assert_int_equal(node->nid, nid);
            assert_int_equal(node->x, 6 * row + column / 2);
            assert_int_equal(node->y, 3 * (column % 2) + cage);
            assert_int_equal(node->z, slot);
            assert_int_equal(anax_machine_cabinet(cori, node->cabinet)->row, row);
            assert_int_equal(anax_machine_cabinet(cori, node->cabinet)->column, column);
            assert_int_equal(node->cores, knl ? 68 : nid <= 8 ? 0 : 32);
            assert_string_equal(node->type, knl ? "knl" : nid <= 8 ? "service" : "haswell");

            assert_ptr_equal(anax_machine_node(cori, anax_machine_node_of_nid(cori, nid)), node);
            snprintf(name, sizeof name, "nid%05d", nid);
            assert_string_equal(node->host, name);
            assert_ptr_equal(node_called(cori, name), node);
            snprintf(name, sizeof name, "(%d,%d,%d)", node->x, node->y, node->z);
            assert_int_equal(node_called(cori, name)->nid, nid - nid % 4);
        }
    }
    assert_int_equal(nid, 13056);
    assert_int_equal(anax_machine_describe(cori)->nodes, nid);
    anax_machine_destroy(cori);
}

static void cori_is_cabled_as_documented(void **state)
{
    anax_machine *cori = open_machine("cori");
    const anax_machine_info *info = anax_machine_describe(cori);
    static int links[3264][4];
    static int between[34][34];
    const anax_link *link;

    (void)state;
    for (int i = 0; (link = anax_machine_link(cori, i)); i++) {
        const anax_router *a = anax_machine_router(cori, link->from);
        const anax_router *b = anax_machine_router(cori, link->to);
        assert_int_equal(link->rank, a->x != b->x ? 3 : a->y != b->y ? 2 : 1);
        assert_int_equal(link->count, link->rank == 1 ? 1 : link->rank == 2 ? 3 : 2);
        assert_true(link->rank != 2 || a->z == b->z);
        links[link->from][link->rank] += link->count;
        between[a->x][b->x] += link->rank > 1 ? link->count : 0;
    }
    for (int r = 0; r < 3264; r++) {
        assert_int_equal(links[r][1], 15);
        assert_int_equal(links[r][2], 5 * 3);
        /* A cable has two links from each router of a pair, and a pair has up to five cables. */
        assert_int_equal(links[r][3], links[r ^ 1][3]);
        assert_true(links[r][3] <= 5 * 2);
    }
    for (int a = 0; a < 34; a++)
        for (int b = 0; b < 34; b++)
            assert_int_equal(between[a][b], a == b ? 240 * 3 * 2 : 6 * 4);
    assert_int_equal(info->groups, 34);
    assert_int_equal(info->cabinets, 68);
    assert_int_equal(info->rows, 6);
    assert_int_equal(info->columns, 12);
    assert_int_equal(info->rank2_cables, 240);
    assert_int_equal(info->global_ports, 6 * 40);
    assert_int_equal(info->links_per_cable, 4);
    assert_int_equal(info->cables_per_pair, 6);
    assert_int_equal(info->max_cables_per_pair, 7);
    anax_machine_destroy(cori);
}

static void builtin_machines_have_their_published_sizes(void **state)
{
    /* Bandwidths are in units of 0.1 TB/s; 0 where none is known. */
    static const struct {
        const char *name;
        int groups, routers_per_group, nodes, nics, links_per_pair, global, bisection;
    } facts[] = {
        {"cori", 34, 96, 13056, 1, 24, 1266, 326}, {"edison", 15, 96, 5760, 1, 24, 237, 63},
        {"theta", 9, 96, 3456, 1, 48, 162, 45},    {"lumi-g", 24, 32, 2978, 4, 20, 2760, 0},
        {"lumi-c", 8, 16, 2048, 1, 16, 224, 0},    {"frontier", 74, 32, 9408, 4, 4, 0, 0},
        {"aurora", 166, 32, 10624, 8, 2, 0, 0},
    };

    (void)state;
    assert_null(anax_machine_builtin(LENGTH(facts)));
    for (int i = 0; i < (int)LENGTH(facts); i++) {
        assert_string_equal(anax_machine_builtin(i), facts[i].name);
        anax_machine *machine = open_machine(facts[i].name);
        const anax_machine_info *info = anax_machine_describe(machine);
        assert_int_equal(info->groups, facts[i].groups);
        assert_int_equal(info->routers, facts[i].groups * facts[i].routers_per_group);
        assert_int_equal(info->nodes, facts[i].nodes);
        assert_int_equal(info->shape.nics_per_node, facts[i].nics);
        assert_int_equal(info->cables_per_pair * info->links_per_cable, facts[i].links_per_pair);
        assert_true(!facts[i].global || lround(info->global_bandwidth / 1e11) == facts[i].global);
        assert_true(!facts[i].bisection || lround(info->bisection / 1e11) == facts[i].bisection);
        /* Only of these two is there a dump of the wiring. */
        assert_int_equal(!(info->assumed & ANAX_ASSUMED_CABLING), i == 1 || i == 2);
        anax_machine_destroy(machine);
    }
}

static void names_are_found_as_people_write_them(void **state)
{
    static const char *const same[] = {"5001",          "NID005001",       "nid5001",
                                       "x1100c0s0b1n0", "X1100C0S0B1N0h3", "nid005001.hsn.example",
                                       "0, 0, 3"};
    static const char *const none[] = {"",           "4999",          "nid",     "x1100c5s7b0n0",
                                       "c0-0c0s0n0", "5001.2.3.4",    "(0,0,4)", "99999999999",
                                       "(0,0,0",     "x1100c0s0b1n0x"};
    anax_machine *lumi = open_machine("LUMI-G");
    int node;

    (void)state;
    for (size_t i = 0; i < LENGTH(same); i++)
        assert_int_equal(node_called(lumi, same[i])->nid, 5001);
    for (size_t i = 0; i < LENGTH(none); i++)
        REFUSED(anax_machine_find_node(lumi, none[i], &node), "lumi-g has no node");
    assert_memory_equal(node_called(lumi, "5001")->nic_routers, ((int[]){2, 2, 3, 3}),
                        4 * sizeof(int));
    anax_machine_destroy(lumi);
}

/* Distances from one router over paths with at most one global link, by relaxing all links. */
static void search(const anax_machine *machine, int from, int (*distance)[2])
{
    const anax_machine_info *info = anax_machine_describe(machine);

    for (int r = 0; r < info->routers; r++)
        distance[r][0] = distance[r][1] = 99;
    distance[from][0] = 0;
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < info->links; i++) {
            const anax_link *link = anax_machine_link(machine, i);
            const int global = link->rank == 3;
            for (int used = 0; used + global < 2; used++)
                distance[link->to][used + global] =
                    MIN(distance[link->to][used + global], distance[link->from][used] + 1);
        }
    }
}

/* Returns the global links that it crosses. */
static int walk(const anax_machine *machine, const anax_route *route, int from, int to)
{
    int globals = 0;

    for (int i = 0; i < route->hops; i++) {
        const anax_link *link = anax_machine_link(machine, route->links[i]);
        assert_int_equal(link->from, from);
        assert_int_equal(anax_machine_link_between(machine, from, link->to), route->links[i]);
        globals += link->rank == 3;
        from = link->to;
    }
    assert_int_equal(from, to);
    return globals;
}

static bool same_route(const anax_route *a, const anax_route *b)
{
    return a->hops == b->hops && memcmp(a->links, b->links, (size_t)a->hops * sizeof(int)) == 0;
}

static void check_minimal(const anax_machine *machine, int from, int to, int shortest)
{
    const int a = anax_machine_router(machine, from)->group;
    const int b = anax_machine_router(machine, to)->group;
    anax_route routes[96];
    int fewest = 0;

    assert_int_equal(anax_machine_hops(machine, from, to), shortest);
    assert_true(shortest <= 4);
    const int count = anax_machine_routes(machine, from, to, ANAX_ROUTES_MINIMAL, routes, 96);
    assert_in_range(count, MAX(anax_machine_global_links(machine, a, b, NULL), 1),
                    anax_machine_describe(machine)->max_routes);
    for (int i = 0; i < count; i++) {
        assert_int_equal(walk(machine, &routes[i], from, to), a != b);
        assert_in_range(routes[i].hops, shortest, a == b ? 2 : 5);
        fewest += routes[i].hops == shortest;
        for (int j = 0; j < i; j++)
            assert_false(same_route(&routes[i], &routes[j]));
    }
    assert_int_equal(anax_machine_routes(machine, from, to, ANAX_ROUTES_SHORTEST, routes, 1),
                     fewest);
    assert_int_equal(routes[0].hops, shortest);
}

static void check_detours(const anax_machine *machine, int from, int to, struct random *random)
{
    static anax_route routes[24 * 24 * 8];
    const int via = (int)random_below(random, (uint64_t)anax_machine_describe(machine)->groups);
    const int count = anax_machine_routes_via(machine, from, to, via, routes, LENGTH(routes));
    anax_route picked;
    bool is_listed = false;

    assert_int_equal(count == 0, via == anax_machine_router(machine, from)->group ||
                                     via == anax_machine_router(machine, to)->group);
    assert_int_equal(
        anax_machine_pick_route_via(machine, from, to, via, random_next(random), &picked),
        count > 0);
    for (int i = 0; i < count; i++) {
        assert_int_equal(walk(machine, &routes[i], from, to), 2);
        is_listed |= same_route(&routes[i], &picked);
    }
    assert_int_equal(is_listed, count > 0);
}

static void routes_agree_with_a_search(void **state)
{
    struct random random = random_seeded(7);

    (void)state;
    for (int m = 0; anax_machine_builtin(m); m++) {
        anax_machine *machine = open_machine(anax_machine_builtin(m));
        const int routers = anax_machine_describe(machine)->routers;
        const int from = (int)random_below(&random, (uint64_t)routers);
        int(*distance)[2] = test_calloc((size_t)routers, sizeof *distance);

        search(machine, from, distance);
        for (int to = 0; to < routers; to += UNDER_SANITIZER ? 7 : 1) {
            check_minimal(machine, from, to, MIN(distance[to][0], distance[to][1]));
            if (to % 49 == 0)
                check_detours(machine, from, to, &random);
        }
        assert_int_equal(anax_machine_routes(machine, from, routers, ANAX_ROUTES_MINIMAL, NULL, 0),
                         0);
        assert_int_equal(anax_machine_hops(machine, -1, from), -1);
        test_free(distance);
        anax_machine_destroy(machine);
    }
}

static void parameters_change_on_a_copy(void **state)
{
    anax_machine *theta = open_machine("theta");
    const int global = anax_machine_describe(theta)->links - 1;
    anax_machine *copy;
    anax_basis basis;

    (void)state;
    assert_int_equal(anax_machine_copy(theta, &copy), ANAX_OK);
    assert_int_equal(
        anax_machine_set_parameter(copy, ANAX_RANK3_RATE, 1e9 / 3, ANAX_BASIS_MEASURED), ANAX_OK);
    assert_true(anax_machine_link(theta, global)->rate == 2 * 4.7e9);
    anax_machine_destroy(theta);
    assert_true(anax_machine_link(copy, global)->rate == 2 * (1e9 / 3));
    assert_true(fabs(anax_machine_describe(copy)->bisection - 4 * 5 * 48 * 1e9 / 3) < 1);
    REFUSED(anax_machine_set_parameter(copy, ANAX_COPY_RATE, 0, ANAX_BASIS_ASSUMED), "copy_rate");
    REFUSED(anax_machine_set_parameter(copy, ANAX_MESSAGE_COST, NAN, ANAX_BASIS_ASSUMED), "nan");

    char *text;
    if (anax_machine_to_json(copy, &text) == ANAX_OK) {
        anax_machine_destroy(copy);
        assert_int_equal(anax_machine_parse(text, strlen(text), "saved", &copy), ANAX_OK);
        free(text);
    }
    assert_true(anax_machine_parameter(copy, ANAX_RANK3_RATE, &basis) == 1e9 / 3);
    assert_int_equal(basis, ANAX_BASIS_MEASURED);
    anax_machine_destroy(copy);
}

static anax_status create_with_cables(const char *name, int cables)
{
    anax_machine *base = open_machine(name);
    anax_machine_spec spec = *anax_machine_network(base);
    anax_machine *machine = NULL;

    spec.cables_per_pair = cables;
    spec.nodes = &(anax_node_spec){0};
    spec.node_count = 1;
    const anax_status status = anax_machine_create(&spec, &machine);
    assert_true(!machine || anax_machine_describe(machine)->cables_per_pair == cables);
    anax_machine_destroy(machine);
    anax_machine_destroy(base);
    return status;
}

static void cables_are_limited_by_ports(void **state)
{
    (void)state;
    for (int cables = 1; cables <= 7; cables++)
        assert_int_equal(create_with_cables("cori", cables), ANAX_OK);
    REFUSED(create_with_cables("cori", 8), "8 cables a pair are impossible for 34 groups");
    assert_error_has("the limit is 7");
    assert_int_equal(create_with_cables("lumi-g", 32 * 17 / 23), ANAX_OK);
    REFUSED(create_with_cables("lumi-g", 32 * 17 / 23 + 1), "the limit is 23");
}

static anax_status append_name(const char *name, void *names)
{
    sprintf((char *)names + strlen(names), "%s ", name);
    return ANAX_OK;
}

static void hostlists_expand(void **state)
{
    static const char *const lists[][2] = {
        {"nid[008-010,5],a", "nid008 nid009 nid010 nid5 a "},
        {"r[0-1]_b[9-10]x", "r0_b9x r0_b10x r1_b9x r1_b10x "},
        {" 7-9, c0-1c0s0n1\n3", "7 8 9 c0-1c0s0n1 3 "},
        {"a[1, 2]*2,,b*1", "a1 a1 a2 a2 b "},
        {"", ""},
    };
    static const char *const bad[][2] = {
        {"a,n[1-", "never closed"},    {"n[3-1]", "backwards"},
        {"n[]", "needs numbers"},      {"n[[1]]", "needs numbers"},
        {"n1]", "without a '['"},      {"n*0", "needs a count"},
        {"a;b", "character"},          {"a,n[1-1048576]", "limit of 1048576"},
        {"n*99999999999999", "limit"}, {"n[0-999999999999][0-999999999999]", "limit"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH(lists); i++) {
        char names[100] = "";
        assert_int_equal(anax_hostlist_visit(lists[i][0], append_name, names), ANAX_OK);
        assert_string_equal(names, lists[i][1]);
    }
    for (size_t i = 0; i < LENGTH(bad); i++) {
        char names[100] = "";
        REFUSED(anax_hostlist_visit(bad[i][0], append_name, names), bad[i][1]);
        assert_string_equal(names, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_slot_of_cori_converts_both_ways),
        cmocka_unit_test(cori_is_cabled_as_documented),
        cmocka_unit_test(builtin_machines_have_their_published_sizes),
        cmocka_unit_test(names_are_found_as_people_write_them),
        cmocka_unit_test(routes_agree_with_a_search),
        cmocka_unit_test(parameters_change_on_a_copy),
        cmocka_unit_test(cables_are_limited_by_ports),
        cmocka_unit_test(hostlists_expand),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
