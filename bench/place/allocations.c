/* Places a periodic 7-point stencil, at 8 ranks a node, on each allocation of a file that has one
 * hostlist a line. Prints CSV with the bytes between groups, and between nodes.
 *
 * Usage: quality_place MACHINE FILE [STEP], which takes every STEP-th line.
 *
 * The column "scotch" calls Scotch directly, with its defaults. Its parts may be 1% too large, so
 * it need not be an order that can run. "fitted" is that of `anax place --method scotch`. */
#include "trial.h"

#include <stdint.h>
#include <string.h>

#ifdef ANAX_HAVE_SCOTCH

#include <scotch.h>

enum { PER_NODE = 8 };

/* The stencil is symmetric, so its sorted pairs are the arcs of the graph. */
static double cut_of_scotch(const struct trial *trial, int groups, const SCOTCH_Num *sizes)
{
    const int ranks = anax_traffic_ranks(trial->traffic);
    size_t count;
    const anax_traffic_pair *pairs = anax_traffic_pairs(trial->traffic, &count);
    SCOTCH_Num *first = must_allocate(2 * (size_t)ranks + 1 + 2 * count, sizeof *first);
    SCOTCH_Num *part = first + ranks + 1, *ends = part + ranks, *weights = ends + count;
    SCOTCH_Graph graph;
    SCOTCH_Arch target;
    SCOTCH_Strat strategy;
    double cut = 0;

    for (size_t i = 0; i < count; i++) {
        first[pairs[i].from + 1] = (SCOTCH_Num)i + 1;
        ends[i] = pairs[i].to;
        weights[i] = (SCOTCH_Num)pairs[i].bytes;
    }
    SCOTCH_randomReset();
    if (SCOTCH_graphInit(&graph) || SCOTCH_archInit(&target) || SCOTCH_stratInit(&strategy) ||
        SCOTCH_graphBuild(&graph, 0, ranks, first, NULL, NULL, NULL, (SCOTCH_Num)count, ends,
                          weights) ||
        SCOTCH_archCmpltw(&target, groups, sizes) ||
        SCOTCH_graphMap(&graph, &target, &strategy, part))
        exit(EXIT_FAILURE);
    for (size_t i = 0; i < count; i++)
        cut += part[pairs[i].from] != part[pairs[i].to] ? pairs[i].bytes : 0;
    SCOTCH_stratExit(&strategy);
    SCOTCH_archExit(&target);
    SCOTCH_graphExit(&graph);
    free(first);
    return cut;
}

static void compare(const anax_machine *machine, const char *hostlist)
{
    struct trial trial = trial_open(machine, hostlist, PER_NODE, (anax_pattern){0});
    const int ranks = anax_traffic_ranks(trial.traffic);
    SCOTCH_Num sizes[ANAX_MAX_GROUPS] = {0};
    int groups = 0;

    for (int slot = 0; slot < ranks; slot++)
        sizes[anax_machine_node(machine, trial.slot_nodes[slot])->group]++;
    for (int group = 0; group < ANAX_MAX_GROUPS; group++)
        if (sizes[group] > 0)
            sizes[groups++] = sizes[group];

    const anax_placement_cost launch = trial_cost(&trial, NULL);
    const anax_placement_cost fitted = trial_place(&trial, ANAX_PLACE_SCOTCH);
    const anax_placement_cost placed = trial_place(&trial, ANAX_PLACE_REFINED);
    printf("%d,%d,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f,%.0f\n", ranks / PER_NODE, groups,
           launch.between_groups, groups > 1 ? cut_of_scotch(&trial, groups, sizes) : 0,
           fitted.between_groups, placed.between_groups, launch.between_nodes, fitted.between_nodes,
           placed.between_nodes);
    trial_close(&trial);
}

int main(int argc, char **argv)
{
    const long step = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    FILE *file = argc > 2 ? fopen(argv[2], "r") : NULL;
    anax_machine *machine;
    char *line = NULL;
    size_t room = 0;

    if (!file || step < 1) {
        fputs("usage: quality_place MACHINE FILE [STEP], with a file that can be read\n", stderr);
        exit(2);
    }
    setenv("SCOTCH_PTHREAD_NUMBER", "1", 1); /* or its results differ from run to run */
    must(anax_machine_open(argv[1], &machine));
    puts("nodes,groups,launch,scotch,fitted,placed,launch_nodes,fitted_nodes,placed_nodes");
    for (long number = 0; getline(&line, &room, file) > 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        if (*line && number % step == 0)
            compare(machine, line);
    }
    free(line);
    fclose(file);
    anax_machine_destroy(machine);
    return EXIT_SUCCESS;
}

#else

int main(void)
{
    fputs("this build lacks Scotch\n", stderr);
    return 77;
}

#endif
