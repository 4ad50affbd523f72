/* The ring of all ranks. It enters and leaves each host, and each group, once. */
#ifndef ANAX_COLL_STEPS_RING_H
#define ANAX_COLL_STEPS_RING_H

#include "coll/network/atlas.h"
#include "coll/steps/team.h"

static inline int ring_member(const struct team *all, int rank)
{
    return all->is_one_host ? rank : all->atlas->places[rank];
}

static inline struct team ring_of(const struct team *all)
{
    return team_within(all, all->is_one_host ? NULL : all->atlas->order, all->size,
                       ring_member(all, all->me));
}

#endif
