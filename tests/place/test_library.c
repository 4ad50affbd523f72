/* Placement through its C API: properties on seeded jobs, known optima, and refusals. */
#include "random.h"
#include "tools/place/refine.h"

#include <anax/tools/draw.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_RANKS = 512, GROUP_NODES = 384 };

static anax_machine *theta;

static void needs_scotch(void)
{
#ifndef ANAX_HAVE_SCOTCH
    skip();
#endif
}

static void assert_refused(anax_status status, const char *words)
{
    assert_int_equal(status, ANAX_ERR_ARGUMENT);
    if (!strstr(anax_last_error(), words))
        fail_msg("'%s' lacks '%s'", anax_last_error(), words);
}

/* Evaluating also checks that the order has each rank once. */
static anax_placement_cost cost_of(const anax_traffic *traffic, const int *slots, const int *order)
{
    anax_placement_cost cost = {.size = sizeof cost};

    assert_int_equal(anax_placement_evaluate(theta, traffic, slots, order, &cost), ANAX_OK);
    return cost;
}

static anax_placement_cost placed(const anax_traffic *traffic, const int *slots,
                                  anax_place_method method, int *order)
{
    const anax_place_options options = {.size = sizeof options, .method = method};

    assert_int_equal(anax_place(theta, traffic, slots, &options, order), ANAX_OK);
    return cost_of(traffic, slots, order);
}

/* Sparse or dense, connected or not, with equal weights or with ones of very unequal size. */
static anax_traffic *random_traffic(struct random *random, int ranks)
{
    static anax_traffic_pair pairs[8 * MOST_RANKS];
    const size_t count = random_below(random, 8 * (uint64_t)ranks);
    const uint64_t spread = 1 + 20 * random_below(random, 3);
    const bool is_star = random_below(random, 6) == 0;
    anax_traffic *traffic;

    for (size_t i = 0; i < count; i++) {
        pairs[i].from = is_star ? 0 : (int)random_below(random, (uint64_t)ranks);
        pairs[i].to = (int)random_below(random, (uint64_t)ranks);
        pairs[i].bytes = ldexp(1, (int)random_below(random, spread));
    }
    assert_int_equal(anax_traffic_create(ranks, pairs, count, &traffic), ANAX_OK);
    return traffic;
}

static anax_traffic *random_pattern(struct random *random, int ranks)
{
    anax_pattern pattern = {
        .size = sizeof pattern, .kind = (anax_pattern_kind)random_below(random, 3), .ranks = ranks};
    anax_traffic *traffic;

    if (pattern.kind == ANAX_PATTERN_STENCIL) {
        pattern.dimensions = 1 + (int)random_below(random, ANAX_MAX_DIMENSIONS);
        pattern.is_open = (int)random_below(random, 2);
    }
    for (int d = 0; d < ANAX_MAX_DIMENSIONS; d++)
        pattern.bytes[d] = (double)random_below(random, 5);
    assert_int_equal(anax_traffic_of_pattern(&pattern, &traffic), ANAX_OK);
    return traffic;
}

static void placement_is_never_worse_and_repeats(void **state)
{
    struct random random = random_seeded(7);
    int slots[MOST_RANKS], order[MOST_RANKS], again[MOST_RANKS];
    int improved = 0;

    (void)state;
    needs_scotch();
    for (int job = 0; job < 120; job++) {
        const int ranks = 1 + (int)random_below(&random, job % 10 ? 60 : MOST_RANKS);
        const uint64_t groups = 1 + random_below(&random, 9);
        const uint64_t nodes = 1 + random_below(&random, 12);
        anax_traffic *traffic = (job % 3 ? random_traffic : random_pattern)(&random, ranks);

        /* Nodes have unequal counts of slots, which are not even neighbours. */
        for (int slot = 0; slot < ranks; slot++) {
            slots[slot] = GROUP_NODES * (int)random_below(&random, groups);
            slots[slot] += (int)(random_below(&random, nodes) * (job % 2 ? 3 : 31));
        }
        const anax_placement_cost launch = cost_of(traffic, slots, NULL);
        const anax_placement_cost scotch = placed(traffic, slots, ANAX_PLACE_SCOTCH, order);
        const anax_placement_cost best = placed(traffic, slots, ANAX_PLACE_REFINED, order);

        assert_true(best.between_groups <= MIN(launch.between_groups, scotch.between_groups));
        if (best.between_groups == launch.between_groups)
            assert_true(best.between_nodes <= launch.between_nodes);
        improved += best.between_groups < scotch.between_groups;
        placed(traffic, slots, ANAX_PLACE_REFINED, again);
        assert_memory_equal(order, again, (size_t)ranks * sizeof *order);
        anax_traffic_destroy(traffic);
    }
    assert_true(improved > 30);
}

/* Ranks talk the more, the nearer a hidden order puts them. Placement must find such an order. */
static void a_planted_order_is_found_at_every_level(void **state)
{
    enum { RANKS = 64 };
    static anax_traffic_pair pairs[RANKS * RANKS];
    int slots[RANKS], hidden[RANKS], order[RANKS];
    anax_traffic *traffic;

    (void)state;
    needs_scotch();
    for (int slot = 0; slot < RANKS; slot++) {
        slots[slot] = slot / 32 * GROUP_NODES + slot / 16 % 2 * 64 + slot / 4 % 4 * 2;
        hidden[slot] = (slot * 27 + 5) % RANKS;
    }
    for (int a = 0; a < RANKS; a++)
        for (int b = 0; b < RANKS; b++)
            pairs[a * RANKS + b] =
                (anax_traffic_pair){hidden[a], hidden[b], pow(4, 5 - floor_log2((a ^ b) | 1))};
    assert_int_equal(anax_traffic_create(RANKS, pairs, LENGTH(pairs), &traffic), ANAX_OK);

    const anax_placement_cost planted = cost_of(traffic, slots, hidden);
    const anax_placement_cost found = placed(traffic, slots, ANAX_PLACE_REFINED, order);
    assert_true(planted.between_groups == 2 * 32 * 32);
    assert_memory_equal(&found, &planted, sizeof found);
    anax_traffic_destroy(traffic);
}

static void a_cubic_stencil_is_cut_into_cubes(void **state)
{
    const anax_pattern pattern = {.size = sizeof pattern, .ranks = MOST_RANKS, .is_open = 1};
    int slots[MOST_RANKS], order[MOST_RANKS];
    anax_traffic *traffic;

    (void)state;
    needs_scotch();
    for (int slot = 0; slot < MOST_RANKS; slot++)
        slots[slot] = slot / 64 * GROUP_NODES + slot / 8 % 8;
    assert_int_equal(anax_traffic_of_pattern(&pattern, &traffic), ANAX_OK);

    const anax_placement_cost cost = placed(traffic, slots, ANAX_PLACE_REFINED, order);
    assert_true(cost.between_groups == 2 * 3 * 64);
    assert_true(cost.between_nodes == 2 * 9 * 64);
    anax_traffic_destroy(traffic);
}

static void any_partition_is_made_to_fit_and_not_made_worse(void **state)
{
    struct random random = random_seeded(11);

    (void)state;
    for (int job = 0; job < 200; job++) {
        int sizes[8], part[MOST_RANKS], ranks = 0;
        const struct parts parts = {1 + (int)random_below(&random, LENGTH(sizes)), sizes};
        const uint64_t used = 1 + random_below(&random, (uint64_t)parts.count);
        struct graph graph;

        for (int p = 0; p < parts.count; p++)
            ranks += sizes[p] = 1 + (int)random_below(&random, job % 2 ? 4 : 60);
        for (int v = 0; v < ranks; v++)
            part[v] = job % 3 ? (int)random_below(&random, used) : v * (int)used / ranks;

        anax_traffic *traffic = (job % 3 ? random_traffic : random_pattern)(&random, ranks);
        assert_int_equal(graph_of_traffic(traffic, &graph), ANAX_OK);
        assert_int_equal(fit_sizes(&graph, &parts, part), ANAX_OK);

        const int64_t fitted = graph_cut(&graph, part);
        assert_int_equal(refine(&graph, &parts, INT64_MAX, part), ANAX_OK);
        assert_true(graph_cut(&graph, part) <= fitted);
        for (int v = 0; v < ranks; v++)
            sizes[part[v]]--;
        for (int p = 0; p < parts.count; p++)
            assert_int_equal(sizes[p], 0);
        graph_free(&graph);
        anax_traffic_destroy(traffic);
    }
}

static void the_grid_is_the_most_cubic(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 1200; ranks++) {
        anax_pattern pattern = {.size = sizeof pattern, .ranks = ranks};
        const int *extents = pattern.extents;
        int least = ranks + 2;

        for (int a = 1; a <= ranks; a++)
            for (int b = 1; ranks % a == 0 && b <= ranks / a; b++)
                least = ranks / a % b ? least : MIN(least, a + b + ranks / a / b);
        assert_int_equal(anax_pattern_complete(&pattern), ANAX_OK);
        assert_int_equal(extents[0] * extents[1] * extents[2], ranks);
        assert_int_equal(extents[0] + extents[1] + extents[2], least);
        assert_true(extents[0] >= extents[1] && extents[1] >= extents[2]);
    }
}

static void global_links_share_the_bytes_of_their_groups(void **state)
{
    static const anax_traffic_pair pairs[] = {{0, 2, 40}, {1, 2, 8}, {0, 1, 1000}};
    static const int slots[] = {0, 200, 3 * GROUP_NODES};
    const int links = anax_machine_describe(theta)->links;
    double *load = test_calloc((size_t)links, sizeof *load);
    anax_traffic *traffic;
    int first;
    const int count = anax_machine_global_links(theta, 0, 3, &first);

    (void)state;
    assert_int_equal(anax_traffic_create(3, pairs, LENGTH(pairs), &traffic), ANAX_OK);
    assert_int_equal(anax_placement_global_load(theta, traffic, slots, NULL, load), ANAX_OK);
    for (int link = 0; link < links; link++) {
        const bool joins = link >= first && link < first + count;
        assert_true(fabs(load[link] - joins * anax_machine_link(theta, link)->count) < 1e-9);
    }
    anax_traffic_destroy(traffic);
    test_free(load);
}

static void bad_arguments_are_refused(void **state)
{
    const anax_rank_order_file rankfile = {sizeof rankfile, ANAX_RANK_ORDER_OPENMPI, 33};
    anax_placement_cost cost = {.size = sizeof cost};
    anax_picture picture = {.size = sizeof picture, .nodes = (int[]){-1}, .node_count = 1};
    double *load = test_calloc((size_t)anax_machine_describe(theta)->links, sizeof *load);
    anax_traffic *traffic;
    FILE *file = tmpfile();
    int order[2];

    (void)state;
    assert_refused(anax_traffic_create(0, NULL, 0, &traffic), "not 0");
    assert_refused(anax_traffic_create(2, &(anax_traffic_pair){0, 2, 1}, 1, &traffic), "rank 2");
    assert_refused(anax_traffic_create(2, &(anax_traffic_pair){0, 1, NAN}, 1, &traffic), "nan");
    assert_int_equal(anax_traffic_create(2, NULL, 0, &traffic), ANAX_OK);
    assert_refused(anax_place(theta, traffic, (int[]){0, 1 << 20}, NULL, order), "slot 1");
    assert_refused(anax_placement_evaluate(theta, traffic, (int[]){0, 1}, (int[]){1, 1}, &cost),
                   "slot 1 has rank 1");
    assert_refused(anax_rank_order_write(theta, 2, (int[]){5, 5}, NULL, &rankfile, file),
                   "64 cores");
    assert_refused(anax_draw(theta, &picture, file), "no node -1");
    load[9] = INFINITY;
    picture = (anax_picture){.size = sizeof picture, .load = load};
    assert_refused(anax_draw(theta, &picture, file), "link 9");
    assert_int_equal(ftell(file), 0);
    fclose(file);
    test_free(load);
    anax_traffic_destroy(traffic);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(placement_is_never_worse_and_repeats),
        cmocka_unit_test(a_planted_order_is_found_at_every_level),
        cmocka_unit_test(a_cubic_stencil_is_cut_into_cubes),
        cmocka_unit_test(any_partition_is_made_to_fit_and_not_made_worse),
        cmocka_unit_test(the_grid_is_the_most_cubic),
        cmocka_unit_test(global_links_share_the_bytes_of_their_groups),
        cmocka_unit_test(bad_arguments_are_refused),
    };

    if (anax_machine_open("theta", &theta) != ANAX_OK)
        return EXIT_FAILURE;

    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    anax_machine_destroy(theta);
    return failures;
}
