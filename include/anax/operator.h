/* Operators: programs of tasks that are written once, and run blocking, on a stream and on virtual
 * ranks.
 *
 * An operator is a plain function that issues tasks on the stream that it is given. Each has taken
 * effect when its call returns. Launched with a NULL stream, it stays on the caller's thread and
 * stack. A queued one has 1 MiB of stack, and while a task waits Anax may suspend it and resume it
 * on another thread. So hold no lock or thread-local pointer across a task.
 *
 * It may branch on its arguments, on what the communicator tells it and on payloads that it takes,
 * and on nothing else. After a task fails, the following ones do nothing and return the same
 * status, so only results that it branches on need checking. An operator that fails, for whatever
 * reason, fails its communicator: peers would otherwise wait for it. */
#ifndef ANAX_OPERATOR_H
#define ANAX_OPERATOR_H

#include <anax/tasks.h>

ANAX_BEGIN_DECLS

/* What all ranks must agree on in a collective call. Leave unused fields zero. */
typedef struct anax_signature {
    char name[24]; /* padded with zeros */
    uint64_t count;
    uint64_t detail; /* a digest of anything else, such as an array of counts */
    anax_dtype type;
    anax_op op;
    int32_t root;
    uint32_t algorithm; /* tells algorithms of one collective apart */
} anax_signature;

typedef enum anax_order {
    ANAX_ORDER_COLLECTIVE = 0, /* all ranks call it; runs after the earlier collectives */
    ANAX_ORDER_OUTGOING = 1,   /* runs after earlier outgoing operators of that peer and tag */
    ANAX_ORDER_INCOMING = 2,   /* likewise for incoming ones */
    ANAX_ORDER_STREAM = 3      /* ordered by its stream alone */
} anax_order;

typedef struct anax_operator {
    size_t size; /* sizeof(anax_operator) */
    anax_status (*run)(anax_comm *comm, const void *arguments, anax_stream *stream);
    const void *arguments; /* copied if the operator is queued */
    size_t argument_bytes;
    /* Optional. Called once when the operator has run, or was refused or skipped. */
    void (*release)(const void *arguments);
    anax_signature signature;
    anax_order order;
    int peer; /* with `tag`, for outgoing and incoming operators */
    uint64_t tag;
} anax_operator;

/* Runs the operator now, or queues it as one entry of `stream`. A collective that a collective
 * operator launches on its own stream and communicator is part of the same call, and may overwrite
 * the scratch window. Ranks that disagree about such a call get no wrong data, but the error may be
 * a timeout, or not name the field: let the outer signature cover its arguments. */
#define anax_launch(...) anax_launch_at(__VA_ARGS__, ANAX_HERE)
ANAX_API anax_status anax_launch_at(anax_comm *comm, const anax_operator *op, anax_stream *stream,
                                    const char *site);

/* Inside an operator: fails it with a status and a reason of your own, and returns the status. */
ANAX_API anax_status anax_fail(anax_stream *stream, anax_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

ANAX_END_DECLS

#endif
