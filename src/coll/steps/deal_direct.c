#include "coll/steps/deal.h"
#include "coll/steps/share.h"

enum { SLOT_COUNT = 4, NOTIFY_SLOT_READ = FIRST_NOTIFY, NOTIFY_DONE };

/* Every reader maps all of a sender's slots, so they are kept to half the room that there is. */
#define SLOT_BYTES (SLOTS_BYTES / 2 / SLOT_COUNT)

/* One block, from the two offers. The sender writes the first `pushed` bytes; the receiver reads
 * the rest. Both ends work out the same. */
struct split {
    bool is_direct;
    size_t pushed, pulled;
};

static struct split split_block(const struct deal *deal, anax_ref from, anax_ref to, size_t bytes)
{
    if (!is_lent(from) && !is_lent(to))
        return (struct split){bytes == 0, 0, 0};
    size_t pushed = is_lent(to) ? bytes : 0;
    if (is_lent(from) && is_lent(to) && deal->copier != SENDER_COPIES)
        pushed = deal->copier == EACH_COPIES_HALF ? bytes / 2 / LINE_PAIR * LINE_PAIR : 0;
    return (struct split){true, pushed, bytes - pushed};
}

/* In an offer that lends nothing, the offset can say that its sender will not use the other's
 * buffers either: it could overwrite a block of its own that has yet to leave. */
enum { KEEP_TO_MAIL = 1 };

static bool keeps_to_mail(const struct offer *offer)
{
    return !is_lent(offer->readable) && offer->readable.offset == KEEP_TO_MAIL;
}

static struct offer offer_for(const struct team *team, const struct deal *deal, int peer)
{
    struct offer offer = {{0, 0}, {0, 0}};
    if (deal->overwrites)
        return (struct offer){.readable = {0, KEEP_TO_MAIL}};
    if (side_has(&deal->out, peer))
        offer.readable =
            lend(side_data(&deal->out, peer), side_bytes(&deal->out, peer), team->stream);
    if (side_has(&deal->in, peer))
        offer.writable =
            lend(side_data(&deal->in, peer), side_bytes(&deal->in, peer), team->stream);
    return offer;
}

static bool is_partner(const struct deal *deal, int peer)
{
    return side_has(&deal->out, peer) || side_has(&deal->in, peer);
}

/* A multicast through one slot of the sender's costs it one copy, however many peers read it. */
static bool stage_round(const struct team *team, const struct deal *deal,
                        const struct leftovers *leftovers, size_t round, size_t rounds)
{
    const struct chunk chunk = chunk_of(deal->out.bytes, SLOT_BYTES, round);
    FOR_EACH_PEER (peer, team)
        if (leftovers->out[peer] && round >= SLOT_COUNT && round < rounds + SLOT_COUNT)
            await_record(team, peer, NOTIFY_SLOT_READ);
    if (round >= rounds)
        return rounds && round + 1 < rounds + SLOT_COUNT;
    const bool is_copied =
        copy_bytes(team, team_slots(team, team->me) + round % SLOT_COUNT * SLOT_BYTES,
                   advance(deal->out.buffer, chunk.at), chunk.bytes, 0) == ANAX_OK;
    FOR_EACH_PEER (peer, team)
        if (leftovers->out[peer])
            signal_to(team, peer);
    return is_copied;
}

static bool fetch_round(const struct team *team, const struct deal *deal,
                        const struct leftovers *leftovers, size_t round)
{
    bool has_more = false;
    FOR_EACH_PEER (peer, team) {
        const size_t total = leftovers->in[peer] ? side_bytes(&deal->in, peer) : 0;
        const struct chunk chunk = chunk_of(total, SLOT_BYTES, round);
        if (chunk.bytes == 0)
            continue;
        await_signal(team, peer);
        copy_bytes(team, side_data(&deal->in, peer) + chunk.at,
                   team_slots(team, peer) + round % SLOT_COUNT * SLOT_BYTES, chunk.bytes,
                   team->cold);
        has_more |= record_to(team, peer, NOTIFY_SLOT_READ) == ANAX_OK;
    }
    return has_more;
}

static void copy_own_block(const struct team *team, const struct deal *deal)
{
    if (side_has(&deal->in, team->me))
        copy_bytes(team, side_data(&deal->in, team->me), side_data(&deal->out, team->me),
                   side_bytes(&deal->in, team->me), team->cold);
}

static void deal_by_slots(const struct team *team, const struct deal *deal,
                          const struct leftovers *leftovers)
{
    size_t rounds = 0;
    FOR_EACH_PEER (peer, team)
        if (leftovers->out[peer])
            rounds = divide_up(deal->out.bytes, SLOT_BYTES);
    bool stages = stage_round(team, deal, leftovers, 0, rounds), fetches = true;
    if (leftovers->own)
        copy_own_block(team, deal);
    for (size_t round = 0; stages || fetches; round++) {
        stages = stages && stage_round(team, deal, leftovers, round + 1, rounds);
        fetches = fetches && fetch_round(team, deal, leftovers, round);
    }
}

struct dealing {
    struct offer own[MOST_DIRECT], theirs[MOST_DIRECT];
    struct leftovers leftovers;
    bool touches[MOST_DIRECT], is_touched[MOST_DIRECT];
    anax_destination multicast[MOST_DIRECT]; /* written together, in one pass over the source */
    int multicast_count;
};

static void deal_with(const struct team *team, const struct deal *deal, int peer,
                      struct dealing *dealing)
{
    const int rank = team_rank(team, peer);
    const size_t out_bytes = side_bytes(&deal->out, peer), in_bytes = side_bytes(&deal->in, peer);
    struct offer own = dealing->own[peer], theirs = dealing->theirs[peer];
    if (keeps_to_mail(&own) || keeps_to_mail(&theirs))
        own = theirs = (struct offer){{0, 0}, {0, 0}};
    const struct split out = split_block(deal, own.readable, theirs.writable, out_bytes);
    const struct split in = split_block(deal, theirs.readable, own.writable, in_bytes);
    dealing->leftovers.out[peer] = !out.is_direct;
    dealing->leftovers.in[peer] = !in.is_direct;
    dealing->touches[peer] = out.pushed || in.pulled;
    dealing->is_touched[peer] = out.pulled || in.pushed;
    if (out.pushed) {
        char *to = borrow(rank, theirs.writable, out.pushed, team->stream);
        if (deal->is_multicast && !out.pulled)
            dealing->multicast[dealing->multicast_count++] =
                (anax_destination){to, ANAX_U8, team->cold};
        else
            copy_bytes(team, to, side_data(&deal->out, peer), out.pushed, team->cold);
    }
    if (in.pulled)
        copy_bytes(team, side_data(&deal->in, peer) + in.pushed,
                   borrow(rank, ref_advance(theirs.readable, in.pushed), in.pulled, team->stream),
                   in.pulled, team->cold);
}

static void push_multicast(const struct team *team, const struct deal *deal,
                           struct dealing *dealing)
{
    if (side_has(&deal->in, team->me) && side_data(&deal->in, team->me) != deal->out.buffer)
        dealing->multicast[dealing->multicast_count++] =
            (anax_destination){side_data(&deal->in, team->me), ANAX_U8, team->cold};
    dealing->leftovers.own = false;
    const anax_source source = {deal->out.buffer, ANAX_U8};
    const anax_move_spec move = move_of(deal->out.bytes, &source, 1, dealing->multicast,
                                        dealing->multicast_count, ANAX_SUM, 0);
    anax_move(&move, team->stream);
}

/* The envelope holds the sizes of both directions, so a sender that is wrong about one finds out
 * before it writes to the receiver's buffer. */
static anax_status swap_offers(const struct team *team, const struct deal *deal,
                               struct dealing *dealing)
{
    FOR_EACH_PEER (peer, team) {
        dealing->own[peer] = offer_for(team, deal, peer);
        dealing->theirs[peer] = (struct offer){{0, 0}, {0, 0}};
        if (!is_partner(deal, peer))
            continue;
        const anax_envelope sizes = {side_bytes(&deal->in, peer), side_bytes(&deal->out, peer)};
        anax_post(team_channel(team, peer), &sizes, &dealing->own[peer], sizeof(struct offer),
                  team->stream);
    }
    FOR_EACH_PEER (peer, team) {
        const anax_envelope sizes = {side_bytes(&deal->out, peer), side_bytes(&deal->in, peer)};
        if (is_partner(deal, peer))
            TRY(anax_take(team_channel(team, peer), &sizes, &dealing->theirs[peer],
                          sizeof(struct offer), team->stream));
    }
    return ANAX_OK;
}

anax_status deal_directly(const struct team *team, const struct deal *deal)
{
    if (!team->is_local)
        return deal_eagerly(team, deal);
    struct dealing dealing;
    dealing.multicast_count = 0;
    dealing.leftovers.own = true;
    TRY(swap_offers(team, deal, &dealing));
    FOR_EACH_PEER (peer, team)
        deal_with(team, deal, peer, &dealing);
    if (dealing.multicast_count)
        push_multicast(team, deal, &dealing);
    FOR_EACH_PEER (peer, team)
        if (dealing.touches[peer])
            record_to(team, peer, NOTIFY_DONE);
    if (deal->is_multicast && team->size > 2)
        deal_by_slots(team, deal, &dealing.leftovers);
    else
        deal_by_mail(team, deal, &dealing.leftovers);
    FOR_EACH_PEER (peer, team)
        if (dealing.is_touched[peer])
            await_record(team, peer, NOTIFY_DONE);
    return ANAX_OK;
}
