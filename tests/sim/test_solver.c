/* The flow solver, against SimGrid on seeded random networks. */
#include "random.h"
#include "ranks.h"
#include "tools/sim/solver.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINKS = 60, MOST_FLOWS = 800, MOST_HOPS = 5, SKIPPED = 77 };

struct network_case {
    int link_count, flow_count;
    double rates[MOST_LINKS];
    struct {
        double start;
        uint64_t bytes;
        int hops, links[MOST_HOPS];
    } flows[MOST_FLOWS];
};

static void make_case(struct network_case *net, uint64_t seed, int flows)
{
    struct random random = random_seeded(seed);
    net->link_count = 11 + (int)random_below(&random, MOST_LINKS - 10);
    net->flow_count = flows;
    for (int link = 0; link < net->link_count; link++)
        net->rates[link] = 1e6 * (double)(1 + random_below(&random, 20));
    for (int flow = 0; flow < flows; flow++) {
        net->flows[flow].start = seed % 3 ? (double)random_below(&random, 1000) / 100 : 0;
        net->flows[flow].bytes = 100000 + random_below(&random, 10000000);
        net->flows[flow].hops = 1 + (int)random_below(&random, MOST_HOPS);
        uint64_t link = random_below(&random, MOST_LINKS);
        for (int hop = 0; hop < net->flows[flow].hops; hop++) {
            link += 1 + random_below(&random, (uint64_t)net->link_count / MOST_HOPS);
            net->flows[flow].links[hop] = (int)(link % (uint64_t)net->link_count);
        }
    }
}

/* Returns whether it batched. */
static bool solve_case(const struct network_case *net, bool is_exact, double *ends)
{
    struct heap heap = {0};
    struct solver solver = {&heap, .is_exact = is_exact};
    for (int link = 0; link < net->link_count; link++)
        solver_add_resource(&solver, net->rates[link], 0);
    for (int i = 0; i < net->flow_count; i++) {
        const uint32_t flow = flow_create(&solver, (uint32_t)i, INFINITY, 0);
        for (int hop = 0; hop < net->flows[i].hops; hop++)
            flow_use(&solver, flow, (uint32_t)net->flows[i].links[hop], 1, 1);
        flow_set_alarm(&solver, flow, net->flows[i].start);
    }
    for (uint32_t id; (id = solver_next(&solver)) != NO_INDEX;) {
        const struct flow *flow = flow_at(&solver, id);
        ends[flow->owner] = solver.now;
        if (flow->is_running)
            flow_destroy(&solver, id);
        else
            flow_send(&solver, id, (double)net->flows[flow->owner].bytes);
    }
    heap_release(&heap);
    return solver.has_batched;
}

static void ask_simgrid(const struct network_case *net, double *ends)
{
    char path[] = "/tmp/anax-flows-XXXXXX", command[4096], line[64];
    FILE *input = fdopen(mkstemp(path), "w");
    assert_non_null(input);
    fprintf(input, "%d %d\n", net->link_count, net->flow_count);
    for (int link = 0; link < net->link_count; link++)
        fprintf(input, "%.17g\n", net->rates[link]);
    for (int i = 0; i < net->flow_count; i++) {
        fprintf(input, "%.17g %llu %d\n", net->flows[i].start,
                (unsigned long long)net->flows[i].bytes, net->flows[i].hops);
        for (int hop = 0; hop < net->flows[i].hops; hop++)
            fprintf(input, " %d\n", net->flows[i].links[hop]);
    }
    assert_int_equal(fclose(input), 0);
    snprintf(command, sizeof command, "'%s' --log=root.thres:error < %s", SIMGRID_FLOWS, path);
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c)
    assert_non_null(output);
    int count = 0;
    while (count < net->flow_count && fgets(line, sizeof line, output))
        ends[count++] = strtod(line, NULL);
    const int status = pclose(output);
    unlink(path);
    assert_int_equal(status, 0);
    assert_int_equal(count, net->flow_count);
}

static struct network_case net;
static double ours[MOST_FLOWS], theirs[MOST_FLOWS];

static void every_flow_ends_when_it_does_in_simgrid(void **state)
{
    (void)state;
    double worst = 0;
    for (uint64_t seed = 0; seed < 30; seed++) {
        make_case(&net, seed, 2 + 7 * (int)seed);
        solve_case(&net, false, ours);
        ask_simgrid(&net, theirs);
        for (int i = 0; i < net.flow_count; i++)
            worst = fmax(worst, fabs(ours[i] - theirs[i]) / (theirs[i] - net.flows[i].start));
    }
    print_message("the worst flow differs by %.2g of its duration\n", worst);
    assert_true(worst < 1e-4);
}

static void batches_stay_close_to_simgrid(void **state)
{
    (void)state;
    double mean = 0, our_last = 0, their_last = 0;
    make_case(&net, 1, MOST_FLOWS);
    assert_true(solve_case(&net, false, ours));
    ask_simgrid(&net, theirs);
    for (int i = 0; i < net.flow_count; i++) {
        mean += fabs(ours[i] - theirs[i]) / (theirs[i] - net.flows[i].start) / net.flow_count;
        our_last = fmax(our_last, ours[i]);
        their_last = fmax(their_last, theirs[i]);
    }
    print_message("flows differ by %.2g on average, and the end by %.2g\n", mean,
                  our_last / their_last - 1);
    assert_true(mean < 0.01);
    assert_true(fabs(our_last / their_last - 1) < 0.01);
}

/* Both need two seconds. The first is estimated to have the link to itself, and the batch lasts
 * half a second. */
static void new_flows_gain_nothing_from_a_batch(void **state)
{
    (void)state;
    struct heap heap = {0};
    struct solver solver = {&heap, .debt = 100, .patience = 0.5};
    const uint32_t link = solver_add_resource(&solver, 1e6, 0);
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t flow = flow_create(&solver, i, INFINITY, 0);
        flow_use(&solver, flow, link, 1, 1);
        flow_send(&solver, flow, 1e6);
    }
    for (int i = 0; i < 2; i++) {
        flow_destroy(&solver, solver_next(&solver));
        assert_true(fabs(solver.now - 2) < 1e-9);
    }
    assert_true(solver.has_batched);
    heap_release(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flow_ends_when_it_does_in_simgrid),
        cmocka_unit_test(batches_stay_close_to_simgrid),
        cmocka_unit_test(new_flows_gain_nothing_from_a_batch),
    };
    if (!*SIMGRID_FLOWS) {
        puts("skipped: it needs SimGrid, a C++ compiler and a build without sanitizers");
        return SKIPPED;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
