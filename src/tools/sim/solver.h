/* Flows that share resources by max-min fairness, in simulated time.
 *
 * A resource is contended if its flows together could ask for more than it has. A flow that meets
 * no contended resource runs at its own limit and costs no solving. Otherwise only the flows that
 * contended resources connect with a change get new rates. Once that has used up an allowance of
 * work, changes are gathered and solved in batches. A new flow has an estimated rate until then,
 * and afterwards each flow is compensated for the delay. */
#ifndef ANAX_TOOLS_SIM_SOLVER_H
#define ANAX_TOOLS_SIM_SOLVER_H

#include "tools/sim/agenda.h"

#define NO_INDEX UINT32_MAX

/* One run of a flow, from its start to its stop, on one resource. */
struct member {
    uint32_t flow;
    uint32_t run : 31;
    uint32_t can_detour : 1; /* round this resource */
};

/* It fills one cache line. */
struct resource {
    double capacity; /* bytes a second */
    double demand;   /* if all its flows ran at their limits */
    double weight;   /* of all its flows */
    double level;    /* the rate at which it last held flows back; infinite if it did not */
    double carried;  /* bytes, by flows that have stopped */
    VECTOR(struct member) members; /* those that have stopped are weeded out now and then */
    uint32_t running;              /* members */
    bool is_dirty;
    uint8_t cause; /* the caller's */
};

/* The bytes that a resource carries for each byte of a flow. A flow fills its direct route first.
 * If a resource with a `detour` of 0 is then full, the flow goes on growing by its detour. */
struct use {
    uint32_t resource;
    float direct, detour;
};

enum { FEW_USES = 8 }; /* a flow then fills three cache lines */

struct flow {
    double rate, detour_rate; /* the second is part of the first */
    double limit;
    double bytes, left, since;  /* of the present piece, which had `left` at the time `since` */
    double moved, detoured;     /* since it was started */
    uint32_t owner;             /* the caller's */
    uint8_t cause, limit_cause; /* of the resource that holds it back, and of its limit */
    bool is_running;
    bool is_new; /* it has not been solved for since it was started */
    uint32_t use_count;
    struct use few_uses[FEW_USES];
    VECTOR(struct use) many_uses; /* all of them, if they are more than a few */
};

/* What a walk over a resource's members needs to know of each flow. */
struct flow_mark {
    uint32_t run : 31; /* how often it has stopped */
    uint32_t claim;    /* while solving; otherwise NO_INDEX */
};

/* A flow that is being solved for. These and their uses lie close together, unlike the flows. */
struct claim {
    double limit;
    double rate, direct_rate; /* negative until they are known */
    uint32_t flow;
    uint32_t first_use, end_use; /* in `claimed_uses`, which has only the contended ones */
    uint8_t cause;               /* as for a flow; that of the limit until the rate is known */
};

/* A resource that is being solved for. It has `room` - `slope` * the rate reached to spare. */
struct gauge {
    double room, slope;
    bool is_found, has_steepened;
};

/* Starts as zeros, but for `heap` and `is_exact`. */
struct solver {
    struct heap *heap;
    bool is_exact; /* it never batches */
    bool has_batched;
    double now;
    VECTOR(struct resource) resources;
    VECTOR(bool) is_contended; /* by resource; apart from them, so that it stays in the cache */
    VECTOR(struct flow) flows;
    VECTOR(struct flow_mark) marks; /* by flow; likewise */
    VECTOR(uint32_t) spare_flows;
    struct agenda events;

    VECTOR(uint32_t) dirty; /* resources */
    double dirty_since, patience;
    int64_t all_work, pay, debt; /* the last is what changes have yet to pay of the last solving */

    VECTOR(struct claim) claims;
    VECTOR(struct use) claimed_uses;
    VECTOR(struct gauge) gauges; /* by resource */
    VECTOR(uint32_t) found_resources;
    VECTOR(uint32_t) steepened;
    struct agenda levels;
};

/* `capacity` is positive for any resource that gets used. */
uint32_t solver_add_resource(struct solver *solver, double capacity, uint8_t cause);

/* Advances `now` to the next alarm or end of a piece, and returns its flow; NO_INDEX if there is
 * none. The caller then sends on that flow, sets its alarm or destroys it. */
uint32_t solver_next(struct solver *solver);

/* `limit` may be infinite if the flow gets a resource that it cannot avoid. */
uint32_t flow_create(struct solver *solver, uint32_t owner, double limit, uint8_t cause);

/* Before the flow first runs, and once for a resource. NO_INDEX is passed over. */
void flow_use(struct solver *solver, uint32_t id, uint32_t resource, double direct, double detour);

/* Starts a piece, now. Pieces that follow each other without a pause change nobody's rate. */
void flow_send(struct solver *solver, uint32_t id, double bytes);

/* These two stop the flow, if it runs. */
void flow_set_alarm(struct solver *solver, uint32_t id, double time);
void flow_destroy(struct solver *solver, uint32_t id);

static inline struct flow *flow_at(const struct solver *solver, uint32_t id)
{
    return &solver->flows.items[id];
}

static inline const struct use *uses_of(const struct flow *flow)
{
    return flow->use_count <= FEW_USES ? flow->few_uses : flow->many_uses.items;
}

/* A guess at the flow of the event `distance` places after the present one, or NULL. A large
 * simulation would otherwise spend most of its time waiting for memory. */
static inline const struct flow *solver_foresee(const struct solver *solver, uint32_t distance)
{
    const struct appointment *event = agenda_foresee(&solver->events, distance);
    return event ? flow_at(solver, event->id) : NULL;
}

/* For an item of a large vector. Those start on a cache line. */
static ALWAYS_INLINE void prefetch_bytes(const void *object, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)object + at);
    if (bytes % 64 && 64 % bytes)
        __builtin_prefetch((const char *)object + bytes - 1);
}

/* All but the later of its few uses, which most flows do not have. */
static ALWAYS_INLINE void prefetch_flow(const struct flow *flow)
{
    prefetch_bytes(flow, sizeof *flow - 64);
}

/* ---- Between solver.c and fair_shares.c ---- */

enum { LOOKAHEAD = 8 }; /* how far ahead in a list its items are prefetched */

static inline bool is_contended(const struct solver *solver, uint32_t resource)
{
    return solver->is_contended.items[resource];
}

/* Leaves only the members that run. */
void weed_members(const struct solver *solver, struct resource *resource);

/* Cleans the dirty resources, and makes a claim, with its rates and cause, for each flow that they
 * affect. */
void find_fair_shares(struct solver *solver);

#endif
