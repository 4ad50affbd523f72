/* Flows that share resources by max-min fairness, in simulated time.
 *
 * A resource is contended if its flows together could ask for more than it has. A flow that meets
 * no contended resource runs at its own limit and costs no solving. Otherwise only the flows that
 * contended resources connect with a change get new rates. Once that has used up an allowance of
 * work, changes are gathered and solved in batches, and a new flow has an estimated rate until
 * then. */
#ifndef ANAX_TOOLS_SIM_SOLVER_H
#define ANAX_TOOLS_SIM_SOLVER_H

#include "tools/sim/agenda.h"

#define NO_INDEX UINT32_MAX

struct member {
    uint32_t flow, use;
};

struct resource {
    double capacity; /* bytes a second */
    double demand;   /* if all its flows ran at their limits */
    double weight;   /* of all its flows */
    double level;    /* the rate at which it last held flows back; infinite if it did not */
    VECTOR(struct member) members;
    uint64_t visit;
    double fixed, slope; /* while solving, its load is fixed + slope * the rate reached */
    double carried;      /* bytes, by flows that have stopped */
    bool is_dirty, has_steepened;
    uint8_t cause; /* the caller's */
};

/* The bytes that a resource carries for each byte of a flow. A flow fills its direct route first.
 * If a resource with a `detour` of 0 is then full, the flow goes on growing by its detour. */
struct use {
    uint32_t resource;
    float direct, detour;
    uint32_t place; /* among the resource's members */
};

struct flow {
    VECTOR(struct use) uses;
    double rate, detour_rate; /* the second is part of the first */
    double limit;
    double bytes, left, since; /* of the present piece, which had `left` at the time `since` */
    double moved, detoured;    /* since it was started */
    uint64_t visit;
    double next_rate, next_direct; /* while solving: negative until they are known */
    uint32_t owner;                /* the caller's */
    uint8_t cause, limit_cause;    /* of the resource that holds it back, and of its limit */
    bool is_running;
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
    VECTOR(uint32_t) spare_flows;
    struct agenda events;

    VECTOR(uint32_t) dirty; /* resources */
    double dirty_since, patience;
    int64_t all_work, pay, debt; /* the last is what changes have yet to pay of the last solving */

    uint64_t visit;
    VECTOR(uint32_t) found_flows;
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

/* A large simulation spends most of its time waiting for memory. */
static inline void prefetch_bytes(const void *object, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 64)
        __builtin_prefetch((const char *)object + at);
    __builtin_prefetch((const char *)object + bytes - 1);
}

/* ---- Between solver.c and fair_shares.c ---- */

static inline bool is_contended(const struct solver *solver, uint32_t resource)
{
    return solver->is_contended.items[resource];
}

/* Cleans the dirty resources. Lists the flows that they affect in `found_flows`, and gives each its
 * `next_rate`, `next_direct` and `cause`. */
void find_fair_shares(struct solver *solver);

#endif
