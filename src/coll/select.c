#include "coll/select.h"

#include "base/atomics.h"
#include "coll/steps/hierarchy.h"

/* A turn of another rank on a shared CPU. */
enum { HANDOVER_NS = 2500 };

/* Ranks do not know each other's counts in these, so they must choose without them. They assume a
 * block at which agreeing on shareable memory pays. */
#define UNKNOWN_BLOCK_BYTES (256 * KIB)

/* Across hosts, a larger call chooses as one of this size. */
#define LARGEST_COSTED (256 * GIB)

/* A product with 2^64 over it has well mixed high bits. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* The estimate for an algorithm that is not to be chosen. */
#define NEVER UINT64_MAX

static uint64_t vector_bytes(const struct placement *placement, anax_collective collective,
                             size_t count, anax_dtype type)
{
    const uint64_t bytes = MIN(dtype_bytes(type, count), (uint64_t)1 << SIZE_CLASSES);
    switch (collective) {
    case ANAX_ALLREDUCE:
    case ANAX_REDUCE:
    case ANAX_BROADCAST:
        return bytes;
    case ANAX_BARRIER:
        return 0;
    case ANAX_GATHERV:
    case ANAX_SCATTERV:
    case ANAX_ALLTOALLV:
        return UNKNOWN_BLOCK_BYTES * (uint64_t)placement->ranks;
    default:
        return bytes * (uint64_t)placement->ranks;
    }
}

static struct problem problem_of(const struct placement *placement, anax_collective collective,
                                 uint64_t bytes)
{
    const uint64_t ranks = (uint64_t)placement->ranks;
    const uint64_t group = MIN(MAX(ranks / (uint64_t)placement->caches, 2), LARGEST_GROUP);
    uint64_t tiers = 1;
    for (uint64_t reach = group; reach < ranks; reach *= LARGEST_GROUP)
        tiers++;
    return (struct problem){
        .ranks = ranks,
        .peers = ranks - 1,
        .steps = (uint64_t)ceil_log2(ranks),
        .bytes = bytes,
        .block = bytes / ranks,
        .chunk = MIN(bytes, chunk_for(bytes, placement->post_limit,
                                      placement->cpus || placement->hosts > 1)),
        .tiers = tiers,
        .group = group,
        .is_cube = (ranks & (ranks - 1)) == 0,
        .collective = collective,
        .post_limit = placement->post_limit,
        .remote_limit = placement->remote_limit,
        .work_bytes = placement->work_bytes,
        .hosts = placement->atlas->hosts,
        .groups = placement->atlas->groups,
        .atlas = placement->atlas,
    };
}

static uint64_t local_trip_ns(const struct selector *selector)
{
    return selector->placement.cpus ? HANDOVER_NS : selector->policy.tuning->latency_ns;
}

static uint64_t estimate_ns(const struct selector *selector, const struct algorithm *algorithm,
                            const struct problem *problem)
{
    const struct placement *placement = &selector->placement;
    const struct tuning *tuning = selector->policy.tuning;
    if (placement->hosts > 1)
        return algorithm->ns_across_hosts ? algorithm->ns_across_hosts(problem) : NEVER;
    if (!algorithm->cost)
        return NEVER;
    const struct cost cost = algorithm->cost(problem);
    const uint64_t ns = cost.rounds * local_trip_ns(selector) +
                        cost.messages * tuning->latency_ns / 4 +
                        MIN(cost.bytes, (uint64_t)1 << 50) * 1000 / tuning->bytes_per_us;
    /* With many ranks, traffic that ignores locality crosses caches and competes for their links.
     */
    const bool strays = placement->caches > 1 && placement->ranks > LARGEST_GROUP &&
                        !(algorithm->flags & STAYS_NEAR);
    return strays ? 2 * ns : ns;
}

static bool is_allowed(const struct policy *policy, anax_collective collective, bool is_small_float,
                       struct choice choice)
{
    if (!reduces(collective) || (choice_flags(choice) & KEEPS_ORDER))
        return true;
    return !policy->is_deterministic && (!is_small_float || (choice_flags(choice) & ROUNDS_ONCE));
}

/* Returns its index in the catalog, plus one. */
static unsigned char find_cheapest(const struct selector *selector, anax_collective collective,
                                   uint64_t bytes, bool is_small_float)
{
    struct network network = selector->placement.network;
    network.local_trip_ns = local_trip_ns(selector);
    network.local_message_ns = selector->policy.tuning->latency_ns / 4;
    struct problem problem = problem_of(&selector->placement, collective, bytes);
    problem.network = &network;
    uint64_t least = NEVER;
    unsigned char found = 0;
    struct choice choice;
    for (int index = 0; (choice = catalog_get(collective, index)).built_in; index++) {
        const uint64_t ns = estimate_ns(selector, choice.built_in, &problem);
        if (ns < least && is_allowed(&selector->policy, collective, is_small_float, choice)) {
            least = ns;
            found = (unsigned char)(index + 1);
        }
    }
    return found;
}

static struct choice cheapest_on_host(struct selector *selector, anax_collective collective,
                                      uint64_t bytes, bool is_small_float)
{
    const int size_class = MIN(floor_log2(bytes | 1), SIZE_CLASSES - 1);
    _Atomic unsigned char *cached = &selector->cheapest[collective][is_small_float][size_class];
    unsigned char known = load_relaxed(cached);
    if (!known) {
        known = find_cheapest(selector, collective, (uint64_t)1 << size_class, is_small_float);
        store_relaxed(cached, known);
    }
    return catalog_get(collective, known - 1);
}

/* Here the best algorithm changes within a factor of two, so the exact size counts. */
static struct choice cheapest_across_hosts(struct selector *selector, anax_collective collective,
                                           uint64_t bytes, bool is_small_float)
{
    bytes = MIN(bytes, LARGEST_COSTED);
    const uint64_t call = (bytes * COLLECTIVES + collective) * 2 + is_small_float;
    _Atomic uint64_t *cached = &selector->recent[call * GOLDEN_RATIO >> (64 - RECENT_BITS)];
    uint64_t known = load_relaxed(cached);
    if (!known || known >> 8 != call) {
        known = call << 8 | find_cheapest(selector, collective, bytes, is_small_float);
        store_relaxed(cached, known);
    }
    return catalog_get(collective, (int)(known & 0xff) - 1);
}

struct choice select_anew(struct selector *selector, anax_collective collective, size_t count,
                          anax_dtype type, bool is_nested)
{
    const struct policy *policy = &selector->policy;
    const struct choice forced = policy->forcing.choices[collective];
    if (forced.built_in || (forced.registered && !is_nested))
        return forced;
    const uint64_t bytes = vector_bytes(&selector->placement, collective, count, type);
    const bool is_small_float = dtype_is_small_float(type);
    for (size_t i = 0; i < policy->tuning->rule_count; i++) {
        const struct rule *rule = &policy->tuning->rules[i];
        if (rule->collective == collective && rule->ranks == selector->placement.ranks &&
            bytes >= rule->least_bytes && bytes <= rule->most_bytes &&
            (rule->choice.built_in || !is_nested) &&
            is_allowed(policy, collective, is_small_float, rule->choice))
            return rule->choice;
    }
    return selector->placement.hosts > 1
               ? cheapest_across_hosts(selector, collective, bytes, is_small_float)
               : cheapest_on_host(selector, collective, bytes, is_small_float);
}
