/* The timeline of a recording. */
#include "tools/trace/reading.h"
#include "tools/trace/timeline.h"

#include <anax/channel.h>
#include <stdlib.h>

enum { DEFAULT_MAX_TASKS = 500000, MOST_DETAILS = 16, NAME_BYTES = 160 };

struct tracer {
    struct reading reading;
    struct timeline timeline;
    uint64_t cut;  /* tasks that begin later are left out */
    uint64_t last; /* where tasks that never ended are drawn to */
    uint64_t left_out;
    /* Of the stream at hand, for each operator in the order of their beginnings. */
    struct ending {
        uint64_t time;
        uint32_t failure;
        bool has_come;
        size_t enclosing; /* its index plus one, or 0 */
    } * endings;
    size_t ending_count, ending_capacity;
};

struct details {
    size_t count;
    struct detail items[MOST_DETAILS];
};

static void add_text(struct details *details, const char *name, const char *text)
{
    if (text && *text)
        details->items[details->count++] = (struct detail){name, text, 0};
}

static void add_number(struct details *details, const char *name, int64_t number)
{
    details->items[details->count++] = (struct detail){name, NULL, number};
}

/* ---- Where the timeline ends ---- */

static uint64_t count_begun(const anax_recording *recording, uint64_t time)
{
    uint64_t begun = 0;
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        uint64_t low = 0, high = recording->streams[i].task_count;
        while (low < high) {
            const uint64_t middle = low + (high - low) / 2;
            if (time_of(recording, i, middle).begin <= time)
                low = middle + 1;
            else
                high = middle;
        }
        begun += low;
    }
    return begun;
}

static void choose_times(struct tracer *tracer, uint64_t max_tasks)
{
    const anax_recording *recording = tracer->reading.recording;
    uint64_t last = 0;
    for (uint32_t i = 0; i < recording->stream_count; i++)
        for (uint64_t task = 0; task < recording->streams[i].task_count; task++)
            last = MAX(last, time_of(recording, i, task).end);
    tracer->last = last + last / 10 + 1; /* a hang is often the last thing to begin */
    tracer->cut = 0;
    for (int bit = floor_log2(tracer->last); bit >= 0; bit--)
        if (count_begun(recording, tracer->cut | UINT64_C(1) << bit) <= max_tasks)
            tracer->cut |= UINT64_C(1) << bit;
}

/* ---- Slices ---- */

static struct track track_of(const struct tracer *tracer, uint32_t stream)
{
    const anax_recording *recording = tracer->reading.recording;
    return (struct track){recording->streams[stream].process, recording->process_count + stream};
}

static const char *verb_of(const struct recorded_task *task)
{
    static const char *const verbs[RECORDED_KINDS] = {
        [RECORDED_MOVE] = "copy",       [RECORDED_BATCH] = "batch",
        [RECORDED_CALL] = "call",       [RECORDED_POST] = "post",
        [RECORDED_TAKE] = "take",       [RECORDED_RECORD] = "record",
        [RECORDED_WAIT] = "wait",       [RECORDED_FLUSH] = "flush",
        [RECORDED_SUBMIT] = "submit",   [RECORDED_DEQUEUE] = "start",
        [RECORDED_REFUSAL] = "refused", [RECORDED_SYNCHRONIZE] = "synchronize",
    };
    if (task->flags & RECORDED_POLLED)
        return "query";
    if (task->flags & RECORDED_DECLARED)
        return task->destination_count ? "store" : "load";
    if (task->source_count > 1 && (task->kind == RECORDED_MOVE || task->kind == RECORDED_TAKE))
        return task->kind == RECORDED_MOVE ? "reduce" : "take and reduce";
    return verbs[task->kind];
}

static void describe_task(const struct tracer *tracer, const struct recorded_task *task,
                          struct details *details)
{
    if (task->peer >= 0) {
        add_number(details, "peer", reading_rank(&tracer->reading, task->comm, task->peer));
        if (task->lane >= 0)
            add_number(details, "lane", task->lane);
        else
            add_text(details, "lane", task->lane == ANAX_LANE_MESSAGE ? "message" : "collective");
    }
    if (task->kind == RECORDED_RECORD || task->kind == RECORDED_WAIT)
        add_number(details, task->flags & RECORDED_EVENT ? "event" : "notify",
                   task->peer >= 0 ? task->index : task->object);
    if (task->bytes)
        add_number(details, "bytes", (int64_t)task->bytes);
    if (task->tag)
        add_number(details, "tag", (int64_t)task->tag);
}

static void describe_operator(const struct tracer *tracer, const struct recorded_task *task,
                              struct details *details)
{
    const anax_recording *recording = tracer->reading.recording;
    const struct recorded_operator *op = recording_operator(recording, task->object);
    add_number(details, "communicator", task->comm);
    add_number(details, "count", (int64_t)op->signature.count);
    if (op->peer >= 0) {
        add_number(details, "peer", reading_rank(&tracer->reading, task->comm, op->peer));
        add_number(details, "tag", (int64_t)op->tag);
    }
    add_text(details, "algorithm", recording_text(recording, op->algorithm));
    if (op->collective >= 0 && op->collective != ANAX_BARRIER)
        add_text(details, "type", anax_dtype_name(op->signature.type));
}

/* `ending` is given for the beginning of an operator. */
static void draw_slice(struct tracer *tracer, uint32_t stream, const struct task_cursor *cursor,
                       const struct ending *ending)
{
    const anax_recording *recording = tracer->reading.recording;
    const struct recorded_task *task = &cursor->task;
    const struct recorded_time time = time_of(recording, stream, cursor->passed - 1);
    const bool has_ended = ending ? ending->has_come : !(task->flags & RECORDED_UNFINISHED);
    const bool is_cut = recording->processes[recording->streams[stream].process].dropped;
    struct details details = {0};
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s%s",
             ending ? name_of_operator(recording_operator(recording, task->object)).text
                    : verb_of(task),
             has_ended ? ""
             : is_cut  ? " (its end was dropped)"
                       : " (never ended)");
    (ending ? describe_operator : describe_task)(tracer, task, &details);
    if (task->number)
        add_number(&details, "number", (int64_t)task->number);
    add_text(&details, "site", recording_text(recording, task->site));
    add_text(&details, "failure",
             recording_text(recording, ending ? ending->failure : task->failure));
    const uint64_t end = !has_ended ? tracer->last : ending ? ending->time : time.end;
    const struct slice slice = {track_of(tracer, stream),
                                name,
                                ending ? "operator" : "task",
                                time.begin,
                                MAX(end, time.begin),
                                details.items,
                                details.count};
    timeline_slice(&tracer->timeline, &slice);
}

/* An arrow starts and ends just inside its tasks, since their neighbours touch them. Between hosts
 * the clocks may put the cause later still. */
static anax_status draw_arrow(void *context, uint32_t stream, const struct task_cursor *cursor)
{
    struct tracer *tracer = context;
    const anax_recording *recording = tracer->reading.recording;
    const struct signal *cause;
    TRY(reading_cause(&tracer->reading, &cursor->task, &cause));
    if (!cause)
        return ANAX_OK;
    const struct recorded_time time = time_of(recording, stream, cursor->passed - 1);
    const struct recorded_time sent = time_of(recording, cause->stream, cause->task);
    const uint64_t start = sent.begin + (sent.end > sent.begin);
    const uint64_t finish = time.end - (time.end > time.begin);
    const char *name = cursor->task.kind == RECORDED_TAKE   ? "post"
                       : cursor->task.kind == RECORDED_WAIT ? "record"
                                                            : "submit";
    if (start <= finish && MAX(sent.begin, time.begin) <= tracer->cut)
        timeline_arrow(&tracer->timeline, name, track_of(tracer, cause->stream), start,
                       track_of(tracer, stream), finish);
    return ANAX_OK;
}

static anax_status find_endings(struct tracer *tracer, uint32_t stream, struct task_cursor *cursor)
{
    size_t open = 0;
    tracer->ending_count = 0;
    for (const struct recorded_task *task; (task = cursor_next(cursor));) {
        if (task->kind == RECORDED_BEGIN) {
            TRY(RESERVE_ITEMS(tracer->endings, tracer->ending_capacity, tracer->ending_count + 1));
            tracer->endings[tracer->ending_count++] = (struct ending){.enclosing = open};
            open = tracer->ending_count;
        } else if (task->kind == RECORDED_END && open) {
            struct ending *ending = &tracer->endings[open - 1];
            open = ending->enclosing;
            *ending =
                (struct ending){time_of(tracer->reading.recording, stream, cursor->passed - 1).end,
                                task->failure, .has_come = true};
        }
    }
    return ANAX_OK;
}

static anax_status draw_tasks(struct tracer *tracer, uint32_t stream, struct task_cursor *cursor)
{
    size_t operators = 0;
    for (const struct recorded_task *task; (task = cursor_next(cursor));) {
        const struct ending *ending =
            task->kind == RECORDED_BEGIN ? &tracer->endings[operators++] : NULL;
        if (task->kind == RECORDED_END)
            continue;
        if (time_of(tracer->reading.recording, stream, cursor->passed - 1).begin > tracer->cut) {
            tracer->left_out++;
            continue;
        }
        draw_slice(tracer, stream, cursor, ending);
    }
    return ANAX_OK;
}

static anax_status pass_over(struct tracer *tracer, uint32_t stream,
                             anax_status (*pass)(struct tracer *, uint32_t, struct task_cursor *))
{
    struct task_cursor cursor;
    TRY(cursor_open(tracer->reading.recording, stream, &cursor));
    const anax_status status = pass(tracer, stream, &cursor);
    cursor_close(&cursor);
    return status;
}

/* ---- Tracks ---- */

static void name_process(struct tracer *tracer, uint32_t index)
{
    const anax_recording *recording = tracer->reading.recording;
    const struct recorded_process *process = &recording->processes[index];
    const int rank = tracer->reading.rank_of_process[index];
    char name[NAME_BYTES], role[32] = "no rank";
    if (rank >= 0)
        snprintf(role, sizeof role, "rank %d", rank);
    snprintf(name, sizeof name, "%s (%s, process %d)", role,
             recording_text(recording, process->host_name), process->pid);
    timeline_name_group(&tracer->timeline, index, name);
}

/* A process may hold several ranks, as threads. */
static anax_status name_stream(struct tracer *tracer, uint32_t index, struct task_cursor *cursor)
{
    const struct reading *reading = &tracer->reading;
    const struct recorded_stream *stream = &reading->recording->streams[index];
    int rank = -1;
    while (rank < 0 && cursor_next(cursor))
        rank = cursor->task.comm == reading->world ? cursor->task.rank : -1;
    char name[NAME_BYTES];
    const int length =
        snprintf(name, sizeof name, "%s %u", stream->is_queue ? "stream" : "thread", index);
    if (rank >= 0)
        snprintf(name + length, sizeof name - (size_t)length, " of rank %d", rank);
    timeline_name_track(&tracer->timeline, track_of(tracer, index), name);
    return ANAX_OK;
}

static anax_status write_trace(struct tracer *tracer, const anax_recording *recording,
                               uint64_t max_tasks, FILE *to)
{
    TRY(reading_open(&tracer->reading, recording, true));
    TRY(timeline_open(&tracer->timeline, to));
    choose_times(tracer, max_tasks);
    for (uint32_t process = 0; process < recording->process_count; process++)
        name_process(tracer, process);
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        TRY(pass_over(tracer, stream, name_stream));
        TRY(pass_over(tracer, stream, find_endings));
        TRY(pass_over(tracer, stream, draw_tasks));
    }
    TRY(visit_tasks(recording, draw_arrow, tracer));
    const struct detail facts[] = {
        {"anax_trace_version", NULL, 1},
        {"events_dropped", NULL, (int64_t)anax_recording_dropped(recording)},
        {"tasks_left_out", NULL, (int64_t)tracer->left_out},
    };
    return timeline_close(&tracer->timeline, facts, LENGTH(facts));
}

anax_status anax_trace_write(const anax_recording *recording, uint64_t max_tasks, FILE *to,
                             uint64_t *left_out)
{
    REQUIRE(to);
    struct tracer tracer = {0};
    const anax_status status =
        write_trace(&tracer, recording, max_tasks ? max_tasks : DEFAULT_MAX_TASKS, to);
    if (left_out)
        *left_out = tracer.left_out;
    reading_close(&tracer.reading);
    free(tracer.endings);
    return status;
}
