/* Runs each stream until it must wait, and again when what it waits for has changed. */
#include "tools/check/findings.h"

#include <stdlib.h>

/* Ticks have 32 bits. */
#define MOST_TASKS (UINT64_C(1) << 31)

/* The last to be woken runs first: two streams that exchange chunks then stay in the cache. */
static void make_ready(struct checker *checker, struct stream *stream)
{
    stream->state = STREAM_READY;
    stream->next = checker->ready;
    checker->ready = stream->id + 1;
}

void wake_streams(struct checker *checker, uint32_t *waiters)
{
    while (*waiters) {
        struct stream *stream = &checker->streams[*waiters - 1];
        *waiters = stream->next;
        make_ready(checker, stream);
    }
}

/* ---- Queued tasks ---- */

static void replay_submit(struct checker *checker, struct stream *stream)
{
    struct stream *target = &checker->streams[stream->task->object];
    if (target->entries.count &&
        !knows(checker, stream, VECTOR_LAST(&target->entries)->stamp.moment))
        report_timing(checker, VECTOR_LAST(&target->entries)->stamp.moment, stream->now,
                      "two threads queue tasks on one stream in no fixed order");
    const struct entry entry = {stamp_for(checker, stream, stream->task), stream->declared,
                                stream->origin,
                                entry_ticket(checker, stream, target->id, stream->task->number)};
    *VECTOR_ADD(&checker->heap, &target->entries) = entry;
    wake_streams(checker, &target->entry_waiters);
}

/* Entries are numbered as they ran, so the replay must submit them in that order. */
static uint32_t *submit_obstacle(struct checker *checker, const struct recorded_task *task)
{
    struct stream *target = &checker->streams[task->object];
    return target->entries.count + 1 < task->number ? &target->entry_waiters : NULL;
}

static void replay_dequeue(struct checker *checker, struct stream *stream)
{
    const struct entry *entry = &stream->entries.items[stream->dequeued++];
    learn_stamp(checker, stream, &entry->stamp);
    clock_release(&checker->clocks, entry->stamp.clock);
    /* What an operator queues elsewhere is part of its call. */
    stream->call = entry->stamp.call;
    stream->declared = entry->declared;
    stream->origin = entry->origin;
    stream->ticket = entry->ticket;
    stream->is_in_entry = true;
}

static uint32_t *synchronize_obstacle(struct checker *checker, const struct recorded_task *task)
{
    struct signal *completions =
        &checker->signals.items[checker->streams[task->object].completions];
    return completions->count < task->number ? &completions->waiters : NULL;
}

static void advance(struct checker *checker, struct stream *stream)
{
    const struct recorded_task *task = stream->task = cursor_next(&stream->cursor);
    if (stream->is_in_entry && stream->frames.count == 0 &&
        (!task || task->kind == RECORDED_DEQUEUE)) {
        stream->is_in_entry = false;
        signal_raise(checker, &checker->signals.items[stream->completions],
                     stamp_for(checker, stream, NULL));
    }
    stream->now.tick++;
    stream->now.site = task ? task->site : 0;
    if (task && task->rank >= 0)
        stream->rank = task->rank;
}

/* ---- One task ---- */

static uint32_t *obstacle(struct checker *checker, struct stream *stream, uint32_t line)
{
    switch (stream->task->kind) {
    case RECORDED_POST:
        return post_obstacle(checker, stream, line);
    case RECORDED_TAKE:
        return take_obstacle(checker, line);
    case RECORDED_WAIT:
        return wait_obstacle(checker, stream);
    case RECORDED_BEGIN:
        return begin_obstacle(checker, stream);
    case RECORDED_END:
        return end_obstacle(checker, stream);
    case RECORDED_SUBMIT:
        return submit_obstacle(checker, stream->task);
    case RECORDED_DEQUEUE:
        return stream->dequeued == stream->entries.count ? &stream->entry_waiters : NULL;
    case RECORDED_SYNCHRONIZE:
        return synchronize_obstacle(checker, stream->task);
    default:
        return NULL;
    }
}

static void replay_task(struct checker *checker, struct stream *stream, uint32_t line)
{
    const struct recorded_task *task = stream->task;
    switch ((enum recorded_kind)task->kind) {
    case RECORDED_MOVE:
        replay_move(checker, stream, NULL);
        break;
    case RECORDED_BATCH:
        replay_batch(checker, stream);
        break;
    case RECORDED_CALL:
        replay_call(checker, stream);
        break;
    case RECORDED_POST:
        replay_post(checker, stream, line);
        break;
    case RECORDED_TAKE:
        replay_take(checker, stream, line);
        break;
    case RECORDED_RECORD:
        replay_record(checker, stream);
        break;
    case RECORDED_WAIT:
        replay_wait(checker, stream);
        break;
    case RECORDED_FLUSH:
        note_landing(checker, stream, wire_to_peer(checker, stream, task), stream->now.tick);
        break;
    case RECORDED_BEGIN:
        replay_begin(checker, stream);
        break;
    case RECORDED_END:
        replay_end(checker, stream);
        break;
    case RECORDED_SUBMIT:
        replay_submit(checker, stream);
        break;
    case RECORDED_DEQUEUE:
        replay_dequeue(checker, stream);
        break;
    case RECORDED_SYNCHRONIZE:
        signal_observe(checker, stream,
                       &checker->signals.items[checker->streams[task->object].completions],
                       task->number);
        break;
    case RECORDED_REFUSAL:
    case RECORDED_KINDS:
        report_refusal(checker, stream);
        break;
    }
}

static enum stream_state replay_stream(struct checker *checker, struct stream *stream)
{
    for (; stream->task; advance(checker, stream)) {
        const struct recorded_task *task = stream->task;
        const bool is_mail = task->kind == RECORDED_POST || task->kind == RECORDED_TAKE;
        const uint32_t line = is_mail ? line_of(checker, task) : 0;
        uint32_t *waiters = obstacle(checker, stream, line);
        if (waiters) {
            stream->next = *waiters;
            *waiters = stream->id + 1;
            return STREAM_BLOCKED;
        }
        if (UNLIKELY(has_failed(task)) && task->kind != RECORDED_REFUSAL) {
            /* A rival may have got what it waited for, or it may have been refused. */
            if (task->kind == RECORDED_WAIT)
                contend_for_record(checker, stream);
            else if (task->kind == RECORDED_TAKE)
                contend_for_letter(checker, stream, line);
            return STREAM_HALTED;
        }
        replay_task(checker, stream, line);
        checker->report->totals.tasks++;
    }
    clock_release(&checker->clocks, stream->clock);
    stream->clock = 0;
    return stream->frames.count ? STREAM_HALTED : STREAM_FINISHED;
}

/* ---- The whole ---- */

static void open_stream(struct checker *checker, struct stream *stream)
{
    cursor_close(&stream->cursor);
    if (cursor_open(checker->recording, stream->id, &stream->cursor) != ANAX_OK)
        heap_give_up(&checker->heap);
}

static void prepare(struct checker *checker)
{
    const anax_recording *recording = checker->recording;
    struct heap *heap = &checker->heap;
    clocks_init(&checker->clocks, heap, recording->stream_count);
    terms_init(&checker->terms, heap);
    checker->reducer.terms = &checker->terms;
    checker->memories = heap_allocate(heap, recording->memory_count, sizeof *checker->memories);
    *VECTOR_ADD(heap, &checker->signals) = (struct signal){0};
    *VECTOR_ADD(heap, &checker->mailboxes) = (struct mailbox){0};
    *VECTOR_ADD(heap, &checker->lines) = (struct line){0};
    *VECTOR_ADD(heap, &checker->wires) = (struct wire){0};
    *VECTOR_ADD(heap, &checker->calls) = (struct call){0};
    *VECTOR_ADD(heap, &checker->letters) = (struct letter){0};
    *VECTOR_ADD(heap, &checker->readers) = (struct reader){0};
    checker->streams = heap_allocate(heap, recording->stream_count, sizeof *checker->streams);
    for (uint32_t id = 0; id < recording->stream_count; id++) {
        struct stream *stream = &checker->streams[id];
        stream->id = stream->origin = stream->now.stream = id;
        stream->process = recording->streams[id].process;
        stream->rank = -1;
        stream->completions = signal_add(checker, SIGNAL_COMPLETIONS);
        checker->signals.items[stream->completions].keeps_stamps = true;
        open_stream(checker, stream);
        survey_stream(checker, stream);
        open_stream(checker, stream);
        advance(checker, stream);
    }
    for (uint32_t id = recording->stream_count; id-- > 0;)
        make_ready(checker, &checker->streams[id]);
}

static void count_participants(const anax_recording *recording, anax_report_totals *totals)
{
    totals->streams = MAX(totals->streams, (int)recording->stream_count);
    totals->ranks = MAX(totals->ranks, (int)recording->process_count);
    for (uint32_t comm = 0; comm < recording->comm_count; comm++)
        totals->ranks = MAX(totals->ranks, recording->comms[comm].size);
}

static void judge(struct checker *checker)
{
    count_participants(checker->recording, &checker->report->totals);
    prepare(checker);
    while (checker->ready) {
        struct stream *stream = &checker->streams[checker->ready - 1];
        checker->ready = stream->next;
        stream->state = replay_stream(checker, stream);
    }
    if (explain_stalls(checker)) {
        check_leftover_records(checker);
        check_leftover_posts(checker);
    }
    findings_finish(checker);
}

static anax_status try_to_judge(struct checker *checker)
{
    jmp_buf escape;
    checker->heap.escape = checker->report->heap.escape = &escape;
    if (setjmp(escape))
        return OUT_OF_MEMORY("the check");
    judge(checker);
    return ANAX_OK;
}

anax_status check_into(anax_report *report, const anax_recording *recording)
{
    if (anax_recording_tasks(recording) >= MOST_TASKS)
        return FAIL(ANAX_ERR_UNSUPPORTED, "the recording has %llu tasks; the limit is 2^31",
                    (unsigned long long)anax_recording_tasks(recording));
    struct checker *checker = calloc(1, sizeof *checker);
    if (!checker)
        return OUT_OF_MEMORY("the check");
    checker->recording = recording;
    checker->report = report;
    const anax_status status = try_to_judge(checker);
    report->heap.escape = NULL;
    for (uint32_t id = 0; checker->streams && id < recording->stream_count; id++)
        cursor_close(&checker->streams[id].cursor);
    cursor_close(&checker->spare_cursor);
    heap_release(&checker->heap);
    free(checker);
    return status;
}
