#include "coll/dispatch.h"

#include <stdlib.h>

/* With one rank, every collective is at most a copy. */
static NOINLINE anax_status run_alone(const struct team *team, const anax_arguments *arguments)
{
    const struct blocks out = send_blocks(team, arguments), in = recv_blocks(team, arguments);
    return copy_bytes(team, advance(arguments->recv, block_at(&in, 0)),
                      advance(arguments->send, block_at(&out, 0)), block_bytes(&in, 0), team->cold);
}

anax_status run_collective_call(anax_comm *comm, const void *opaque, anax_stream *stream)
{
    const struct collective_call *call = opaque;
    if (UNLIKELY(call->choice.registered))
        return call->choice.registered->run(comm, &call->arguments, stream);
    struct team *team = &state_of(comm)->team; /* calls run one at a time */
    team->stream = stream;
    team->cold = cold_if_large(call->result_bytes);
    if (UNLIKELY(team->size == 1))
        return run_alone(team, &call->arguments);
    return call->choice.built_in->run(team, &call->arguments);
}

void release_collective_call(const void *call)
{
    free(((const struct collective_call *)call)->layout);
}
