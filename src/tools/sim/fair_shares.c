/* Progressive filling: all rates rise together, and each stops when it meets a full resource. */
#include "tools/sim/solver.h"

#include <math.h>

#define LEAST_SLOPE 1e-9 /* anything less is what rounding has left */

enum { LOOKAHEAD = 4 };

static void find_resource(struct solver *solver, uint32_t id)
{
    struct resource *resource = &solver->resources.items[id];
    resource->visit = solver->visit;
    resource->fixed = resource->slope = 0;
    resource->level = INFINITY;
    *VECTOR_ADD(solver->heap, &solver->found_resources) = id;
}

static void find_flow(struct solver *solver, uint32_t id)
{
    struct flow *flow = flow_at(solver, id);
    flow->visit = solver->visit;
    flow->next_rate = flow->next_direct = -1;
    *VECTOR_ADD(solver->heap, &solver->found_flows) = id;
    for (const struct use *use = flow->uses.items; use < flow->uses.items + flow->uses.count;
         use++) {
        if (!is_contended(solver, use->resource))
            continue;
        struct resource *resource = &solver->resources.items[use->resource];
        if (resource->visit != solver->visit)
            find_resource(solver, use->resource);
        resource->slope += use->direct;
    }
}

static void find_affected(struct solver *solver)
{
    solver->visit++;
    solver->found_flows.count = solver->found_resources.count = 0;
    while (solver->dirty.count) {
        const uint32_t id = solver->dirty.items[--solver->dirty.count];
        solver->resources.items[id].is_dirty = false;
        find_resource(solver, id);
    }
    for (uint32_t i = 0; i < solver->found_resources.count; i++) {
        const struct resource *resource =
            &solver->resources.items[solver->found_resources.items[i]];
        const struct member *members = resource->members.items;
        for (uint32_t m = 0, count = resource->members.count; m < count; m++) {
            if (m + 2 * LOOKAHEAD < count) {
                prefetch_bytes(flow_at(solver, members[m + 2 * LOOKAHEAD].flow),
                               sizeof(struct flow));
                __builtin_prefetch(flow_at(solver, members[m + LOOKAHEAD].flow)->uses.items);
            }
            if (flow_at(solver, members[m].flow)->visit != solver->visit)
                find_flow(solver, members[m].flow);
        }
    }
}

/* The rate at which the resource will be full, as things stand. */
static double level_of(const struct resource *resource)
{
    return resource->slope > LEAST_SLOPE ? (resource->capacity - resource->fixed) / resource->slope
                                         : INFINITY;
}

static double weight_now(const struct flow *flow, const struct use *use)
{
    return flow->next_direct < 0 ? use->direct : use->detour;
}

/* This only raises the levels of resources, so their entries in `levels` may stay too low. */
static void freeze(struct solver *solver, struct flow *flow, double rate, uint8_t cause)
{
    for (const struct use *use = flow->uses.items; use < flow->uses.items + flow->uses.count;
         use++) {
        if (!is_contended(solver, use->resource))
            continue;
        struct resource *resource = &solver->resources.items[use->resource];
        resource->slope -= weight_now(flow, use);
        resource->fixed += weight_now(flow, use) * rate;
    }
    flow->next_rate = rate;
    flow->cause = cause;
    if (flow->next_direct < 0)
        flow->next_direct = rate;
}

static void start_detour(struct solver *solver, struct flow *flow, double rate)
{
    for (const struct use *use = flow->uses.items; use < flow->uses.items + flow->uses.count;
         use++) {
        if (!is_contended(solver, use->resource))
            continue;
        struct resource *resource = &solver->resources.items[use->resource];
        const double change = (double)use->detour - use->direct;
        resource->slope += change;
        resource->fixed -= change * rate;
        if (change > 0 && !resource->has_steepened) {
            resource->has_steepened = true;
            *VECTOR_ADD(solver->heap, &solver->steepened) = use->resource;
        }
    }
    flow->next_direct = rate;
}

/* Returns how many flows it froze. */
static uint32_t fill(struct solver *solver, struct resource *resource, double rate)
{
    uint32_t frozen = 0;
    resource->level = rate;
    for (uint32_t m = 0; m < resource->members.count; m++) {
        struct flow *flow = flow_at(solver, resource->members.items[m].flow);
        if (flow->next_rate >= 0)
            continue;
        if (flow->uses.items[resource->members.items[m].use].detour > 0) {
            freeze(solver, flow, rate, resource->cause);
            frozen++;
        } else if (flow->next_direct < 0) {
            start_detour(solver, flow, rate);
        }
    }
    while (solver->steepened.count) {
        const uint32_t id = solver->steepened.items[--solver->steepened.count];
        solver->resources.items[id].has_steepened = false;
        agenda_set(solver->heap, &solver->levels, id, level_of(&solver->resources.items[id]));
    }
    return frozen;
}

/* Freezes the flows whose limits are at most `rate`, and returns the next limit. */
static double meet_limits(struct solver *solver, double rate, uint32_t *rising)
{
    double next = INFINITY;
    for (uint32_t i = 0; i < solver->found_flows.count; i++) {
        struct flow *flow = flow_at(solver, solver->found_flows.items[i]);
        if (flow->next_rate >= 0)
            continue;
        if (flow->limit <= rate) {
            freeze(solver, flow, flow->limit, flow->limit_cause);
            --*rising;
        } else {
            next = MIN(next, flow->limit);
        }
    }
    return next;
}

void find_fair_shares(struct solver *solver)
{
    find_affected(solver);
    struct agenda *levels = &solver->levels;
    for (uint32_t i = 0; i < solver->found_resources.count; i++) {
        const uint32_t id = solver->found_resources.items[i];
        if (is_contended(solver, id))
            agenda_set(solver->heap, levels, id, level_of(&solver->resources.items[id]));
    }
    uint32_t rising = solver->found_flows.count;
    double rate = 0, limit = meet_limits(solver, 0, &rising);
    while (rising) {
        if (!levels->entries.count || levels->entries.items[0].key >= limit) {
            rate = limit;
            limit = meet_limits(solver, rate, &rising);
            continue;
        }
        const struct appointment first = levels->entries.items[0];
        struct resource *resource = &solver->resources.items[first.id];
        const double level = level_of(resource);
        if (level > first.key * (1 + 1e-12) && level < INFINITY) {
            agenda_set(solver->heap, levels, first.id, level);
            continue;
        }
        agenda_remove(levels, first.id);
        if (level < INFINITY) {
            rate = MAX(rate, level);
            rising -= fill(solver, resource, rate);
        }
    }
    agenda_clear(levels);
}
