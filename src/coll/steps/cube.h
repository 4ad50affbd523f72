/* Halving and doubling work on a hypercube, whose corners number a power of two. Of the first
 * 2 x `extra` members, each even one leaves its share to the odd one after it. */
#ifndef ANAX_COLL_STEPS_CUBE_H
#define ANAX_COLL_STEPS_CUBE_H

#include "coll/steps/exchange.h"

struct cube {
    int corners, extra;
    int corner;  /* this member's, or NOBODY if it sits out */
    int partner; /* who stands in for it, or whom it stands in for, or NOBODY */
};

static inline struct cube cube_of(const struct team *team)
{
    const int corners = 1 << floor_log2((uint64_t)team->size), extra = team->size - corners;
    if (team->me >= 2 * extra)
        return (struct cube){corners, extra, team->me - extra, NOBODY};
    return (struct cube){corners, extra, team->me % 2 ? team->me / 2 : NOBODY, team->me ^ 1};
}

static inline int cube_member(const struct cube *cube, int corner)
{
    return corner < cube->extra ? 2 * corner + 1 : corner + cube->extra;
}

/* The first of the members that a corner stands for. */
static inline int cube_first_member(const struct cube *cube, int corner)
{
    return corner + MIN(corner, cube->extra);
}

/* Where each corner's part of a vector starts, in bytes. Corner `corners` gives the end. */
struct parts {
    size_t (*start)(const void *context, const struct cube *cube, int corner);
    const void *context;
};

/* Reduces all members' `vector` so that each corner has its part of the result, at that part's
 * place in `work`. The two may be the same. */
anax_status cube_halve(const struct team *team, const struct cube *cube, const struct parts *parts,
                       const struct reduction *reduction, const void *vector, void *work);

/* Each corner has its part in `vector`; afterwards every member has all of it. */
anax_status cube_double(const struct team *team, const struct cube *cube, const struct parts *parts,
                        void *vector);

/* Every member gets the whole reduction, by swapping it along each dimension. `sum` may be `own`.
 */
anax_status cube_allreduce(const struct team *team, const struct reduction *reduction,
                           const void *own, void *sum, size_t bytes);

#endif
