#include "tools/place/divide.h"

#include "tools/place/anneal.h"
#include "tools/place/geometry.h"
#include "tools/place/partitioner.h"
#include "tools/place/refine.h"

#include <stdlib.h>
#include <string.h>

/* Effort is counted in arcs and not in seconds, so that results repeat. */
enum {
    REFINING_PER_ARC = 200,
    MOST_REFINING = 48 << 20,
    BISECTING_ARCS = 4 << 20,
    MOST_BISECTIONS = 24,
    PARTITIONING_ARCS = 1 << 17,
    MOST_PARTITIONS = 8,
    ANNEALING_ARCS = 24 << 20,
    FEWEST_SWEEPS = 150,
    MOST_SWEEPS = 1000,
    MOST_ANNEALINGS = 5
};

struct search {
    const struct division *division;
    int *trial;
    int *best;
    int64_t least_cut;
};

static void keep_if_best(struct search *search)
{
    const struct graph *graph = search->division->graph;
    const int64_t cut = graph_cut(graph, search->trial);

    if (cut < search->least_cut) {
        search->least_cut = cut;
        memcpy(search->best, search->trial, (size_t)graph->count * sizeof *search->best);
    }
}

static anax_status refine_trial(struct search *search)
{
    const struct division *division = search->division;
    const int64_t work = (int64_t)REFINING_PER_ARC * graph_arc_count(division->graph);

    /* Refining would not make up for so bad a start. */
    if (graph_cut(division->graph, search->trial) - search->least_cut > search->least_cut / 4)
        return ANAX_OK;
    TRY(refine(division->graph, &division->parts, MIN(work, MOST_REFINING), search->trial));
    keep_if_best(search);
    return ANAX_OK;
}

static anax_status partition(const struct division *division, int attempt, int *part)
{
    const unsigned seed = (unsigned)division->options->seed * MOST_PARTITIONS + (unsigned)attempt;

    TRY(partitioner_run(division->graph, &division->parts,
                        attempt == 0 ? STRATEGY_DEFAULT : STRATEGY_EXACT,
                        1 + (int)(seed % INT32_MAX), part));
    return fit_sizes(division->graph, &division->parts, part);
}

static int attempts(const struct division *division, int arcs, int most)
{
    return division->is_thorough ? MIN(1 + arcs / graph_arc_count(division->graph), most) : 1;
}

/* These starts cost little, so only the best so far is refined. */
static anax_status try_grid(struct search *search)
{
    const struct division *division = search->division;
    const struct graph *graph = division->graph;
    const unsigned variant = (unsigned)division->options->seed * MOST_BISECTIONS;

    TRY(tile_grid(graph, division->pattern, division->ranks, &division->parts, search->trial));
    keep_if_best(search);
    for (int i = 0; i < attempts(division, BISECTING_ARCS, MOST_BISECTIONS); i++) {
        TRY(bisect_grid(graph, division->pattern, division->ranks, &division->parts,
                        i == 0 ? 0 : variant + (unsigned)i, search->trial));
        keep_if_best(search);
    }
    memcpy(search->trial, search->best, (size_t)graph->count * sizeof *search->trial);
    return refine_trial(search);
}

/* A small graph gets several runs, and a very large one none. */
static anax_status anneal_best(struct search *search)
{
    const struct division *division = search->division;
    const struct graph *graph = division->graph;
    const int all_sweeps = ANNEALING_ARCS / (graph_arc_count(graph) + graph->count);
    const int sweeps = MIN(all_sweeps, MOST_SWEEPS);
    const int runs = sweeps < FEWEST_SWEEPS ? 0 : MIN(all_sweeps / sweeps, MOST_ANNEALINGS);

    for (int run = 0; run < runs && search->least_cut > 0; run++) {
        const unsigned seed = (unsigned)division->options->seed * MOST_ANNEALINGS + (unsigned)run;
        memcpy(search->trial, search->best, (size_t)graph->count * sizeof *search->trial);
        TRY(anneal(graph, &division->parts, sweeps, seed, search->trial));
        TRY(fit_sizes(graph, &division->parts, search->trial));
        TRY(refine_trial(search));
    }
    return ANAX_OK;
}

static anax_status try_starts(struct search *search)
{
    const struct division *division = search->division;
    const int partitions = attempts(division, PARTITIONING_ARCS, MOST_PARTITIONS);

    /* The present order comes first, and so wins a tie. */
    fill_in_turn(&division->parts, NULL, search->trial);
    keep_if_best(search);
    if (division->pattern)
        TRY(try_grid(search));
    for (int attempt = 0; attempt < partitions && search->least_cut > 0; attempt++) {
        TRY(partition(division, attempt, search->trial));
        TRY(refine_trial(search));
    }
    if (!division->pattern) {
        fill_in_turn(&division->parts, NULL, search->trial);
        TRY(refine_trial(search));
    }
    return division->is_thorough ? anneal_best(search) : ANAX_OK;
}

anax_status divide(const struct division *division, int *part)
{
    const struct graph *graph = division->graph;

    if (division->parts.count == 1 || division->parts.count == graph->count ||
        graph_arc_count(graph) == 0) {
        fill_in_turn(&division->parts, NULL, part);
        return ANAX_OK;
    }
    if (division->options->method == ANAX_PLACE_SCOTCH)
        return partition(division, 0, part);

    struct search search = {division, calloc((size_t)graph->count, sizeof(int)), part, INT64_MAX};
    const anax_status status = search.trial ? try_starts(&search) : OUT_OF_MEMORY("a placement");
    free(search.trial);
    return status;
}
