/* Reducing what all members post, in member order and rounding once. */
#ifndef ANAX_COLL_STEPS_FOLD_H
#define ANAX_COLL_STEPS_FOLD_H

#include "coll/steps/team.h"

/* Takes one chunk of a message of `total` bytes from each peer, and folds them with that chunk of
 * `own` into that chunk of `result`. The team has two members or more. */
static ALWAYS_INLINE anax_status fold_from_all(const struct team *team,
                                               const struct reduction *reduction, size_t total,
                                               struct chunk chunk, const void *own, void *result)
{
    const anax_envelope envelope = {0, total};
    const unsigned shift = dtype_shift(reduction->type);
    const anax_source mine = {advance(own, chunk.at), reduction->type};
    const anax_source partial = {team->work, dtype_accumulator(reduction->type)};
    const int first = team->me == 0, last = team->size - 1 - (team->me == team->size - 1);
    for (int peer = first; peer <= last; peer += 1 + (peer + 1 == team->me)) {
        anax_source sources[3];
        int count = 0;
        if (peer != first)
            sources[count++] = partial;
        else if (team->me == 0)
            sources[count++] = mine;
        sources[count++] = (anax_source){NULL, reduction->type};
        if (peer + 1 == team->me)
            sources[count++] = mine;
        const anax_destination destination =
            peer == last ? (anax_destination){advance(result, dtype_bytes(reduction->result_type,
                                                                          chunk.at >> shift)),
                                              reduction->result_type, team->cold}
                         : (anax_destination){team->work, partial.type, 0};
        const anax_move_spec move = move_of(chunk.bytes >> shift, sources, count, &destination, 1,
                                            reduction->op, peer == last ? reduction->divisor : 0);
        TRY(anax_take_move(team_channel(team, peer), &envelope, &move, team->stream));
    }
    return ANAX_OK;
}

/* Members below `owners` each get the reduction of their block of every member's `send`. */
anax_status fold_blocks(const struct team *team, const struct reduction *reduction,
                        const void *send, const struct blocks *blocks, int owners, void *result);

#endif
