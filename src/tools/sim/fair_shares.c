/* Progressive filling: all rates rise together, and each stops when it meets a full resource. */
#include "tools/sim/solver.h"

#include <math.h>

#define LEAST_SLOPE 1e-9 /* anything less is what rounding has left */

/* ---- Finding what a change affects ---- */

static void find_resource(struct solver *solver, uint32_t id)
{
    solver->gauges.items[id] = (struct gauge){.is_found = true};
    *VECTOR_ADD(solver->heap, &solver->found_resources) = id;
}

static void follow_resource(struct solver *solver, uint32_t id)
{
    struct resource *resource = &solver->resources.items[id];
    resource->is_dirty = false;
    resource->level = INFINITY;
    solver->gauges.items[id].room = resource->capacity;
    weed_members(solver, resource);
    for (uint32_t m = 0; m < resource->members.count; m++) {
        const uint32_t flow = resource->members.items[m].flow;
        if (solver->marks.items[flow].claim != NO_INDEX)
            continue;
        solver->marks.items[flow].claim = solver->claims.count;
        *VECTOR_ADD(solver->heap, &solver->claims) =
            (struct claim){.rate = -1, .direct_rate = -1, .flow = flow};
    }
}

static void follow_claim(struct solver *solver, struct claim *claim)
{
    const struct flow *flow = flow_at(solver, claim->flow);
    claim->limit = flow->limit;
    claim->cause = flow->limit_cause;
    claim->first_use = solver->claimed_uses.count;
    for (const struct use *use = uses_of(flow), *end = use + flow->use_count; use < end; use++) {
        if (!is_contended(solver, use->resource))
            continue;
        struct gauge *gauge = &solver->gauges.items[use->resource];
        if (!gauge->is_found)
            find_resource(solver, use->resource);
        gauge->slope += use->direct;
        *VECTOR_ADD(solver->heap, &solver->claimed_uses) = *use;
    }
    claim->end_use = solver->claimed_uses.count;
}

static void follow_resources_from(struct solver *solver, uint32_t first)
{
    const struct resource *resources = solver->resources.items;
    const uint32_t *found = solver->found_resources.items, count = solver->found_resources.count;
    for (uint32_t i = first; i < count; i++) {
        if (i + 2 * LOOKAHEAD < count) {
            __builtin_prefetch(&resources[found[i + 2 * LOOKAHEAD]]);
            __builtin_prefetch(resources[found[i + LOOKAHEAD]].members.items);
        }
        follow_resource(solver, found[i]);
    }
}

static void follow_claims_from(struct solver *solver, uint32_t first)
{
    struct claim *claims = solver->claims.items;
    for (uint32_t i = first, count = solver->claims.count; i < count; i++) {
        if (i + LOOKAHEAD < count)
            prefetch_flow(flow_at(solver, claims[i + LOOKAHEAD].flow));
        follow_claim(solver, &claims[i]);
    }
}

static void find_affected(struct solver *solver)
{
    solver->claims.count = solver->claimed_uses.count = solver->found_resources.count = 0;
    while (solver->dirty.count)
        find_resource(solver, solver->dirty.items[--solver->dirty.count]);
    for (uint32_t followed = 0; followed < solver->found_resources.count;) {
        const uint32_t known_claims = solver->claims.count;
        follow_resources_from(solver, followed);
        followed = solver->found_resources.count;
        follow_claims_from(solver, known_claims);
    }
}

static void forget_affected(struct solver *solver)
{
    for (uint32_t i = 0; i < solver->claims.count; i++)
        solver->marks.items[solver->claims.items[i].flow].claim = NO_INDEX;
    for (uint32_t i = 0; i < solver->found_resources.count; i++)
        solver->gauges.items[solver->found_resources.items[i]].is_found = false;
    agenda_clear(&solver->levels);
}

/* ---- Filling ---- */

/* The rate at which the resource will be full, as things stand. */
static double level_of(const struct solver *solver, uint32_t resource)
{
    const struct gauge *gauge = &solver->gauges.items[resource];
    return gauge->slope > LEAST_SLOPE ? gauge->room / gauge->slope : INFINITY;
}

static struct claim *claim_of(const struct solver *solver, struct member member)
{
    return &solver->claims.items[solver->marks.items[member.flow].claim];
}

/* This only raises the levels of resources, so their entries in `levels` may stay too low. */
static void freeze(struct solver *solver, struct claim *claim, double rate)
{
    const bool is_direct = claim->direct_rate < 0;
    for (uint32_t i = claim->first_use; i < claim->end_use; i++) {
        const struct use *use = &solver->claimed_uses.items[i];
        struct gauge *gauge = &solver->gauges.items[use->resource];
        const double weight = is_direct ? use->direct : use->detour;
        gauge->slope -= weight;
        gauge->room -= weight * rate;
    }
    claim->rate = rate;
    if (is_direct)
        claim->direct_rate = rate;
}

static void start_detour(struct solver *solver, struct claim *claim, double rate)
{
    for (uint32_t i = claim->first_use; i < claim->end_use; i++) {
        const struct use *use = &solver->claimed_uses.items[i];
        struct gauge *gauge = &solver->gauges.items[use->resource];
        const double change = (double)use->detour - use->direct;
        gauge->slope += change;
        gauge->room += change * rate;
        if (change > 0 && !gauge->has_steepened) {
            gauge->has_steepened = true;
            *VECTOR_ADD(solver->heap, &solver->steepened) = use->resource;
        }
    }
    claim->direct_rate = rate;
}

/* Returns how many flows it froze. */
static uint32_t fill(struct solver *solver, struct resource *resource, double rate)
{
    uint32_t frozen = 0;
    resource->level = rate;
    for (uint32_t m = 0; m < resource->members.count; m++) {
        const struct member member = resource->members.items[m];
        struct claim *claim = claim_of(solver, member);
        if (claim->rate >= 0)
            continue;
        if (!member.can_detour) {
            freeze(solver, claim, rate);
            claim->cause = resource->cause;
            frozen++;
        } else if (claim->direct_rate < 0) {
            start_detour(solver, claim, rate);
        }
    }
    while (solver->steepened.count) {
        const uint32_t id = solver->steepened.items[--solver->steepened.count];
        solver->gauges.items[id].has_steepened = false;
        agenda_set(solver->heap, &solver->levels, id, level_of(solver, id));
    }
    return frozen;
}

/* Freezes the flows whose limits are at most `rate`, and returns the next limit. */
static double meet_limits(struct solver *solver, double rate, uint32_t *rising)
{
    double next = INFINITY;
    for (uint32_t i = 0; i < solver->claims.count; i++) {
        struct claim *claim = &solver->claims.items[i];
        if (claim->rate >= 0)
            continue;
        if (claim->limit <= rate) {
            freeze(solver, claim, claim->limit);
            --*rising;
        } else {
            next = MIN(next, claim->limit);
        }
    }
    return next;
}

/* Each step reads what the step before it asked for, two resources earlier. */
static void prefetch_for_coming_fills(const struct solver *solver)
{
    const struct appointment *coming = agenda_foresee(&solver->levels, 6);
    if (!coming)
        return;
    __builtin_prefetch(&solver->resources.items[coming->id]);
    __builtin_prefetch(&solver->gauges.items[coming->id]);
    __builtin_prefetch(
        solver->resources.items[agenda_foresee(&solver->levels, 4)->id].members.items);
    const struct resource *next = &solver->resources.items[agenda_foresee(&solver->levels, 2)->id];
    for (uint32_t m = 0; m < MIN(next->members.count, 2 * LOOKAHEAD); m++)
        __builtin_prefetch(claim_of(solver, next->members.items[m]));
}

void find_fair_shares(struct solver *solver)
{
    find_affected(solver);
    struct agenda *levels = &solver->levels;
    for (uint32_t i = 0; i < solver->found_resources.count; i++) {
        const uint32_t id = solver->found_resources.items[i];
        if (is_contended(solver, id))
            agenda_set(solver->heap, levels, id, level_of(solver, id));
    }
    uint32_t rising = solver->claims.count;
    double rate = 0, limit = meet_limits(solver, 0, &rising);
    while (rising) {
        const struct appointment *first = agenda_first(solver->heap, levels);
        if (!first || first->key >= limit) {
            rate = limit;
            limit = meet_limits(solver, rate, &rising);
            continue;
        }
        prefetch_for_coming_fills(solver);
        const uint32_t id = first->id;
        const double level = level_of(solver, id);
        if (level > first->key * (1 + 1e-12) && level < INFINITY) {
            agenda_set(solver->heap, levels, id, level);
            continue;
        }
        agenda_remove(levels, id);
        if (level < INFINITY) {
            rate = MAX(rate, level);
            rising -= fill(solver, &solver->resources.items[id], rate);
        }
    }
    forget_affected(solver);
}
