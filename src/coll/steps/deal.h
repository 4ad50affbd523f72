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
    bool has_root;     /* so traffic goes one way */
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

NOINLINE anax_status deal_in_chunks(const struct team *team, const struct deal *deal);

static ALWAYS_INLINE bool side_is_short(const struct side *side)
{
    return side->blocks ? !side->blocks->counts && side->blocks->each <= SMALLEST_CHUNK
                        : side->bytes <= SMALLEST_CHUNK;
}

/* Through mailboxes, with no agreement first. Inline, so that for short blocks each caller is left
 * with just its own two loops. */
static ALWAYS_INLINE anax_status deal_eagerly(const struct team *team, const struct deal *deal)
{
    const struct side out = deal->out, in = deal->in;
    if (!side_is_short(&out) || !side_is_short(&in))
        return deal_in_chunks(team, deal);
    FOR_EACH_PEER (peer, team)
        if (side_has(&out, peer))
            post_chunk(team, peer, side_bytes(&out, peer), side_data(&out, peer),
                       side_bytes(&out, peer));
    if (side_has(&in, team->me))
        copy_bytes(team, side_data(&in, team->me), side_data(&out, team->me),
                   side_bytes(&in, team->me), 0);
    FOR_EACH_PEER (peer, team)
        if (side_has(&in, peer))
            take_chunk(team, peer, side_bytes(&in, peer), side_data(&in, peer),
                       side_bytes(&in, peer), 0);
    return ANAX_OK;
}

/* Each pair uses shareable buffers in place where it can. */
anax_status deal_directly(const struct team *team, const struct deal *deal);

/* Defines run_eager and run_direct from a function that describes a deal and hands it on. */
#define DEFINE_EAGER_AND_DIRECT(run)                                                               \
    static FLATTEN anax_status run_eager(const struct team *team, const anax_arguments *arguments) \
    {                                                                                              \
        return run(team, arguments, deal_eagerly);                                                 \
    }                                                                                              \
    static anax_status run_direct(const struct team *team, const anax_arguments *arguments)        \
    {                                                                                              \
        return run(team, arguments, deal_directly);                                                \
    }

/* ---- Between the two ---- */

/* Which of a member's blocks still have to be sent, received and copied. */
struct leftovers {
    bool out[MOST_DIRECT], in[MOST_DIRECT];
    bool own;
};

anax_status deal_by_mail(const struct team *team, const struct deal *deal,
                         const struct leftovers *leftovers);

#endif
