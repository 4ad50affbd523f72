/* Times the placement of 100,000 ranks. Usage: timing_place [CASE], where CASE counts from 0. */
#include "trial.h"

#include <time.h>

enum { RANKS = 100000 };

static const struct {
    const char *machine, *name;
    int per_node;
    anax_pattern pattern;
    int is_shuffled;
} cases[] = {
    {"cori", "stencil", 8, {.ranks = RANKS}, 0},
    {"aurora", "stencil", 10, {.ranks = RANKS}, 0},
    {"frontier",
     "grid tp=8 pp=20",
     16,
     {.kind = ANAX_PATTERN_PARALLEL, .ranks = RANKS, .extents = {20, 0, 8}, .bytes = {1, 4, 16}},
     0},
    {"cori", "shuffled stencil", 8, {.ranks = RANKS}, 1},
};

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Renames the ranks, which hides the grid as a matrix from a file does. */
static void shuffle(struct trial *trial)
{
    const int64_t coprime = 61803;
    size_t count;
    const anax_traffic_pair *pairs = anax_traffic_pairs(trial->traffic, &count);
    anax_traffic_pair *renamed = must_allocate(count, sizeof *renamed);

    for (size_t i = 0; i < count; i++)
        renamed[i] = (anax_traffic_pair){(int)(pairs[i].from * coprime % RANKS),
                                         (int)(pairs[i].to * coprime % RANKS), pairs[i].bytes};
    anax_traffic_destroy(trial->traffic);
    must(anax_traffic_create(RANKS, renamed, count, &trial->traffic));
    free(renamed);
}

int main(int argc, char **argv)
{
    printf("%-9s %-17s %8s  %-16s  %s\n", "machine", "traffic", "seconds", "between groups",
           "between nodes");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        anax_machine *machine;

        if (argc > 1 && strtoul(argv[1], NULL, 10) != i)
            continue;
        must(anax_machine_open(cases[i].machine, &machine));

        struct trial trial = trial_open(machine, "all", cases[i].per_node, cases[i].pattern);
        if (cases[i].is_shuffled)
            shuffle(&trial);

        const anax_placement_cost before = trial_cost(&trial, NULL);
        const double start = now();
        const anax_placement_cost after = trial_place(&trial, ANAX_PLACE_REFINED);
        const double percent = 100 / before.bytes;
        printf("%-9s %-17s %8.2f  %5.1f%% -> %5.1f%%  %5.1f%% -> %5.1f%%\n", cases[i].machine,
               cases[i].name, now() - start, before.between_groups * percent,
               after.between_groups * percent, before.between_nodes * percent,
               after.between_nodes * percent);
        trial_close(&trial);
        anax_machine_destroy(machine);
    }
    return EXIT_SUCCESS;
}
