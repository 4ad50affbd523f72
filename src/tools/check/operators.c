/* Operators: which of the ranks' operators make up one call, and in what order a rank's run. */
#include "tools/check/findings.h"

#include <inttypes.h>
#include <string.h>

static const struct recorded_operator *operator_of(const struct checker *checker,
                                                   const struct recorded_task *task)
{
    return recording_operator(checker->recording, task->object);
}

uint32_t turns_of(struct checker *checker, const struct recorded_task *task)
{
    const struct recorded_operator *op = operator_of(checker, task);
    if (op->order == ANAX_ORDER_STREAM || (task->flags & RECORDED_NESTED))
        return 0;
    const uint32_t collectives = signal_named(
        checker, name_of(NAME_COLLECTIVES, task->comm, 0, (uint32_t)task->rank), SIGNAL_TURNS);
    if (op->order == ANAX_ORDER_COLLECTIVE)
        return collectives;
    const uint32_t detail = (uint32_t)op->peer << 1 | (op->order == ANAX_ORDER_OUTGOING);
    return signal_named(checker, name_of(NAME_TURNS, collectives, detail, op->tag), SIGNAL_TURNS);
}

/* ---- Before the replay ---- */

/* A stream's place among its operators. */
struct nesting {
    uint32_t depth;
    uint32_t declared_depth; /* of the declared collective that it is in, or 0 */
    uint32_t nested;         /* declared collectives so far, within the present call */
};

static void report_disagreement(struct checker *checker, struct call *call, struct moment moment)
{
    const struct member *other = call->members;
    while (other->op != call->op)
        other++;
    call->is_mismatched = checker->has_cause = true;
    finding_say(checker,
                finding_start(checker, ANAX_FINDING_MISMATCH, 1, other->begin, moment, NULL),
                "ranks disagree about collective call %" PRIu64 " of a communicator", call->number);
}

static uint32_t join_call(struct checker *checker, const struct recorded_task *task,
                          uint32_t nested, bool is_declared, struct moment moment)
{
    const struct key name = name_of(NAME_CALL, task->comm, nested & 0xffffff, task->number);
    uint32_t index = index_get(&checker->names, name);
    if (!index) {
        const int size = checker->recording->comms[task->comm].size;
        struct member *members = heap_allocate(&checker->heap, (size_t)size, sizeof *members);
        for (int rank = 0; rank < size; rank++)
            members[rank].op = RECORDED_NONE;
        index = checker->calls.count;
        *VECTOR_ADD(&checker->heap, &checker->calls) =
            (struct call){task->comm, task->number, task->object, is_declared, .members = members};
        index_put(&checker->heap, &checker->names, name, index);
    }
    struct call *call = &checker->calls.items[index];
    const struct recorded_operator *first = recording_operator(checker->recording, call->op);
    const struct recorded_operator *own = operator_of(checker, task);
    if (call->members[task->rank].op != RECORDED_NONE)
        return 0; /* a call that was skipped has no number of its own */
    if (own->collective != first->collective ||
        memcmp(&own->signature, &first->signature, sizeof own->signature) != 0)
        report_disagreement(checker, call, moment);
    call->is_declared &= is_declared;
    call->members[task->rank] = (struct member){task->object, .begin = moment};
    return index;
}

static void survey_begin(struct checker *checker, struct stream *stream,
                         const struct recorded_task *task, struct nesting *nesting,
                         struct moment moment)
{
    const struct recorded_operator *op = operator_of(checker, task);
    const bool is_nested = task->flags & RECORDED_NESTED;
    const bool is_declared = op->collective >= 0 && !nesting->declared_depth;
    if (nesting->depth++ == 0)
        nesting->nested = 0;
    if (op->order != ANAX_ORDER_COLLECTIVE || (is_nested && !is_declared) || task->number == 0)
        return;
    if (is_declared)
        nesting->declared_depth = nesting->depth;
    if (!is_nested) {
        /* A recording may start in the middle of a program. */
        const uint32_t index = turns_of(checker, task);
        struct signal *turns = &checker->signals.items[index];
        if (!turns->tickets++ || turns->count >= task->number)
            turns->count = turns->dropped = task->number - 1;
    }
    const uint32_t call =
        join_call(checker, task, is_nested ? ++nesting->nested : 0, is_declared, moment);
    *VECTOR_ADD(&checker->heap, &stream->openings) = (struct opening){moment.tick, call};
}

static bool takes_turns(const struct recorded_operator *op)
{
    return op->order == ANAX_ORDER_OUTGOING || op->order == ANAX_ORDER_INCOMING;
}

void survey_stream(struct checker *checker, struct stream *stream)
{
    struct nesting nesting = {0};
    uint64_t entries = 0, entry_start = 0;
    for (const struct recorded_task *task; (task = cursor_next(&stream->cursor));) {
        const uint32_t tick = (uint32_t)stream->cursor.passed;
        if (task->kind == RECORDED_WAIT && (task->flags & RECORDED_UNTIL)) {
            const uint32_t signal = signal_of(checker, task);
            checker->signals.items[signal].keeps_stamps = true;
        } else if (task->kind == RECORDED_DEQUEUE) {
            entries++;
            entry_start = tick + 1;
        } else if (task->kind == RECORDED_BEGIN) {
            survey_begin(checker, stream, task, &nesting,
                         (struct moment){stream->id, tick, task->site});
            if (tick == entry_start && takes_turns(operator_of(checker, task)))
                index_put(&checker->heap, &checker->names,
                          name_of(NAME_ENTRY_TURNS, stream->id, 0, entries),
                          turns_of(checker, task));
        } else if (task->kind == RECORDED_END && nesting.depth) {
            if (nesting.depth-- == nesting.declared_depth)
                nesting.declared_depth = 0;
        }
    }
}

/* ---- The replay ---- */

/* Operators of one peer and tag run in the order in which they were issued. */
static uint64_t draw_ticket(struct checker *checker, const struct stream *issuer, uint32_t index)
{
    struct signal *turns = &checker->signals.items[index];
    if (!knows(checker, issuer, turns->last_wait))
        report_timing(checker, turns->last_wait, issuer->now,
                      "two messages of one peer and tag are issued in no fixed order");
    turns->last_wait = issuer->now;
    return ++turns->tickets;
}

uint64_t entry_ticket(struct checker *checker, struct stream *submitter, uint32_t stream,
                      uint64_t entry)
{
    const uint32_t turns = index_get(&checker->names, name_of(NAME_ENTRY_TURNS, stream, 0, entry));
    return turns ? draw_ticket(checker, submitter, turns) : 0;
}

uint32_t *begin_obstacle(struct checker *checker, struct stream *stream)
{
    const uint32_t index = turns_of(checker, stream->task);
    if (!index)
        return NULL;
    if (!takes_turns(operator_of(checker, stream->task)))
        stream->ticket = stream->task->number;
    else if (!stream->ticket)
        stream->ticket = draw_ticket(checker, stream, index);
    struct signal *turns = &checker->signals.items[index];
    return turns->count + 1 < stream->ticket ? &turns->waiters : NULL;
}

static void enter_call(struct checker *checker, struct stream *stream, uint32_t index)
{
    struct call *call = &checker->calls.items[index];
    call->members[stream->task->rank].has_begun = true;
    if (!(stream->task->flags & RECORDED_NESTED))
        stream->call = index;
    if (!call->is_declared)
        return;
    if (stream->declared)
        checker->calls.items[stream->declared].doubt =
            "it queues another collective, and data is not followed from one into the other";
    stream->declared = index;
}

void replay_begin(struct checker *checker, struct stream *stream)
{
    const struct recorded_task *task = stream->task;
    struct frame frame = {
        .outer_call = stream->call,
        .outer_declared = stream->declared,
        .turns = turns_of(checker, task),
        .is_outgoing = operator_of(checker, task)->order == ANAX_ORDER_OUTGOING,
    };
    struct signal *turns = &checker->signals.items[frame.turns];
    if (frame.turns && stream->ticket == turns->count + 1)
        signal_observe(checker, stream, turns, turns->count);
    stream->ticket = 0;
    if (stream->opened < stream->openings.count &&
        stream->openings.items[stream->opened].tick == stream->now.tick)
        frame.call = stream->openings.items[stream->opened++].call;
    if (frame.call)
        enter_call(checker, stream, frame.call);
    *VECTOR_ADD(&checker->heap, &stream->frames) = frame;
}

/* A send may wait for its receive. It may also not, so this orders nothing. */
uint32_t *end_obstacle(struct checker *checker, const struct stream *stream)
{
    const struct frame *frame = stream->frames.count ? VECTOR_LAST(&stream->frames) : NULL;
    const struct line *line = &checker->lines.items[frame ? frame->sent_line : 0];
    return frame && line->taken < frame->sent ? &checker->mailboxes.items[line->mailbox].waiters
                                              : NULL;
}

static void leave_call(struct checker *checker, const struct stream *stream, uint32_t index)
{
    struct call *call = &checker->calls.items[index];
    const int size = checker->recording->comms[call->comm].size, rank = stream->task->rank;
    if (rank < 0 || rank >= size || !call->members[rank].has_begun)
        return;
    end_loans(checker, stream, call, rank);
    if (call->is_declared && !checker->has_cause)
        check_result(checker, stream, index, rank);
    if (++call->ended < size)
        return;
    VECTOR_FREE(&call->inputs);
    VECTOR_FREE(&call->outputs);
    call->has_zones = false;
}

void replay_end(struct checker *checker, struct stream *stream)
{
    if (stream->frames.count == 0)
        return;
    const struct frame frame = stream->frames.items[--stream->frames.count];
    if (frame.call)
        leave_call(checker, stream, frame.call);
    stream->call = frame.outer_call;
    stream->declared = frame.outer_declared;
    if (frame.turns)
        signal_raise(checker, &checker->signals.items[frame.turns],
                     stamp_for(checker, stream, NULL));
}
