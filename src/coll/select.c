#include "coll/select.h"

#include "base/atomics.h"
#include "coll/steps/hierarchy.h"

/* A turn of another rank on a shared CPU. */
enum { HANDOVER_NS = 2500 };

/* Ranks do not know each other's counts in these, so they must choose without them. They assume a
 * block at which agreeing on shareable memory pays. */
#define UNKNOWN_BLOCK_BYTES (256 * KIB)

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
        .spans_hosts = placement->hosts > 1,
        .collective = collective,
        .post_limit = placement->post_limit,
        .remote_limit = placement->remote_limit,
        .atlas = placement->atlas,
    };
}

static uint64_t host_ns(const struct selector *selector, uint64_t rounds, uint64_t messages,
                        uint64_t bytes)
{
    const struct tuning *tuning = selector->policy.tuning;
    const uint64_t round_ns = selector->placement.cpus ? HANDOVER_NS : tuning->latency_ns;
    return rounds * round_ns + messages * tuning->latency_ns / 4 +
           MIN(bytes, (uint64_t)1 << 50) * 1000 / tuning->bytes_per_us;
}

static uint64_t estimate_across_hosts(const struct selector *selector,
                                      const struct algorithm *algorithm,
                                      const struct problem *problem)
{
    if (algorithm->flags & FOR_ONE_HOST)
        return NEVER;
    const struct load load = load_of(algorithm, problem);
    /* About half of the copying is done while the network is busy. More is, where a cube swaps
     * many posts at a time over a network that is about as fast as memory. */
    const bool overlaps_well =
        problem->is_cube && problem->bytes >= 4 * problem->remote_limit && !algorithm->load &&
        algorithm->cost(problem).spread == IN_PAIRS &&
        2 * selector->placement.network.rank_rate >= selector->policy.tuning->bytes_per_us;
    return network_ns(&selector->placement.network, &load) +
           host_ns(selector, load.local_rounds, load.local_messages,
                   overlaps_well ? load.copied / 3 : load.copied / 2);
}

static uint64_t estimate_ns(const struct selector *selector, const struct algorithm *algorithm,
                            const struct problem *problem)
{
    const struct placement *placement = &selector->placement;
    if (placement->hosts > 1)
        return estimate_across_hosts(selector, algorithm, problem);
    if (!algorithm->cost)
        return NEVER;
    const struct cost cost = algorithm->cost(problem);
    const uint64_t ns = host_ns(selector, cost.rounds, cost.messages, cost.bytes);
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

static struct choice cheapest(struct selector *selector, anax_collective collective, uint64_t bytes,
                              bool is_small_float)
{
    const int size_class = MIN(floor_log2(bytes | 1), SIZE_CLASSES - 1);
    _Atomic unsigned char *cached = &selector->cheapest[collective][is_small_float][size_class];
    int known = load_relaxed(cached);
    if (!known) {
        const struct problem problem =
            problem_of(&selector->placement, collective, (uint64_t)1 << size_class);
        uint64_t least = NEVER;
        struct choice choice;
        for (int index = 0; (choice = catalog_get(collective, index)).built_in; index++) {
            const uint64_t ns = estimate_ns(selector, choice.built_in, &problem);
            if (ns < least && is_allowed(&selector->policy, collective, is_small_float, choice)) {
                least = ns;
                known = index + 1;
            }
        }
        store_relaxed(cached, (unsigned char)known);
    }
    return catalog_get(collective, known - 1);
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
    return cheapest(selector, collective, bytes, is_small_float);
}
