/* Agreeing, call by call, on whether members use each other's buffers in place. */
#ifndef ANAX_COLL_STEPS_SHARE_H
#define ANAX_COLL_STEPS_SHARE_H

#include "coll/steps/team.h"

/* What a peer may read and write. Either is empty if that buffer is ordinary memory. */
struct offer {
    anax_ref readable, writable;
};

_Static_assert(sizeof(struct offer) <= ANAX_POST_INLINE, "an offer is one cache line");

static inline bool is_lent(anax_ref ref)
{
    return ref.segment != 0;
}

static inline anax_ref lend(const void *buffer, size_t bytes, anax_stream *stream)
{
    anax_ref ref = {0, 0};
    if (bytes)
        anax_lend(buffer, bytes, &ref, stream);
    return ref;
}

static inline anax_ref ref_advance(anax_ref ref, size_t bytes)
{
    return (anax_ref){ref.segment, ref.offset + bytes};
}

/* Gives NULL on failure, having failed the operator. */
static inline char *borrow(int rank, anax_ref ref, size_t bytes, anax_stream *stream)
{
    void *address = NULL;
    anax_borrow(rank, ref, bytes, &address, stream);
    return address;
}

#define post_offer(team, member, offer) post_chunk(team, member, 0, offer, sizeof *(offer))
#define take_offer(team, member, offer) take_chunk(team, member, 0, offer, sizeof *(offer), 0)

#endif
