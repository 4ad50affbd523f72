/* From a collective's checked arguments to its operator. */
#ifndef ANAX_COLL_DISPATCH_H
#define ANAX_COLL_DISPATCH_H

#include "coll/state.h"
#include "engine/task.h"

struct collective_call {
    anax_arguments arguments;
    size_t result_bytes; /* that this rank receives */
    size_t *layout;      /* a V collective's arrays, if they were copied; freed with the call */
    struct choice choice;
};

anax_status run_collective_call(anax_comm *comm, const void *opaque, anax_stream *stream);
void release_collective_call(const void *call);

/* `agreed_count` and `detail` are what all ranks must share of the sizes. */
static ALWAYS_INLINE anax_status dispatch(anax_comm *comm, struct collective_call *call,
                                          size_t agreed_count, uint64_t detail, anax_stream *stream)
{
    const anax_arguments *arguments = &call->arguments;
    struct selector *selector = &state_of(comm)->selector;
    /* An operator that makes a call may be running on a worker. */
    call->choice =
        UNLIKELY(stream && !is_queue(stream))
            ? select_anew(selector, arguments->collective, agreed_count, arguments->type, true)
            : select_again(selector, arguments->collective, agreed_count, arguments->type);
    anax_operator op; /* set field by field: clearing it first costs as much again */
    op.size = sizeof op;
    op.run = run_collective_call;
    op.arguments = call;
    op.argument_bytes = sizeof *call;
    op.release = call->layout ? release_collective_call : NULL;
    memcpy(op.signature.name, collective_names[arguments->collective], sizeof op.signature.name);
    op.signature.count = agreed_count;
    op.signature.detail = detail;
    op.signature.type = arguments->type;
    op.signature.op = arguments->op;
    op.signature.root = arguments->root;
    op.signature.algorithm = call->choice.digest;
    op.order = ANAX_ORDER_COLLECTIVE;
    op.peer = 0;
    op.tag = 0;
    return anax_launch(comm, &op, stream);
}

/* Returns from a collective's public function unless `check` passes. */
#define CHECK_CALL(collective, stream, check)                                                      \
    do {                                                                                           \
        const anax_status checked = (check);                                                       \
        if (UNLIKELY(checked != ANAX_OK))                                                          \
            return refuse_call(collective_names[collective], checked, stream);                     \
    } while (0)

#endif
