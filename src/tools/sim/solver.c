/* Starting and stopping flows, and deciding when to solve for their rates. */
#include "tools/sim/solver.h"

#include <math.h>

/* Work is counted in flows that get a rate. Small cases stay within the free work, and so are
 * exact. Beyond it each change pays for some, and for less the more there has been: the total then
 * grows with the root of the changes, until it is in proportion to them. */
enum { FREE_WORK = 300000, LEAST_PAY = 1, PAY_TIMES_WORK = 30000000 };

enum { LIKELY_NEXT = 5 }; /* the first entries of the agenda hold the event after this one */

/* A batch waits at most for this share of the time that a piece takes. */
#define LONGEST_BATCH 0.5

uint32_t solver_add_resource(struct solver *solver, double capacity, uint8_t cause)
{
    *VECTOR_ADD(solver->heap, &solver->resources) =
        (struct resource){.capacity = capacity, .cause = cause};
    *VECTOR_ADD(solver->heap, &solver->is_contended) = false;
    return solver->resources.count - 1;
}

uint32_t flow_create(struct solver *solver, uint32_t owner, double limit, uint8_t cause)
{
    if (!solver->spare_flows.count) {
        *VECTOR_ADD(solver->heap, &solver->spare_flows) = solver->flows.count;
        *VECTOR_ADD(solver->heap, &solver->flows) = (struct flow){0};
    }
    const uint32_t id = solver->spare_flows.items[--solver->spare_flows.count];
    struct flow *flow = flow_at(solver, id);
    flow->uses.count = 0;
    flow->owner = owner;
    flow->limit = limit;
    flow->limit_cause = cause;
    return id;
}

void flow_use(struct solver *solver, uint32_t id, uint32_t resource, double direct, double detour)
{
    if (resource == NO_INDEX)
        return;
    struct flow *flow = flow_at(solver, id);
    const struct resource *used = &solver->resources.items[resource];
    const double unavoidable = MIN(direct, detour);
    *VECTOR_ADD(solver->heap, &flow->uses) =
        (struct use){resource, (float)direct, (float)detour, 0};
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
    if (!resource->members.count)
        resource->demand = resource->weight = 0;
    solver->is_contended.items[use->resource] = resource->demand > resource->capacity * (1 + 1e-6);
}

static void pay_for_change(struct solver *solver)
{
    solver->debt = MAX(solver->debt - solver->pay, 0);
}

static void start(struct solver *solver, uint32_t id)
{
    struct flow *flow = flow_at(solver, id);
    flow->is_running = true;
    flow->rate = flow->limit;
    flow->cause = flow->limit_cause;
    flow->detour_rate = flow->moved = flow->detoured = 0;
    for (uint32_t i = 0; i < flow->uses.count; i++) {
        struct use *use = &flow->uses.items[i];
        struct resource *resource = &solver->resources.items[use->resource];
        if (!is_contended(solver, use->resource))
            resource->level = 0;
        use->place = resource->members.count;
        *VECTOR_ADD(solver->heap, &resource->members) = (struct member){id, i};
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

static void stop(struct solver *solver, struct flow *flow)
{
    if (!flow->is_running)
        return;
    flow->is_running = false;
    for (const struct use *use = flow->uses.items; use < flow->uses.items + flow->uses.count;
         use++) {
        struct resource *resource = &solver->resources.items[use->resource];
        if (is_contended(solver, use->resource))
            make_dirty(solver, use->resource);
        resource->carried +=
            use->direct * (flow->moved - flow->detoured) + use->detour * flow->detoured;
        const struct member last = resource->members.items[--resource->members.count];
        resource->members.items[use->place] = last;
        flow_at(solver, last.flow)->uses.items[last.use].place = use->place;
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
    stop(solver, flow_at(solver, id));
    agenda_set(solver->heap, &solver->events, id, MAX(time, solver->now));
}

void flow_destroy(struct solver *solver, uint32_t id)
{
    stop(solver, flow_at(solver, id));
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

static void solve(struct solver *solver)
{
    double bytes = 0, rates = 0;
    solver->has_batched |= solver->now > solver->dirty_since;
    find_fair_shares(solver);
    for (uint32_t i = 0; i < solver->found_flows.count; i++) {
        const uint32_t id = solver->found_flows.items[i];
        struct flow *flow = flow_at(solver, id);
        advance(flow, MIN(flow->left, flow->rate * (solver->now - flow->since)), solver->now);
        if (fabs(flow->next_rate - flow->rate) > flow->rate * 1e-9) {
            flow->rate = flow->next_rate;
            agenda_set(solver->heap, &solver->events, id, solver->now + flow->left / flow->rate);
        }
        flow->detour_rate = flow->next_rate - flow->next_direct;
        bytes += flow->bytes;
        rates += flow->rate;
    }
    solver->all_work += solver->found_flows.count;
    solver->pay = MAX(PAY_TIMES_WORK / (solver->all_work + 1), LEAST_PAY);
    if (!solver->is_exact && solver->all_work > FREE_WORK)
        solver->debt = solver->found_flows.count;
    solver->patience = rates > 0 ? LONGEST_BATCH * bytes / rates : 0;
}

uint32_t solver_next(struct solver *solver)
{
    if (!solver->events.entries.count)
        return NO_INDEX;
    if (solver->dirty.count) {
        const double wait = solver->debt > 0 ? solver->patience : 0;
        const double due = MAX(solver->now, solver->dirty_since + wait);
        if (solver->events.entries.items[0].key > due) {
            solver->now = due;
            solve(solver);
        }
    }
    const struct appointment first = solver->events.entries.items[0];
    struct flow *flow = flow_at(solver, first.id);
    solver->now = first.key;
    for (uint32_t i = 1; i < MIN(solver->events.entries.count, LIKELY_NEXT); i++)
        prefetch_bytes(flow_at(solver, solver->events.entries.items[i].id), sizeof *flow);
    if (flow->is_running)
        advance(flow, flow->left, solver->now);
    return first.id;
}
