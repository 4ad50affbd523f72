#include "coll/network/stage.h"

#include "coll/network/atlas.h"

static struct range cut(const struct cutting *cutting, struct range range, size_t round)
{
    const size_t cell = range.start / cutting->cell + round / cutting->chunks_per_cell;
    const size_t start =
        MAX(range.start, cell * cutting->cell) + round % cutting->chunks_per_cell * cutting->chunk;
    return (struct range){start,
                          MIN(MIN(start + cutting->chunk, range.end), (cell + 1) * cutting->cell)};
}

static bool takes_part(const struct stage *stage, struct span child)
{
    return stage->audience == ALL_CHILDREN ||
           span_has(child, stage->team->atlas->places[stage->root]) ==
               (stage->audience == ROOTS_CHILD);
}

static bool is_sibling(const struct stage *stage, int rank)
{
    return span_has(stage->lower.seats, stage->team->atlas->places[rank]);
}

static struct range share_below(const struct stage *stage)
{
    return share_of(&stage->lower, stage->rung[-1].seats[stage->team->me]);
}

static struct range share_above(const struct stage *stage)
{
    return share_of(&stage->upper, stage->upper_seat);
}

static anax_status post_range(const struct stage *stage, int rank, struct range range)
{
    return post_chunk(stage->team, rank, 0, view_at(&stage->held, range.start),
                      dtype_bytes(stage->held.type, length_of(range)));
}

static anax_status take_range(const struct stage *stage, int rank, struct range range)
{
    const bool is_last_stop = !stage->is_rising && span_size(stage->lower.seats) == 1;
    return take_chunk(stage->team, rank, 0, view_at(&stage->held, range.start),
                      dtype_bytes(stage->held.type, length_of(range)),
                      is_last_stop ? stage->team->cold : 0);
}

/* ---- The shift ---- */

/* Posts or takes one round of what `own` has in common with the shares of siblings. */
static anax_status shift_round(const struct stage *stage, struct range own,
                               const struct shares *shares, bool posts, size_t round,
                               bool *has_more)
{
    const struct team *team = stage->team;
    const struct span seats = seats_over(shares, own);
    for (int seat = seats.first; seat < seats.end; seat++) {
        const int peer = holder_of(shares, seat);
        const struct range all = common_part(own, share_of(shares, seat));
        /* The root of a broadcast has it all, and its buffer is only read. */
        const bool is_needless = stage->is_rising && stage->audience == ROOTS_CHILD &&
                                 (posts ? peer : team->me) == stage->root;
        if (peer == team->me || !is_sibling(stage, peer) || is_empty(all) || is_needless)
            continue;
        const struct cutting cutting = cutting_of(
            stage->cell, length_of(all), team_limit(team, peer) >> dtype_shift(stage->held.type));
        const struct range chunk = cut(&cutting, all, round);
        *has_more |= chunk.end < all.end;
        if (!is_empty(chunk))
            TRY(posts ? post_range(stage, peer, chunk) : take_range(stage, peer, chunk));
    }
    return ANAX_OK;
}

anax_status stage_shift(const struct stage *stage)
{
    if (span_size(stage->lower.seats) == 1 || !takes_part(stage, stage->lower.seats))
        return ANAX_OK;
    const struct range below = share_below(stage), above = share_above(stage);
    const bool rises = stage->is_rising;
    bool has_more = true;
    for (size_t round = 0; has_more; round++) {
        has_more = false;
        TRY(shift_round(stage, rises ? below : above, rises ? &stage->upper : &stage->lower, true,
                        round, &has_more));
        TRY(shift_round(stage, rises ? above : below, rises ? &stage->lower : &stage->upper, false,
                        round, &has_more));
    }
    return ANAX_OK;
}

/* ---- The crossing ----
 *
 * Ranks post to those after them and take from those before, so that nobody is picked on, and what
 * is taken first was posted first. */

/* As a holder in the child, deals with the holders above. */
static anax_status cross_as_child(const struct stage *stage, size_t round)
{
    if (!takes_part(stage, stage->lower.seats))
        return ANAX_OK;
    const struct range own = share_below(stage);
    const struct span seats = seats_over(&stage->upper, own);
    for (int i = 1; i <= span_size(seats); i++) {
        const int seat = span_after(seats, stage->upper_seat, stage->is_rising ? i : -i);
        const int peer = holder_of(&stage->upper, seat);
        const struct range chunk =
            common_part(own, cut(&stage->cutting, share_of(&stage->upper, seat), round));
        if (!is_empty(chunk) && !is_sibling(stage, peer))
            TRY(stage->is_rising ? post_range(stage, peer, chunk) : take_range(stage, peer, chunk));
    }
    return ANAX_OK;
}

/* Adds in the part of a chunk that one rank of the `turn`th other child holds. */
static anax_status fold_range(const struct stage *stage, int rank, struct range range, int turn,
                              bool is_input)
{
    const struct reduction *reduction = stage->reduction;
    const bool is_last = turn == span_size(stage->foothold.children) - 1;
    const struct view *from = turn == 1 ? &stage->held : &stage->partial;
    const struct view *to = is_last ? &stage->result : &stage->partial;
    const anax_source sources[] = {{view_at(from, range.start), from->type},
                                   {NULL, is_input ? reduction->type : stage->partial.type}};
    const anax_destination sum = {view_at(to, range.start), to->type, 0};
    const anax_move_spec move =
        move_of(length_of(range), sources, 2, &sum, 1, reduction->op, is_last ? stage->divisor : 0);
    return anax_take_move(team_channel(stage->team, rank), NULL, &move, stage->team->stream);
}

/* As a holder in the domain, deals with the holders in the other children. */
static anax_status cross_as_parent(const struct stage *stage, size_t round)
{
    const struct foothold *foothold = &stage->foothold;
    const struct range chunk = cut(&stage->cutting, share_above(stage), round);
    for (int turn = 1; turn < span_size(foothold->children) && !is_empty(chunk); turn++) {
        const int child =
            span_after(foothold->children, foothold->child, stage->is_rising ? -turn : turn);
        const struct shares shares =
            shares_of(stage->rung - 1, child, stage->lower.count, stage->lower.grain);
        if (!takes_part(stage, shares.seats))
            continue;
        const struct span seats = seats_over(&shares, chunk);
        for (int seat = seats.first; seat < seats.end; seat++) {
            const struct range part = common_part(chunk, share_of(&shares, seat));
            const int peer = holder_of(&shares, seat);
            if (is_empty(part))
                continue;
            if (stage->reduction)
                TRY(fold_range(stage, peer, part, turn, span_size(shares.seats) == 1));
            else
                TRY(stage->is_rising ? take_range(stage, peer, part)
                                     : post_range(stage, peer, part));
        }
    }
    return ANAX_OK;
}

anax_status stage_post(const struct stage *stage, size_t round)
{
    return stage->is_rising ? cross_as_child(stage, round) : cross_as_parent(stage, round);
}

anax_status stage_take(const struct stage *stage, size_t round)
{
    return stage->is_rising ? cross_as_parent(stage, round) : cross_as_child(stage, round);
}
