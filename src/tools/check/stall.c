/* Why the replay stopped short: a deadlock, a failure, or a recording that ends too early.
 *
 * Each blocked stream points to the stream that would have to answer it. Following those pointers
 * leads round a cycle, to a wait that nothing answers, or to a stream whose future is not known. */
#include "tools/check/findings.h"

#include <inttypes.h>
#include <string.h>

#define NO_STREAM UINT32_MAX

struct stall {
    uint32_t answerer; /* or NO_STREAM */
    uint32_t process;  /* that should answer, or RECORDED_NONE */
    bool is_open;      /* that process may have more to do than the recording shows */
    uint32_t visit;    /* 1 + the stream from which the search came here */
};

struct inquiry {
    struct checker *checker;
    struct stall *stalls;
    struct index answerers; /* 1 + the first stream that has yet to answer a need */
};

enum need { NEED_SIGNAL, NEED_POST, NEED_TAKE, NEED_ENTRY, NEED_TURN };

static struct key need_of(enum need need, uint32_t what, uint64_t number)
{
    return (struct key){key_pair(need, what), number};
}

/* ---- Who could answer ---- */

static void offer(struct inquiry *inquiry, const struct stream *stream, struct key need)
{
    if (!index_get(&inquiry->answerers, need))
        index_put(&inquiry->checker->heap, &inquiry->answerers, need, stream->id + 1);
}

static uint32_t mailbox_of_line(const struct checker *checker, uint32_t line)
{
    return checker->lines.items[line].mailbox;
}

static void offer_task(struct inquiry *inquiry, const struct stream *stream,
                       const struct recorded_task *task)
{
    struct checker *checker = inquiry->checker;
    if (task->kind == RECORDED_RECORD) {
        offer(inquiry, stream, need_of(NEED_SIGNAL, signal_of(checker, task), 0));
    } else if (task->kind == RECORDED_POST) {
        offer(inquiry, stream, need_of(NEED_POST, line_of(checker, task), 0));
    } else if (task->kind == RECORDED_TAKE) {
        const uint32_t line = line_of(checker, task);
        offer(inquiry, stream, need_of(NEED_TAKE, mailbox_of_line(checker, line), line));
        offer(inquiry, stream, need_of(NEED_TAKE, mailbox_of_line(checker, line), 0));
    } else if (task->kind == RECORDED_SUBMIT) {
        offer(inquiry, stream, need_of(NEED_ENTRY, task->object, task->number));
    } else if (task->kind == RECORDED_BEGIN && task->number) {
        offer(inquiry, stream, need_of(NEED_TURN, turns_of(checker, task), task->number));
    }
}

/* Notes what a stream would do if it went on. */
static void offer_rest(struct inquiry *inquiry, const struct stream *stream)
{
    struct checker *checker = inquiry->checker;
    for (uint32_t i = 0; i < stream->frames.count; i++) {
        const uint32_t turns = stream->frames.items[i].turns;
        offer(inquiry, stream, need_of(NEED_TURN, turns, checker->signals.items[turns].count + 1));
    }
    struct task_cursor *cursor = &checker->spare_cursor;
    if (cursor_open(checker->recording, stream->id, cursor) != ANAX_OK)
        heap_give_up(&checker->heap);
    for (const struct recorded_task *task; (task = cursor_next(cursor));)
        if (cursor->passed >= stream->now.tick)
            offer_task(inquiry, stream, task);
    cursor_close(cursor);
}

static struct key need_of_stream(struct checker *checker, const struct stream *stream)
{
    const struct recorded_task *task = stream->task;
    uint32_t index;
    switch (task->kind) {
    case RECORDED_WAIT:
        return need_of(NEED_SIGNAL, signal_of(checker, task), 0);
    case RECORDED_TAKE:
        return need_of(NEED_POST, line_of(checker, task), 0);
    case RECORDED_POST:
        index = line_of(checker, task);
        return need_of(NEED_TAKE, mailbox_of_line(checker, index), 0);
    case RECORDED_END:
        index = VECTOR_LAST(&stream->frames)->sent_line;
        return need_of(NEED_TAKE, mailbox_of_line(checker, index), index);
    case RECORDED_BEGIN:
        index = turns_of(checker, task);
        return need_of(NEED_TURN, index, checker->signals.items[index].count + 1);
    default:
        index = task->kind == RECORDED_SUBMIT ? task->object : stream->id;
        return need_of(NEED_ENTRY, index, checker->streams[index].entries.count + 1);
    }
}

static int awaited_peer(const struct checker *checker, const struct recorded_task *task)
{
    return task->kind == RECORDED_END ? recording_operator(checker->recording, task->object)->peer
                                      : task->peer;
}

static uint32_t awaited_process(const struct checker *checker, const struct stream *stream)
{
    const struct recorded_task *task = stream->task;
    const int peer = awaited_peer(checker, task);
    if (peer < 0 || task->comm == RECORDED_NONE ||
        peer >= checker->recording->comms[task->comm].size)
        return stream->process;
    return checker->recording->comms[task->comm].process_of_rank[peer];
}

/* Whether a stream may go on to tasks that the recording does not hold, without anybody's help. */
static bool may_go_on(const struct checker *checker, const struct stream *stream)
{
    if (stream->state != STREAM_FINISHED)
        return stream->state == STREAM_HALTED;
    return is_cut_short(checker, stream->process) &&
           (!checker->recording->streams[stream->id].is_queue ||
            stream->dequeued < stream->entries.count);
}

/* In a program that hung, the answer is among the tasks that never ran. So any stream of the right
 * process that is held up will do. */
static void ask_process(const struct checker *checker, const struct stream *asker,
                        struct stall *stall)
{
    const anax_recording *recording = checker->recording;
    stall->is_open =
        stall->process == RECORDED_NONE || recording->processes[stall->process].dropped;
    for (uint32_t id = 0; id < recording->stream_count; id++) {
        const struct stream *stream = &checker->streams[id];
        if (stream->process != stall->process || stream == asker)
            continue;
        stall->is_open |= may_go_on(checker, stream);
        if (stream->state == STREAM_BLOCKED && stall->answerer == NO_STREAM &&
            (has_failed(stream->task) || is_cut_short(checker, stream->process) ||
             recording->status != ANAX_OK))
            stall->answerer = id;
    }
}

static void find_answerer(struct inquiry *inquiry, const struct stream *stream)
{
    struct checker *checker = inquiry->checker;
    struct stall *stall = &inquiry->stalls[stream->id];
    stall->process = awaited_process(checker, stream);
    stall->answerer = stream->task->kind == RECORDED_SYNCHRONIZE
                          ? stream->task->object
                          : index_get(&inquiry->answerers, need_of_stream(checker, stream)) - 1;
    if (stall->answerer == NO_STREAM)
        ask_process(checker, stream, stall);
    else
        stall->is_open = checker->streams[stall->answerer].state != STREAM_BLOCKED;
}

/* ---- Deadlocks ---- */

static const char *note_on_promises(const struct stream *stream)
{
    if (stream->task->kind == RECORDED_END)
        return "; a send may wait for its receive, even if a short one did not this time";
    if (stream->task->kind == RECORDED_POST)
        return "; a mailbox need hold only 32 posts, and three of the largest size";
    return "";
}

static void report_cycle(const struct inquiry *inquiry, uint32_t member)
{
    struct checker *checker = inquiry->checker;
    uint32_t first = member, length = 0;
    const char *note = "";
    for (uint32_t id = member; length == 0 || id != member; id = inquiry->stalls[id].answerer) {
        first = MIN(first, id);
        note = *note ? note : note_on_promises(&checker->streams[id]);
        length++;
    }
    const uint32_t second = inquiry->stalls[first].answerer;
    struct finding *finding =
        finding_start(checker, ANAX_FINDING_DEADLOCK, 0, checker->streams[first].now,
                      length > 1 ? checker->streams[second].now : (struct moment){0}, NULL);
    if (length == 1)
        finding_say(checker, finding, "a stream waits for one of its own later tasks%s", note);
    else
        finding_say(checker, finding, "%" PRIu32 " streams each wait for the next, in a cycle%s",
                    length, note);
    for (uint32_t id = inquiry->stalls[second].answerer; id != first;
         id = inquiry->stalls[id].answerer)
        finding_add_witness(checker, finding, checker->streams[id].now);
}

static void report_unanswered(const struct inquiry *inquiry, const struct stream *stream)
{
    struct checker *checker = inquiry->checker;
    const struct stall *stall = &inquiry->stalls[stream->id];
    struct finding *finding = finding_start(
        checker, ANAX_FINDING_DEADLOCK, 1, stream->now, (struct moment){0},
        stall->is_open ? "the answer may be among tasks that were never recorded" : NULL);
    const int peer = awaited_peer(checker, stream->task);
    const int rank = peer >= 0 ? rank_name(checker->recording, stream->task->comm, peer)
                               : sole_rank_of(checker->recording, stall->process);
    if (stall->is_open)
        finding_say(checker, finding, "nothing in the recording answers a wait");
    else if (rank < 0)
        finding_say(checker, finding, "nothing answers a wait");
    else
        finding_say(checker, finding, "nothing answers a wait: rank %d never does%s", rank,
                    note_on_promises(stream));
}

static void follow(struct inquiry *inquiry, uint32_t start, bool blames_waits)
{
    uint32_t id = start;
    for (; !inquiry->stalls[id].visit; id = inquiry->stalls[id].answerer) {
        struct stall *stall = &inquiry->stalls[id];
        stall->visit = start + 1;
        if (stall->is_open || stall->answerer == NO_STREAM) {
            if (blames_waits)
                report_unanswered(inquiry, &inquiry->checker->streams[id]);
            return;
        }
    }
    if (inquiry->stalls[id].visit == start + 1)
        report_cycle(inquiry, id);
}

static void find_deadlocks(struct checker *checker, bool blames_waits)
{
    const uint32_t count = checker->recording->stream_count;
    struct inquiry inquiry = {
        checker, heap_allocate(&checker->heap, count, sizeof(struct stall)), {0}};
    for (uint32_t id = 0; id < count; id++)
        if (checker->streams[id].state != STREAM_FINISHED)
            offer_rest(&inquiry, &checker->streams[id]);
    for (uint32_t id = 0; id < count; id++)
        if (checker->streams[id].state == STREAM_BLOCKED)
            find_answerer(&inquiry, &checker->streams[id]);
    for (uint32_t id = 0; id < count; id++)
        if (checker->streams[id].state == STREAM_BLOCKED)
            follow(&inquiry, id, blames_waits);
}

/* ---- Failures ---- */

void report_refusal(struct checker *checker, const struct stream *stream)
{
    const char *reason = recording_text(checker->recording, stream->task->failure);
    const anax_finding_kind kind =
        strstr(reason, "out of the bounds") ? ANAX_FINDING_OUT_OF_BOUNDS : ANAX_FINDING_FAILURE;
    finding_say(checker, finding_start(checker, kind, 0, stream->now, (struct moment){0}, NULL),
                "%s", reason);
    checker->has_cause |= stream->frames.count || checker->recording->is_virtual;
}

/* Such a failure only passes on what happened elsewhere, or what a deadlock leads to. */
static bool is_echo(anax_status status)
{
    return status == ANAX_ERR_MISMATCH || status == ANAX_ERR_TIMEOUT || status == ANAX_ERR_PEER;
}

static void report_failure(struct checker *checker, struct moment moment, anax_status status,
                           uint32_t text)
{
    const char *reason = recording_text(checker->recording, text);
    const bool is_timing =
        !checker->recording->is_virtual && is_echo(status) && status != ANAX_ERR_MISMATCH;
    finding_say(checker,
                finding_start(
                    checker, ANAX_FINDING_FAILURE, 0, moment, (struct moment){0},
                    is_timing ? "a peer was late or gone, and what follows is not recorded" : NULL),
                "%s", *reason ? reason : anax_status_name(status));
    checker->has_cause = true;
}

/* Reports one failure, and prefers one that is not an abort: the others follow from it. */
static void report_first_failure(struct checker *checker, bool takes_echoes)
{
    const anax_recording *recording = checker->recording;
    const struct stream *first = NULL;
    for (uint32_t id = 0; id < recording->stream_count; id++) {
        const struct stream *stream = &checker->streams[id];
        const anax_status status = stream->task ? stream->task->status : ANAX_OK;
        if (stream->state == STREAM_HALTED && status != ANAX_OK &&
            (takes_echoes || !is_echo(status)) &&
            (!first || (first->task->status == ANAX_ERR_ABORTED && status != ANAX_ERR_ABORTED)))
            first = stream;
    }
    const bool has_job_failed =
        recording->status != ANAX_OK && (takes_echoes || !is_echo(recording->status));
    if (first && !(has_job_failed && first->task->status == ANAX_ERR_ABORTED))
        report_failure(checker, first->now, first->task->status, first->task->failure);
    else if (has_job_failed)
        report_failure(checker, (struct moment){0}, recording->status, recording->failure);
}

bool explain_stalls(struct checker *checker)
{
    const struct stream *stuck = NULL;
    for (uint32_t id = 0; !stuck && id < checker->recording->stream_count; id++)
        stuck = checker->streams[id].state != STREAM_FINISHED ? &checker->streams[id] : NULL;
    if (!checker->has_cause)
        report_first_failure(checker, false);
    if (stuck)
        find_deadlocks(checker, !checker->has_cause);
    if (!checker->has_cause && !has_certain(checker->report, ANAX_FINDING_DEADLOCK))
        report_first_failure(checker, true);
    const bool has_gaps = report_gaps(checker);
    if (stuck && checker->report->findings.count == 0)
        report_cut_stream(checker, stuck);
    return !stuck && !has_gaps && !checker->has_cause;
}
