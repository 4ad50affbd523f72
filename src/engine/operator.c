/* Launching operators: their order, their signatures and what their failure means. */
#include "base/sized.h"
#include "engine/journal.h"
#include "engine/scheduler.h"
#include "engine/signature.h"
#include "engine/task.h"
#include "engine/turn.h"
#include "engine/wait.h"
#include "transport/shm/arena.h"

static bool is_sticky(anax_status status)
{
    return status >= ANAX_ERR_MISMATCH && status <= ANAX_ERR_ABORTED;
}

anax_status operator_fail(anax_stream *within, anax_status status)
{
    anax_comm *comm = within->comm;
    within->quick = NULL;
    if (within->status == ANAX_OK) {
        const anax_signature *signature = &within->op->signature;
        const anax_status first = comm_fail(
            comm, FAIL(is_sticky(status) ? status : ANAX_ERR_ABORTED, "rank %d failed in %.*s: %s",
                       comm->rank, (int)sizeof signature->name,
                       *signature->name ? signature->name : "an operator", anax_last_error()));
        within->status = is_sticky(status) ? first : status;
    }
    board_failure(comm->board, comm->size);
    return within->status;
}

anax_status task_skip_within(struct task *task, anax_stream *within)
{
    if (task->type->skip)
        task->type->skip(task, operator_fail(within, within->status));
    return operator_fail(within, within->status);
}

anax_status task_refuse_at(const char *name, anax_status status, anax_stream *stream,
                           const char *site)
{
    static const struct task_type type = {.kind = ANAX_TASK_REFUSAL};
    anax_stream *within = is_queue(stream) ? NULL : stream;
    error_in(name, status);
    if (load_relaxed(&recorders) && !(within && within->status != ANAX_OK))
        task_note(&(struct task){&type, .site = site}, within, status);
    return within ? operator_fail(within, status) : status;
}

anax_status anax_fail(anax_stream *stream, anax_status status, const char *format, ...)
{
    REQUIRE(stream);
    REQUIRE(format);
    if (stream->queue || status == ANAX_OK)
        return REFUSE("anax_fail takes an operator's own stream and a status other than ANAX_OK");
    va_list arguments;
    va_start(arguments, format);
    error_vformat(format, arguments);
    va_end(arguments);
    return operator_fail(stream, status);
}

static COLD anax_status end_in_failure(anax_stream *stream, anax_status status)
{
    const anax_signature *signature = &stream->op->signature;
    if (stream->status == ANAX_OK && !board_fails(stream->comm->board, stream->call))
        error_of_bare_status("it", status);
    status = operator_fail(stream, status);
    if (stream->has_lent)
        arenas_retire();
    return FAIL(status, "%.*s on rank %d: %s", (int)sizeof signature->name,
                *signature->name ? signature->name : "an operator", stream->comm->rank,
                anax_last_error());
}

static ALWAYS_INLINE anax_status run_body(anax_stream *stream)
{
    anax_status status = stream->op->run(stream->comm, stream->op->arguments, stream);
    if (stream->has_borrowed && status == ANAX_OK) {
        /* A lender that gives up says so before it returns to its caller. If it has not by now, all
         * that was read from its buffers is good. */
        fence_loads();
        status = comm_health(stream->comm, stream->call);
    }
    return LIKELY(status == ANAX_OK && stream->status == ANAX_OK) ? ANAX_OK
                                                                  : end_in_failure(stream, status);
}

/* Twice the usual time, so that the call ahead times out first and gives the real cause. */
static COLD anax_status await_earlier(anax_comm *comm, uint64_t call, const counter *word,
                                      uint64_t value)
{
    const double timeout = comm->manners.timeout;
    struct wait wait = {word,
                        value,
                        comm,
                        call,
                        .peer = -1,
                        .timeout = timeout < 0 ? timeout : 2 * timeout,
                        .awaited = "an earlier call that is queued on another stream"};
    return await(&wait);
}

/* The ranks make collective calls from one thread at a time, so no atomic increment is needed. */
static ALWAYS_INLINE uint64_t number_call(anax_comm *comm)
{
    const uint64_t call = load_relaxed(&comm->issued) + 1;
    store_relaxed(&comm->issued, call);
    return call;
}

static ALWAYS_INLINE anax_stream stream_for(anax_comm *comm, const anax_operator *op, uint64_t call,
                                            int listeners, struct pen *pen)
{
    return (anax_stream){.comm = comm,
                         .quick = listeners || comm->is_virtual ? NULL : comm,
                         .op = op,
                         .call = call,
                         .pen = pen};
}

static anax_stream recorded_stream_for(anax_comm *comm, const anax_operator *op, uint64_t call)
{
    struct pen *pen = load_relaxed(&is_journaling) ? journal_pen() : NULL;
    return stream_for(comm, op, call, load_relaxed(&recorders) - (pen != NULL), pen);
}

/* Its turn has come. */
static ALWAYS_INLINE anax_status run_call(anax_stream *stream)
{
    anax_comm *comm = stream->comm;
    const uint64_t call = stream->call;
    /* Each key depends on the one before, so any later contact uncovers a call that differed. */
    stream->key = comm->last_key = signature_key(comm->last_key, &stream->op->signature);
    signature_show(comm, call, &stream->op->signature);
    TRY(run_body(stream));
    store_release(&comm->page->completed, call); /* lets the next call begin */
    if (UNLIKELY(load_relaxed(&comm->issued) != call))
        bell_ring(&local_bell);
    return ANAX_OK;
}

/* Whether a blocking call has yet to return, or this is the fiber of a queued one. */
static bool is_inside_call(const anax_comm *comm)
{
    const struct queue *queue = this_thread()->running;
    const struct task *running = queue ? &queue->current->task : NULL;
    if (running && running->comm == comm && running->type->kind == ANAX_TASK_OPERATOR &&
        running->op->order == ANAX_ORDER_COLLECTIVE)
        return true;
    const uint64_t issued = load_relaxed(&comm->issued);
    return issued != comm->last_queued && load_acquire(&comm->page->completed) != issued &&
           !board_fails(comm->board, NOT_A_CALL);
}

static anax_status run_collective(struct task *task, anax_stream *within)
{
    (void)within;
    anax_comm *comm = task->comm;
    if (!task->number && is_inside_call(comm))
        return FAIL(ANAX_ERR_STATE,
                    "%.*s was called while another collective of its communicator is running, and "
                    "would wait for it forever; inside an operator, pass on the operator's stream, "
                    "and make windows beforehand",
                    (int)sizeof task->op->signature.name, task->op->signature.name);
    const uint64_t call = task->number ? task->number + counter_origin : number_call(comm);
    task->number = call - counter_origin;
    anax_stream stream = recorded_stream_for(comm, task->op, call);
    anax_status status = comm_health(comm, call);
    for (uint64_t completed;
         status == ANAX_OK && (completed = load_acquire(&comm->page->completed)) + 1 < call;)
        status = await_earlier(comm, call, &comm->page->completed, completed + 1);
    return status == ANAX_OK ? run_call(&stream) : end_in_failure(&stream, status);
}

static void hold_collective(struct task *task)
{
    task->comm->last_queued = number_call(task->comm);
    task->number = task->comm->last_queued - counter_origin;
}

/* Part of the enclosing call, under a key that covers both signatures. */
static anax_status run_nested(struct task *task, anax_stream *within)
{
    const uint64_t key = within->key;
    task->number = within->call - counter_origin;
    within->key = signature_key(hash_word(key, 0), &task->op->signature);
    const anax_status status = task->op->run(task->comm, task->op->arguments, within);
    within->key = key;
    return status != ANAX_OK ? status : within->status;
}

static ALWAYS_INLINE bool takes_turns(const anax_operator *op)
{
    return op->order == ANAX_ORDER_OUTGOING || op->order == ANAX_ORDER_INCOMING;
}

static ALWAYS_INLINE anax_status run_in_turn(anax_stream *stream, const struct turn *turn)
{
    if (turn)
        signature_note_message(stream->comm, stream->op);
    const anax_status status = UNLIKELY(turn && !load_acquire(&turn->has_come))
                                   ? await_earlier(stream->comm, NOT_A_CALL, &turn->has_come, 1)
                                   : ANAX_OK;
    return status == ANAX_OK ? run_body(stream) : end_in_failure(stream, status);
}

static anax_status run_unnumbered(struct task *task, anax_stream *within)
{
    (void)within;
    anax_stream stream = recorded_stream_for(task->comm, task->op, NOT_A_CALL);
    const anax_status status = comm_health(task->comm, NOT_A_CALL);
    return status == ANAX_OK ? run_in_turn(&stream, task->turn) : end_in_failure(&stream, status);
}

static void hold_turn(struct task *task)
{
    if (task->turn)
        turn_begin(task->comm, task->turn, task->op);
}

static ALWAYS_INLINE void release_arguments(const anax_operator *op)
{
    if (op->release)
        op->release(op->arguments);
}

static ALWAYS_INLINE void drop_operator(struct task *task)
{
    if (task->turn)
        turn_end(task->comm, task->turn);
    release_arguments(task->op);
}

static const struct task_type collective_type = {ANAX_TASK_OPERATOR, .run = run_collective,
                                                 .hold = hold_collective, .drop = drop_operator};
static const struct task_type nested_type = {ANAX_TASK_OPERATOR, .flags = ANAX_TASK_NESTED,
                                             .run = run_nested};
static const struct task_type unnumbered_type = {ANAX_TASK_OPERATOR, .run = run_unnumbered,
                                                 .hold = hold_turn, .drop = drop_operator};

static ALWAYS_INLINE anax_status check_launch(const anax_comm *comm, const anax_operator *op)
{
    TRY(check_comm(comm));
    REQUIRE(op->run);
    if (UNLIKELY(op->argument_bytes > (op->arguments ? GIB : 0)))
        return REFUSE("the operator's %zu bytes of arguments are NULL or over 1 GiB",
                      op->argument_bytes);
    if (takes_turns(op))
        return check_rank(comm, "peer", op->peer);
    if (UNLIKELY((unsigned)op->order > ANAX_ORDER_STREAM))
        return REFUSE("%d is not an order", (int)op->order);
    return ANAX_OK;
}

static ALWAYS_INLINE anax_status launch(anax_comm *comm, const anax_operator *op,
                                        anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_launch", stream, site, check_launch(comm, op));
    struct task task = {.site = site, .comm = comm, .op = op};
    if (op->order == ANAX_ORDER_COLLECTIVE) {
        if (UNLIKELY(call_within(stream, comm) != NOT_A_CALL))
            return task_issue(&nested_type, &task, stream);
        return task_issue(&collective_type, &task, stream);
    }
    struct turn turn = {.op = op};
    task.turn = takes_turns(op) ? &turn : NULL;
    const bool holds_turn = task.turn && !is_queue(stream);
    if (holds_turn)
        turn_begin(comm, &turn, op);
    const anax_status status = task_issue(&unnumbered_type, &task, stream);
    if (holds_turn)
        turn_end(comm, &turn);
    return status;
}

static anax_status check_operator(const anax_operator *op)
{
    CHECK_SIZED(anax_operator, op);
    return ANAX_OK;
}

static NOINLINE anax_status issue_operator(anax_comm *comm, const anax_operator *op,
                                           anax_stream *stream, const char *site)
{
    CHECK_TASK_AT("anax_launch", stream, site, check_operator(op));
    const bool queues = is_queue(stream);
    const anax_status status = launch(comm, op, stream, site);
    if (!queues || status != ANAX_OK)
        release_arguments(op);
    return status;
}

static ALWAYS_INLINE bool is_plain_launch(const anax_comm *comm, const anax_operator *op,
                                          const anax_stream *stream)
{
    return !stream && comm && op && op->size == sizeof *op && op->run && op->arguments &&
           op->argument_bytes <= GIB && !op->release && comm->generation == process_generation &&
           !board_fails(comm->board, NOT_A_CALL);
}

static anax_status launch_in_turn(anax_comm *comm, const anax_operator *op)
{
    struct turn turn;
    anax_stream stream = stream_for(comm, op, NOT_A_CALL, 0, NULL);
    turn_begin(comm, &turn, op);
    const anax_status status = run_in_turn(&stream, &turn);
    turn_end(comm, &turn);
    return status;
}

static ALWAYS_INLINE bool can_begin_call(const anax_comm *comm, const anax_operator *op)
{
    return op->order == ANAX_ORDER_COLLECTIVE &&
           load_acquire(&comm->page->completed) == load_relaxed(&comm->issued);
}

/* The short cut stays open while only the journal listens. */
static NOINLINE anax_status launch_recorded(anax_comm *comm, const anax_operator *op,
                                            const char *site)
{
    const bool is_alone = load_relaxed(&recorders) == 1 && load_relaxed(&is_journaling);
    struct pen *pen = is_alone && can_begin_call(comm, op) ? journal_pen() : NULL;
    if (!pen)
        return issue_operator(comm, op, NULL, site);
    anax_stream own = stream_for(comm, op, number_call(comm), 0, pen);
    const bool is_all_tasks = journal_quick_launch(&own, site);
    return journal_quick_return(pen, run_call(&own), is_all_tasks);
}

anax_status anax_launch_at(anax_comm *comm, const anax_operator *op, anax_stream *stream,
                           const char *site)
{
    if (UNLIKELY(!is_plain_launch(comm, op, stream)))
        return issue_operator(comm, op, stream, site);
    if (UNLIKELY(load_relaxed(&recorders)))
        return launch_recorded(comm, op, site);
    if (can_begin_call(comm, op)) {
        anax_stream own = stream_for(comm, op, number_call(comm), 0, NULL);
        return run_call(&own);
    }
    if (takes_turns(op) && (unsigned)op->peer < (unsigned)comm->size)
        return launch_in_turn(comm, op);
    return issue_operator(comm, op, stream, site);
}
