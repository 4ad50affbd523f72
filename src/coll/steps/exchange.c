#include "coll/steps/exchange.h"

static anax_status take_piece(const struct team *team, const struct incoming *in,
                              struct chunk chunk)
{
    char *to = advance(in->data, chunk.at);
    if (!in->reduction || chunk.bytes == 0)
        return take_chunk(team, in->from, in->bytes, to, chunk.bytes, in->flags);
    const anax_dtype type = in->reduction->type;
    const anax_source sources[] = {{advance(in->own, chunk.at), type}, {NULL, type}};
    const anax_destination destination = {to, type, in->flags};
    const anax_move_spec move = move_of(chunk.bytes >> dtype_shift(type), sources, 2, &destination,
                                        1, in->reduction->op, in->divisor);
    return anax_take_move(team_channel(team, in->from), &((anax_envelope){0, in->bytes}), &move,
                          team->stream);
}

anax_status exchange(const struct team *team, struct outgoing out, struct incoming in)
{
    const size_t out_chunk = out.to == NOBODY ? 1 : team_chunk_for(team, out.to, out.bytes);
    const size_t in_chunk = in.from == NOBODY ? 1 : team_chunk_for(team, in.from, in.bytes);
    size_t posted = 0;
    for (size_t taken = 0;; taken++) {
        const struct chunk arriving = chunk_of(in.bytes, in_chunk, taken);
        const bool takes = in.from != NOBODY && arriving.exists;
        /* Stay a chunk ahead, which a mailbox always has room for. */
        const size_t ahead = (taken + 1) * in_chunk + out_chunk;
        for (; out.to != NOBODY && (!takes || posted * out_chunk < ahead); posted++) {
            const struct chunk leaving = chunk_of(out.bytes, out_chunk, posted);
            if (!leaving.exists)
                break;
            TRY(post_chunk(team, out.to, out.bytes, advance(out.data, leaving.at), leaving.bytes));
        }
        if (!takes)
            return ANAX_OK;
        TRY(take_piece(team, &in, arriving));
    }
}
