/* The path of every task: checked, then run or queued, and recorded on the way.
 *
 * The commonest tasks first try a short cut, for anyone's operator: if no recorder listens,
 * nothing has failed and the arguments are plainly good, they do their work without describing it,
 * and tell the journal afterwards if there is one.
 * A short cut that meets anything else gives up, having changed nothing. */
#ifndef ANAX_ENGINE_TASK_H
#define ANAX_ENGINE_TASK_H

#include "engine/comm.h"

#include <anax/record.h>

struct pen;
struct queue;
struct task;
struct turn;

/* Either the handle of a queue, or the stream that a running operator is given. */
struct anax_stream {
    struct queue *queue; /* NULL for an operator's stream; the rest is for that */
    anax_comm *comm;
    const anax_comm *quick; /* the same, while tasks may take their short cuts; otherwise NULL */
    const anax_operator *op;
    uint64_t call;      /* or NOT_A_CALL */
    uint64_t key;       /* stamped on what it sends on the collective lane */
    anax_status status; /* the first failure */
    bool has_lent, has_borrowed;
    struct pen *pen; /* for either kind of stream, while there is a journal */
};

struct task_type {
    anax_task_kind kind;
    bool is_unrecorded;
    bool is_rank;   /* the whole life of a virtual rank */
    uint32_t flags; /* for anax_task */
    /* `within` is the operator that issued the task, or NULL. */
    anax_status (*run)(struct task *task, anax_stream *within);
    /* The rest are optional. `skip` replaces `run` after a failure, which is the last error. `hold`
     * and `drop` enclose the task's time in a queue. */
    void (*skip)(struct task *task, anax_status failure);
    void (*hold)(struct task *task);
    void (*drop)(struct task *task);
};

struct task {
    const struct task_type *type;
    const char *site;
    anax_comm *comm; /* may be NULL, and so may the channel */
    anax_channel *channel;
    uint64_t number; /* see anax_task */
    bool is_virtual; /* it touches memory that is not there */
    union {
        struct { /* move, post and take */
            const anax_move_spec *move;
            anax_envelope envelope;
            void *payload;
            size_t bytes;
        };
        struct { /* record, wait and flush */
            void *object;
            uint64_t object_id;
            uint64_t value; /* to wait for; see `consumes` */
            double timeout;
            int index;
            bool consumes;
        };
        const anax_call_spec *call;
        struct {
            const anax_piece *pieces;
            size_t piece_count;
        };
        struct {
            const anax_operator *op;
            struct turn *turn;
        };
    };
};

/* How many recorders there are in the process. */
extern atomic_int recorders;

NOINLINE anax_status task_run_recorded(struct task *task, anax_stream *within);

/* Records something that takes no time, and that the caller has done. */
COLD void task_note(const struct task *task, const anax_stream *within, anax_status status);

/* The arguments of a built-in or registered collective, or NULL. The layer above defines it. */
const anax_arguments *collective_arguments(const anax_operator *op, const char **algorithm);

/* Copies the task to the end of the queue. */
anax_status queue_push(struct queue *queue, const struct task *task);

/* Fails an operator, and its communicator, for the reason in the last error. */
COLD anax_status operator_fail(anax_stream *within, anax_status status);

/* For a task that a failed operator still issues. */
COLD anax_status task_skip_within(struct task *task, anax_stream *within);

/* The flags of an anax_task. */
static inline uint32_t task_flags(const struct task *task)
{
    const uint32_t flags = task->type->flags;
    const bool is_until =
        task->type->kind == ANAX_TASK_WAIT && !task->consumes && !(flags & ANAX_TASK_ON_STREAM);
    return is_until ? flags | ANAX_TASK_UNTIL : flags;
}

/* The number of an anax_task, as far as it is known before the task runs. */
static inline uint64_t task_first_number(const struct task *task, const anax_stream *within)
{
    if (task_flags(task) & ANAX_TASK_UNTIL)
        return task->value;
    if (task->number || task->type->kind != ANAX_TASK_OPERATOR ||
        task->op->order != ANAX_ORDER_COLLECTIVE)
        return task->number;
    const bool is_nested = task->type->flags & ANAX_TASK_NESTED;
    return (is_nested ? within->call : load_relaxed(&task->comm->issued) + 1) - counter_origin;
}

/* A new number for an object that recordings name. */
uint64_t new_object_id(void);

/* The call of `comm` that a task belongs to. */
static inline uint64_t call_within(const anax_stream *within, const anax_comm *comm)
{
    return within && within->comm == comm ? within->call : NOT_A_CALL;
}

static ALWAYS_INLINE bool is_quick(const anax_stream *stream)
{
    return stream && stream->quick && !board_fails(stream->quick->board, stream->call);
}

static inline bool is_queue(const anax_stream *stream)
{
    return stream && stream->queue;
}

/* The one point that every task passes when it runs. `type` is the task's; given apart, it lets the
 * compiler see which function that is. */
static ALWAYS_INLINE anax_status task_run(const struct task_type *type, struct task *task,
                                          anax_stream *within)
{
    if (UNLIKELY(load_relaxed(&recorders)))
        return task_run_recorded(task, within);
    return type->run(task, within);
}

/* Refuses a task for the reason in the last error. */
COLD anax_status task_refuse_at(const char *name, anax_status status, anax_stream *stream,
                                const char *site);

static inline anax_status task_refuse(const char *name, anax_status status, anax_stream *stream)
{
    return task_refuse_at(name, status, stream, NULL);
}

/* Returns from a task's public function unless `check` passes. */
#define CHECK_TASK(name, stream, check) CHECK_TASK_AT(name, stream, NULL, check)
#define CHECK_TASK_AT(name, stream, site, check)                                                   \
    do {                                                                                           \
        const anax_status checked = (check);                                                       \
        if (UNLIKELY(checked != ANAX_OK))                                                          \
            return task_refuse_at(name, checked, stream, site);                                    \
    } while (0)

static ALWAYS_INLINE anax_status task_issue(const struct task_type *type, struct task *task,
                                            anax_stream *stream)
{
    task->type = type;
    if (UNLIKELY(stream && stream->queue))
        return queue_push(stream->queue, task);
    if (UNLIKELY(stream && stream->status != ANAX_OK))
        return task_skip_within(task, stream);
    const anax_status status = task_run(type, task, stream);
    return UNLIKELY(status != ANAX_OK) && stream ? operator_fail(stream, status) : status;
}

#endif
