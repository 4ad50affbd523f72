#include "coll/steps/deal.h"

struct mailing {
    const struct team *team;
    const struct deal *deal;
    const struct leftovers *leftovers;
};

static ALWAYS_INLINE size_t chunk_bytes(const struct mailing *mailing, int member, size_t total)
{
    const struct team *team = mailing->team;
    return mailing->deal->has_root ? team_chunk_for(team, member, total) : team_limit(team, member);
}

/* Each returns whether a later round has more. */

static ALWAYS_INLINE bool post_round(const struct mailing *mailing, size_t round)
{
    const struct team *team = mailing->team;
    const struct side *out = &mailing->deal->out;
    bool has_more = false;
    FOR_EACH_PEER (peer, team) {
        if (!side_has(out, peer) || (mailing->leftovers && !mailing->leftovers->out[peer]))
            continue;
        const size_t total = side_bytes(out, peer);
        const struct chunk chunk = chunk_of(total, chunk_bytes(mailing, peer, total), round);
        if (chunk.exists && post_chunk(team, peer, total, advance(side_data(out, peer), chunk.at),
                                       chunk.bytes) == ANAX_OK)
            has_more |= chunk.at + chunk.bytes < total;
    }
    return has_more;
}

static ALWAYS_INLINE bool take_round(const struct mailing *mailing, size_t round)
{
    const struct team *team = mailing->team;
    const struct side *in = &mailing->deal->in;
    bool has_more = false;
    for (int back = 1; back < team->size; back++) { /* in the order in which they post to us */
        const int peer = team_after(team, team->me, -back);
        if (!side_has(in, peer) || (mailing->leftovers && !mailing->leftovers->in[peer]))
            continue;
        const size_t total = side_bytes(in, peer);
        const struct chunk chunk = chunk_of(total, chunk_bytes(mailing, peer, total), round);
        if (chunk.exists && take_chunk(team, peer, total, advance(side_data(in, peer), chunk.at),
                                       chunk.bytes, team->cold) == ANAX_OK)
            has_more |= chunk.at + chunk.bytes < total;
    }
    return has_more;
}

/* In step with the posts, so that an allgather reads its block from memory only once. */
static ALWAYS_INLINE bool copy_round(const struct mailing *mailing, size_t round)
{
    const struct team *team = mailing->team;
    const struct deal *deal = mailing->deal;
    const size_t total = side_bytes(&deal->in, team->me);
    const struct chunk chunk = chunk_of(total, chunk_bytes(mailing, team->me, total), round);
    return total &&
           copy_bytes(team, advance(side_data(&deal->in, team->me), chunk.at),
                      advance(side_data(&deal->out, team->me), chunk.at), chunk.bytes,
                      team->cold) == ANAX_OK &&
           chunk.at + chunk.bytes < total;
}

static ALWAYS_INLINE anax_status run_rounds(const struct mailing *mailing)
{
    bool posts = post_round(mailing, 0), takes = true;
    bool copies = !mailing->leftovers || mailing->leftovers->own;
    for (size_t round = 0; posts || takes || copies; round++) {
        copies = copies && copy_round(mailing, round);
        posts = posts && post_round(mailing, round + 1);
        takes = takes && take_round(mailing, round);
    }
    return ANAX_OK;
}

anax_status deal_by_mail(const struct team *team, const struct deal *deal,
                         const struct leftovers *leftovers)
{
    return run_rounds(&(struct mailing){team, deal, leftovers});
}

anax_status deal_in_chunks(const struct team *team, const struct deal *deal)
{
    return run_rounds(&(struct mailing){team, deal, NULL});
}
