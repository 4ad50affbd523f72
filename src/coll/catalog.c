#include "coll/catalog.h"

#include "base/hash.h"
#include "base/sized.h"
#include "base/text.h"
#include "coll/allgather/allgather.h"
#include "coll/allreduce/allreduce.h"
#include "coll/alltoall/alltoall.h"
#include "coll/barrier/barrier.h"
#include "coll/broadcast/broadcast.h"
#include "coll/gather/gather.h"
#include "coll/network/algorithms.h"
#include "coll/reduce/reduce.h"
#include "coll/reduce_scatter/reduce_scatter.h"
#include "coll/scatter/scatter.h"

#include <string.h>
#include <strings.h>

enum { MOST_BUILT_IN = 10 };

/* Of two that cost the same, the first is chosen. */
static const struct algorithm *const built_in[COLLECTIVES][MOST_BUILT_IN + 1] = {
    [ANAX_ALLREDUCE] = {&allreduce_eager, &allreduce_direct, &allreduce_hierarchical,
                        &allreduce_ring, &allreduce_recursive_doubling, &allreduce_halving_doubling,
                        &allreduce_binomial, &allreduce_pairwise, &two_level, &dragonfly},
    [ANAX_REDUCE] = {&reduce_eager, &reduce_direct, &reduce_hierarchical, &reduce_ring,
                     &reduce_binomial, &two_level, &dragonfly},
    [ANAX_BROADCAST] = {&broadcast_eager, &broadcast_direct, &broadcast_hierarchical,
                        &broadcast_ring, &broadcast_binomial, &two_level, &dragonfly},
    [ANAX_ALLGATHER] = {&allgather_eager, &allgather_direct, &allgather_ring,
                        &allgather_recursive_doubling, &allgather_bruck, &allgather_pairwise,
                        &two_level, &dragonfly},
    [ANAX_ALLGATHERV] = {&allgather_eager, &allgather_direct, &allgather_ring, &allgather_pairwise},
    [ANAX_REDUCE_SCATTER] = {&reduce_scatter_eager, &reduce_scatter_direct, &reduce_scatter_ring,
                             &reduce_scatter_recursive_halving, &reduce_scatter_pairwise,
                             &two_level, &dragonfly},
    [ANAX_REDUCE_SCATTERV] = {&reduce_scatter_eager, &reduce_scatter_direct, &reduce_scatter_ring,
                              &reduce_scatter_recursive_halving, &reduce_scatter_pairwise},
    [ANAX_GATHER] = {&gather_eager, &gather_direct, &gather_binomial},
    [ANAX_GATHERV] = {&gather_eager, &gather_direct},
    [ANAX_SCATTER] = {&scatter_eager, &scatter_direct, &scatter_binomial},
    [ANAX_SCATTERV] = {&scatter_eager, &scatter_direct},
    [ANAX_ALLTOALL] = {&alltoall_eager, &alltoall_direct, &alltoall_bruck, &alltoall_pairwise,
                       &two_level, &dragonfly},
    [ANAX_ALLTOALLV] = {&alltoall_eager, &alltoall_direct, &alltoall_pairwise},
    [ANAX_BARRIER] = {&barrier_eager, &barrier_hierarchical, &barrier_bruck, &barrier_binomial,
                      &two_level},
};

const char *choice_name(struct choice choice)
{
    if (choice.built_in)
        return choice.built_in->name;
    return choice.registered ? choice.registered->name : NULL;
}

unsigned choice_flags(struct choice choice)
{
    return choice.built_in ? choice.built_in->flags : choice.registered->flags;
}

struct choice catalog_get(anax_collective collective, int index)
{
    int count = 0;
    while (built_in[collective][count])
        count++;
    struct choice choice = {.built_in = index < count ? built_in[collective][index] : NULL};
    if (!choice.built_in)
        choice.registered = registry_get(collective, index - count);
    if (is_chosen(choice))
        choice.digest = (uint32_t)hash_text(0, choice_name(choice));
    return choice;
}

static bool is_named(const char *known, const char *name, size_t length)
{
    return strlen(known) == length && strncasecmp(known, name, length) == 0;
}

struct choice catalog_find(anax_collective collective, const char *name, size_t length)
{
    for (int index = 0;; index++) {
        const struct choice choice = catalog_get(collective, index);
        if (!is_chosen(choice) || is_named(choice_name(choice), name, length))
            return choice;
    }
}

int collective_named(const char *name, size_t length)
{
    for (int collective = 0; collective < COLLECTIVES; collective++)
        if (is_named(collective_names[collective], name, length))
            return collective;
    return -1;
}

anax_status refuse_algorithm(anax_collective collective, const char *name, size_t length)
{
    struct text known = {0};
    const char *other;
    for (int index = 0; (other = anax_algorithm_name(collective, index)); index++)
        text_add(&known, "%s%s", index ? ", " : "", other);
    return REFUSE("%s has no algorithm \"%.*s\"; it has %s", collective_names[collective],
                  (int)MIN(length, 64), name, known.chars);
}

const char *anax_algorithm_name(anax_collective collective, int index)
{
    if ((unsigned)collective >= COLLECTIVES || index < 0)
        return NULL;
    return choice_name(catalog_get(collective, index));
}

anax_status anax_algorithm_register(const anax_algorithm *algorithm)
{
    CHECK_SIZED(anax_algorithm, algorithm);
    REQUIRE(algorithm->name);
    REQUIRE(algorithm->run);
    const char *name = algorithm->name;
    const size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (length == 0 || length >= ALGORITHM_NAME_BYTES || name[length] || strcmp(name, "auto") == 0)
        return REFUSE("the name \"%.64s\" must be 1 to %d of a-z, 0-9 and _, and not \"auto\"",
                      name, ALGORITHM_NAME_BYTES - 1);
    if ((unsigned)algorithm->collective >= COLLECTIVES)
        return REFUSE("%d is not a collective", (int)algorithm->collective);
    if (algorithm->flags & ~ANAX_KEEPS_ORDER)
        return REFUSE("the algorithm has unknown flags %#x", algorithm->flags);
    if (catalog_find(algorithm->collective, name, length).built_in)
        return REFUSE("\"%s\" is a built-in algorithm of %s; choose another name", name,
                      collective_names[algorithm->collective]);
    return registry_add(algorithm);
}
