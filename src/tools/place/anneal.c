#include "tools/place/anneal.h"

#include <math.h>
#include <stdlib.h>

/* The unit of energy is a sixth of an average vertex's weight: one edge of a cubic lattice. There
 * the first temperature is a little below that at which parts dissolve. */
#define FIRST_TEMPERATURE 0.9
#define LAST_TEMPERATURE 0.25
#define STIFFNESS 0.1 /* what each vertex too many adds to the cost of joining a part */
#define PRICE_STEP 0.01
#define HOPELESS 10 /* temperatures of a rise */

/* Small parts tend to shrink and large ones to grow. Prices learn to offset that. */
struct account {
    double price;
    int surplus;
};

struct annealing {
    const struct graph *graph;
    int *part;
    struct account *accounts;
    double per_weight, temperature;
    uint64_t dice;
};

static void offer_move(struct annealing *annealing, int v)
{
    const struct arc *arcs = arcs_of(annealing->graph, v);
    const uint64_t degree = (uint64_t)(arcs_of(annealing->graph, v + 1) - arcs);
    int *part = annealing->part;
    const int own = part[v];
    const int other = degree ? part[arcs[roll_dice(&annealing->dice) * degree >> 32].to] : own;
    int64_t weight = 0;

    if (other == own)
        return;
    for (const struct arc *arc = arcs; arc < arcs + degree; arc++)
        weight += arc->weight * ((part[arc->to] == own) - (part[arc->to] == other));

    struct account *from = &annealing->accounts[own];
    struct account *to = &annealing->accounts[other];
    const double rise = (double)weight * annealing->per_weight + to->price - from->price +
                        STIFFNESS * (to->surplus - from->surplus + 1);
    if (rise > HOPELESS * annealing->temperature ||
        (rise > 0 &&
         (double)roll_dice(&annealing->dice) > 0x1p32 * exp(-rise / annealing->temperature)))
        return;
    part[v] = other;
    from->surplus--;
    to->surplus++;
}

anax_status anneal(const struct graph *graph, const struct parts *parts, int sweeps, unsigned seed,
                   int *part)
{
    struct annealing annealing = {graph, part, calloc((size_t)parts->count, sizeof(struct account)),
                                  .dice = seed};
    int64_t total = 0;

    if (!annealing.accounts)
        return OUT_OF_MEMORY("refining a placement");
    for (int i = 0; i < graph_arc_count(graph); i++)
        total += graph->arcs[i].weight;
    annealing.per_weight = 6.0 * graph->count / (double)MAX(total, 1);
    for (int sweep = 0; sweep < sweeps; sweep++) {
        annealing.temperature =
            FIRST_TEMPERATURE + (LAST_TEMPERATURE - FIRST_TEMPERATURE) * sweep / sweeps;
        for (int v = 0; v < graph->count; v++)
            offer_move(&annealing, v);
        for (int p = 0; p < parts->count; p++)
            annealing.accounts[p].price += PRICE_STEP * annealing.accounts[p].surplus;
    }
    free(annealing.accounts);
    return ANAX_OK;
}
