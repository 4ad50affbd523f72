/* Starting and stopping flows, and deciding when to solve for their rates. */
#include "tools/sim/solver.h"

#include <math.h>

/* Work is counted in flows that get a rate. Small cases stay within the free work, and so are
 * exact. Beyond it each change pays for some, and for less the more there has been, until from
 * MUCH_WORK on it pays for one flow. */
enum { FREE_WORK = 300000, MUCH_WORK = 3000000 };

/* A batch waits at most for this share of the time that a piece takes. */
#define LONGEST_BATCH 0.5

uint32_t solver_add_resource(struct solver *solver, double capacity, uint8_t cause)
{
    *VECTOR_ADD(solver->heap, &solver->resources) =
        (struct resource){.capacity = capacity, .cause = cause};
    *VECTOR_ADD(solver->heap, &solver->is_contended) = false;
    *VECTOR_ADD(solver->heap, &solver->gauges) = (struct gauge){0};
    return solver->resources.count - 1;
}

uint32_t flow_create(struct solver *solver, uint32_t owner, double limit, uint8_t cause)
{
    if (!solver->spare_flows.count) {
        *VECTOR_ADD(solver->heap, &solver->spare_flows) = solver->flows.count;
        *VECTOR_ADD(solver->heap, &solver->flows) = (struct flow){0};
        *VECTOR_ADD(solver->heap, &solver->marks) = (struct flow_mark){.claim = NO_INDEX};
    }
    const uint32_t id = solver->spare_flows.items[--solver->spare_flows.count];
    struct flow *flow = flow_at(solver, id);
    flow->use_count = 0;
    flow->owner = owner;
    flow->limit = limit;
    flow->limit_cause = cause;
    return id;
}

static void add_use(struct heap *heap, struct flow *flow, struct use use)
{
    if (flow->use_count < FEW_USES) {
        flow->few_uses[flow->use_count++] = use;
        return;
    }
    if (flow->use_count++ == FEW_USES) {
        flow->many_uses.count = 0;
        for (int i = 0; i < FEW_USES; i++)
            *VECTOR_ADD(heap, &flow->many_uses) = flow->few_uses[i];
    }
    *VECTOR_ADD(heap, &flow->many_uses) = use;
}

void flow_use(struct solver *solver, uint32_t id, uint32_t resource, double direct, double detour)
{
    if (resource == NO_INDEX)
        return;
    struct flow *flow = flow_at(solver, id);
    const struct resource *used = &solver->resources.items[resource];
    const double unavoidable = MIN(direct, detour);
    add_use(solver->heap, flow, (struct use){resource, (float)direct, (float)detour});
    if (unavoidable > 0 && used->capacity < flow->limit * unavoidable) {
        flow->limit = used->capacity / unavoidable;
        flow->limit_cause = used->cause;
    }
}

static void make_dirty(struct solver *solver, uint32_t id)
{
    if (solver->resources.items[id].is_dirty)
        return;
    if (!solver->dirty.count)
        solver->dirty_since = solver->now;
    solver->resources.items[id].is_dirty = true;
    *VECTOR_ADD(solver->heap, &solver->dirty) = id;
}

static void change_demand(struct solver *solver, const struct use *use, double limit, int sign)
{
    struct resource *resource = &solver->resources.items[use->resource];
    resource->demand += sign * limit * MAX(use->direct, use->detour);
    resource->weight += sign * (double)use->direct;
    resource->running += (uint32_t)sign;
    if (!resource->running) {
        resource->demand = resource->weight = 0;
        resource->members.count = 0;
    }
    solver->is_contended.items[use->resource] = resource->demand > resource->capacity * (1 + 1e-6);
}

static void pay_for_change(struct solver *solver)
{
    solver->debt = MAX(solver->debt - solver->pay, 0);
}

void weed_members(const struct solver *solver, struct resource *resource)
{
    struct member *members = resource->members.items;
    if (resource->members.count == resource->running)
        return;
    for (uint32_t i = 0, kept = 0; kept < resource->running; i++) {
        const struct member member = members[i];
        members[kept] = member;
        kept += member.run == solver->marks.items[member.flow].run;
    }
    resource->members.count = resource->running;
}

static void add_member(struct solver *solver, uint32_t id, const struct use *use)
{
    struct resource *resource = &solver->resources.items[use->resource];
    if (resource->members.count > 2 * resource->running)
        weed_members(solver, resource);
    *VECTOR_ADD(solver->heap, &resource->members) =
        (struct member){id, solver->marks.items[id].run, use->detour == 0};
}

static void start(struct solver *solver, uint32_t id)
{
    struct flow *flow = flow_at(solver, id);
    flow->is_running = flow->is_new = true;
    flow->rate = flow->limit;
    flow->cause = flow->limit_cause;
    flow->detour_rate = flow->moved = flow->detoured = 0;
    for (const struct use *use = uses_of(flow), *end = use + flow->use_count; use < end; use++) {
        struct resource *resource = &solver->resources.items[use->resource];
        if (!is_contended(solver, use->resource))
            resource->level = 0;
        add_member(solver, id, use);
        change_demand(solver, use, flow->limit, 1);
        if (!is_contended(solver, use->resource))
            continue;
        make_dirty(solver, use->resource);
        const double share = MAX(resource->level, resource->capacity / resource->weight);
        if (use->detour > 0 && share < flow->rate) {
            flow->rate = share;
            flow->cause = resource->cause;
        }
    }
    pay_for_change(solver);
}

static void stop(struct solver *solver, uint32_t id)
{
    struct flow *flow = flow_at(solver, id);
    if (!flow->is_running)
        return;
    flow->is_running = false;
    solver->marks.items[id].run++;
    for (const struct use *use = uses_of(flow), *end = use + flow->use_count; use < end; use++) {
        struct resource *resource = &solver->resources.items[use->resource];
        if (is_contended(solver, use->resource))
            make_dirty(solver, use->resource);
        resource->carried +=
            use->direct * (flow->moved - flow->detoured) + use->detour * flow->detoured;
        change_demand(solver, use, flow->limit, -1);
    }
    pay_for_change(solver);
}

void flow_send(struct solver *solver, uint32_t id, double bytes)
{
    struct flow *flow = flow_at(solver, id);
    if (!flow->is_running)
        start(solver, id);
    flow->bytes = flow->left = bytes;
    flow->since = solver->now;
    agenda_set(solver->heap, &solver->events, id, solver->now + bytes / flow->rate);
}

void flow_set_alarm(struct solver *solver, uint32_t id, double time)
{
    stop(solver, id);
    agenda_set(solver->heap, &solver->events, id, MAX(time, solver->now));
}

void flow_destroy(struct solver *solver, uint32_t id)
{
    stop(solver, id);
    agenda_remove(&solver->events, id);
    *VECTOR_ADD(solver->heap, &solver->spare_flows) = id;
}

static void advance(struct flow *flow, double bytes, double now)
{
    flow->left -= bytes;
    flow->moved += bytes;
    if (flow->detour_rate > 0)
        flow->detoured += bytes * flow->detour_rate / flow->rate;
    flow->since = now;
}

/* The bytes that a flow has lost by waiting for the end of a batch to get `rate`; negative if it
 * has gained. A new flow was due its rate at once, and the others on average halfway through. */
static double arrears_of(const struct solver *solver, const struct flow *flow, double rate)
{
    const double waited = solver->now - MAX(flow->since, solver->dirty_since);
    return (rate - flow->rate) * (flow->is_new ? waited : waited / 2);
}

static void grant(struct solver *solver, const struct claim *claim)
{
    struct flow *flow = flow_at(solver, claim->flow);
    const double moved =
        flow->rate * (solver->now - flow->since) + arrears_of(solver, flow, claim->rate);
    advance(flow, MIN(flow->left, moved), solver->now);
    flow->is_new = false;
    if (fabs(claim->rate - flow->rate) > flow->rate * 1e-9) {
        flow->rate = claim->rate;
        agenda_set(solver->heap, &solver->events, claim->flow,
                   solver->now + flow->left / flow->rate);
    }
    flow->detour_rate = claim->rate - claim->direct_rate;
    flow->cause = claim->cause;
}

static void solve(struct solver *solver)
{
    double bytes = 0, rates = 0;
    solver->has_batched |= solver->now > solver->dirty_since;
    find_fair_shares(solver);
    const struct claim *claims = solver->claims.items;
    const uint32_t count = solver->claims.count;
    for (uint32_t i = 0; i < count; i++) {
        if (i + LOOKAHEAD < count)
            prefetch_flow(flow_at(solver, claims[i + LOOKAHEAD].flow));
        grant(solver, &claims[i]);
        bytes += flow_at(solver, claims[i].flow)->bytes;
        rates += claims[i].rate;
    }
    solver->all_work += count;
    const double headroom = MUCH_WORK / (double)(solver->all_work + 1);
    solver->pay = (int64_t)MAX(headroom * headroom, 1);
    if (!solver->is_exact && solver->all_work > FREE_WORK)
        solver->debt = count;
    solver->patience = rates > 0 ? LONGEST_BATCH * bytes / rates : 0;
}

/* Each step reads what the step before it asked for, an event earlier. */
static void prefetch_for_coming_flows(const struct solver *solver)
{
    const struct flow *flow = solver_foresee(solver, AGENDA_FORESIGHT - 1);
    if (flow)
        prefetch_flow(flow);
    flow = solver_foresee(solver, 4);
    if (flow && flow->use_count)
        __builtin_prefetch(&uses_of(flow)[flow->use_count - 1].detour);
    flow = solver_foresee(solver, 2);
    for (uint32_t i = 0; flow && i < flow->use_count; i++)
        __builtin_prefetch(&solver->resources.items[uses_of(flow)[i].resource]);
    flow = solver_foresee(solver, 1);
    for (uint32_t i = 0; flow && !flow->is_running && i < flow->use_count; i++) {
        const struct resource *resource = &solver->resources.items[uses_of(flow)[i].resource];
        if (resource->members.items)
            __builtin_prefetch(resource->members.items + resource->members.count);
    }
}

uint32_t solver_next(struct solver *solver)
{
    const struct appointment *first = agenda_first(solver->heap, &solver->events);
    if (!first)
        return NO_INDEX;
    if (solver->dirty.count) {
        const double wait = solver->debt > 0 ? solver->patience : 0;
        const double due = MAX(solver->now, solver->dirty_since + wait);
        if (first->key > due) {
            solver->now = due;
            solve(solver);
            first = agenda_first(solver->heap, &solver->events);
        }
    }
    prefetch_for_coming_flows(solver);
    struct flow *flow = flow_at(solver, first->id);
    solver->now = first->key;
    if (flow->is_running)
        advance(flow, flow->left, solver->now);
    return first->id;
}
