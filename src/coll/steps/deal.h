/* Moving blocks straight from the members that have them to the members that need them. That is
 * all there is to a flat allgather, alltoall, gather, scatter or broadcast. */
#ifndef ANAX_COLL_STEPS_DEAL_H
#define ANAX_COLL_STEPS_DEAL_H

#include "coll/steps/team.h"

/* One direction of one member's traffic. */
struct side {
    int first, end;              /* the members that it concerns; itself, for a local copy */
    const void *buffer;          /* written, on the receiving side */
    const struct blocks *blocks; /* a block for each; if NULL, the whole buffer for all */
    size_t bytes;                /* of that whole buffer */
};

struct deal {
    struct side out, in;
    /* Who copies when both buffers are shareable. Whoever is less busy should. */
    enum { SENDER_COPIES, RECEIVER_COPIES, EACH_COPIES_HALF } copier;
    bool is_multicast; /* senders have the same bytes for everyone */
    bool overwrites;   /* what arrives replaces what leaves, so only this member may touch it */
};

static inline struct side side_of_blocks(int members, const void *buffer,
                                         const struct blocks *blocks)
{
    return (struct side){0, members, buffer, blocks, 0};
}

static inline struct side side_of_whole(int first, int end, const void *buffer, size_t bytes)
{
    return (struct side){first, end, buffer, NULL, bytes};
}

static inline bool side_has(const struct side *side, int member)
{
    return member >= side->first && member < side->end;
}

static inline char *side_data(const struct side *side, int member)
{
    return advance(side->buffer, side->blocks ? block_at(side->blocks, member) : 0);
}

static inline size_t side_bytes(const struct side *side, int member)
{
    if (!side_has(side, member))
        return 0;
    return side->blocks ? block_bytes(side->blocks, member) : side->bytes;
}

typedef anax_status (*deal_function)(const struct team *team, const struct deal *deal);

/* Through mailboxes, with no agreement first. */
anax_status deal_eagerly(const struct team *team, const struct deal *deal);

/* Each pair uses shareable buffers in place where it can. */
anax_status deal_directly(const struct team *team, const struct deal *deal);

/* ---- Between the two ---- */

/* Which of a member's blocks still have to be sent, received and copied. */
struct leftovers {
    bool out[MOST_DIRECT], in[MOST_DIRECT];
    bool own;
};

anax_status deal_by_mail(const struct team *team, const struct deal *deal,
                         const struct leftovers *leftovers);

#endif
