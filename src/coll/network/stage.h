/* One piece of a vector, moving one rung up or down a ladder.
 *
 * Going up, every child of a domain holds a vector, and each holder in the domain reduces its share
 * of them all. Going down is the mirror image, with copies. Traffic between children is the
 * crossing. Where a share sticks out of its holder's share below, the rest comes from or goes to a
 * rank of the same child: that is the shift. */
#ifndef ANAX_COLL_NETWORK_STAGE_H
#define ANAX_COLL_NETWORK_STAGE_H

#include "coll/network/shares.h"
#include "coll/steps/team.h"

/* Where the elements of a piece lie. */
struct view {
    char *base;
    anax_dtype type;
    size_t origin; /* the element at `base` */
    /* If not NULL, the piece is cells of `width` elements, and cell i lies in block `blocks[i]`. */
    const int *blocks;
    size_t width, block_count;
};

static inline char *view_at(const struct view *view, size_t element)
{
    if (view->blocks)
        element =
            (size_t)view->blocks[element / view->width] * view->block_count + element % view->width;
    return advance(view->base, dtype_bytes(view->type, element - view->origin));
}

/* How a range is cut into chunks, one for each round. No chunk lies in two cells. */
struct cutting {
    size_t cell, chunk; /* in elements */
    size_t chunks_per_cell;
};

static inline struct cutting cutting_of(size_t cell, size_t longest, size_t most_chunk)
{
    const size_t length = MAX(MIN(cell, longest), 1), chunks = divide_up(length, most_chunk);
    return (struct cutting){cell, MIN(round_up(divide_up(length, chunks), 64), most_chunk), chunks};
}

/* Which children take part. */
enum audience { ALL_CHILDREN, ROOTS_CHILD, OTHER_CHILDREN };

struct stage {
    const struct team *team;
    const struct rung *rung;
    struct foothold foothold;
    bool is_rising;
    enum audience audience;
    int root;

    struct shares upper, lower; /* in this rank's domain, and in its child */
    int upper_seat;
    size_t cell; /* elements that are sure to lie together */
    struct cutting cutting;

    /* `held` has this rank's share below. With a reduction, it is the input itself if the rank is
     * alone in its child, and `partial` if not; and the share above goes to `result`. */
    struct view held, partial, result;
    const struct reduction *reduction; /* NULL to copy, all within `held` */
    uint32_t divisor;
};

/* Complete in itself. Nothing else may be under way between the ranks. */
anax_status stage_shift(const struct stage *stage);

/* One round of the crossing: at most one post to each peer, and one take from each. */
anax_status stage_post(const struct stage *stage, size_t round);
anax_status stage_take(const struct stage *stage, size_t round);

#endif
