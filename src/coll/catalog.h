/* Every algorithm of every collective, by name. */
#ifndef ANAX_COLL_CATALOG_H
#define ANAX_COLL_CATALOG_H

#include "coll/algorithm.h"
#include "plugin/registry.h"

/* One of the two pointers is set, or neither for "none". */
struct choice {
    const struct algorithm *built_in;
    const anax_algorithm *registered;
    uint32_t digest; /* of the name */
};

static inline bool is_chosen(struct choice choice)
{
    return choice.built_in || choice.registered;
}

const char *choice_name(struct choice choice);
unsigned choice_flags(struct choice choice);

/* Built-in ones first; none past the last. */
struct choice catalog_get(anax_collective collective, int index);

/* The name is `length` characters, in any case. */
struct choice catalog_find(anax_collective collective, const char *name, size_t length);

/* -1 if there is no such collective. */
int collective_named(const char *name, size_t length);

/* Refuses the name, listing the collective's algorithms. */
anax_status refuse_algorithm(anax_collective collective, const char *name, size_t length);

static inline bool reduces(anax_collective collective)
{
    return collective == ANAX_ALLREDUCE || collective == ANAX_REDUCE ||
           collective == ANAX_REDUCE_SCATTER || collective == ANAX_REDUCE_SCATTERV;
}

#endif
