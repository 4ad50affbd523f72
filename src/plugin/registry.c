#include "plugin/registry.h"

#include "base/process.h"

#include <stdlib.h>
#include <string.h>

struct registered {
    anax_algorithm algorithm;
    char name[ALGORITHM_NAME_BYTES];
    struct registered *next;
};

const char collective_names[COLLECTIVES][24] = {
    [ANAX_ALLREDUCE] = "allreduce",
    [ANAX_REDUCE] = "reduce",
    [ANAX_BROADCAST] = "broadcast",
    [ANAX_ALLGATHER] = "allgather",
    [ANAX_ALLGATHERV] = "allgatherv",
    [ANAX_REDUCE_SCATTER] = "reduce_scatter",
    [ANAX_REDUCE_SCATTERV] = "reduce_scatterv",
    [ANAX_GATHER] = "gather",
    [ANAX_GATHERV] = "gatherv",
    [ANAX_SCATTER] = "scatter",
    [ANAX_SCATTERV] = "scatterv",
    [ANAX_ALLTOALL] = "alltoall",
    [ANAX_ALLTOALLV] = "alltoallv",
    [ANAX_BARRIER] = "barrier",
};

static struct registered *registered[COLLECTIVES];

static anax_status add_locked(const anax_algorithm *algorithm)
{
    struct registered **end = &registered[algorithm->collective];
    for (; *end; end = &(*end)->next) {
        const anax_algorithm *known = &(*end)->algorithm;
        if (strcmp(known->name, algorithm->name) != 0)
            continue;
        if (known->run == algorithm->run && known->flags == algorithm->flags)
            return ANAX_OK;
        return REFUSE("%s already has another algorithm named \"%s\"",
                      anax_collective_name(known->collective), known->name);
    }
    struct registered *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("an algorithm");
    made->algorithm = *algorithm;
    made->algorithm.name = memcpy(made->name, algorithm->name, strlen(algorithm->name));
    *end = made;
    return ANAX_OK;
}

anax_status registry_add(const anax_algorithm *algorithm)
{
    process_lock(LOCK_ALGORITHMS);
    const anax_status status = add_locked(algorithm);
    process_unlock(LOCK_ALGORITHMS);
    return status;
}

const anax_algorithm *registry_get(anax_collective collective, int index)
{
    process_lock(LOCK_ALGORITHMS);
    const struct registered *found = registered[collective];
    for (; found && index > 0; index--)
        found = found->next;
    process_unlock(LOCK_ALGORITHMS);
    return found ? &found->algorithm : NULL;
}

const char *anax_collective_name(anax_collective collective)
{
    return (unsigned)collective < COLLECTIVES ? collective_names[collective] : NULL;
}
