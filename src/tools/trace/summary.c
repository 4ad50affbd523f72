/* Time per operator, and who waited for whom. */
#include "base/dtype.h"
#include "tools/trace/reading.h"
#include "tools/trace/timeline.h"

#include <stdlib.h>
#include <string.h>

#ifdef ANAX_HAVE_JANSSON
#include <jansson.h>
#endif

enum { ROWS_SHOWN = 12 };

/* Calls that share a row. It has no padding. */
struct kind {
    char name[32];
    uint64_t algorithm; /* a text */
    uint64_t bytes;     /* of the count or the block */
};

/* Each rank's part in a call counts as one. Times are nanoseconds. */
struct row {
    struct kind kind;
    uint64_t calls, time, longest, waiting;
};

struct summary {
    struct reading reading;
    struct interned kinds;
    struct row *rows; /* by kind, until they are sorted */
    size_t row_capacity;
    struct pair_sums waits; /* from the rank that waited to the one that it waited for */

    uint32_t stream;
    size_t depth;
    uint64_t begun, waited; /* in the outermost operator */
};

static anax_status count_call(struct summary *summary, const struct recorded_task *task,
                              uint64_t time)
{
    const struct recorded_operator *op =
        recording_operator(summary->reading.recording, task->object);
    const anax_signature *signature = &op->signature;
    struct kind kind = {.algorithm = op->algorithm};
    if ((unsigned)signature->type < DTYPES)
        kind.bytes = dtype_bytes(signature->type, MIN(signature->count, MOST_BYTES));
    copy_printable(kind.name, sizeof kind.name, name_of_operator(op).text, false);
    const uint32_t known = summary->kinds.count;
    uint32_t index;
    TRY(RESERVE_ITEMS(summary->rows, summary->row_capacity, (size_t)known + 1));
    TRY(intern(&summary->kinds, &kind, sizeof kind, &index));
    struct row *row = &summary->rows[index];
    if (index == known)
        *row = (struct row){.kind = kind};
    row->calls++;
    row->time += time;
    row->longest = MAX(row->longest, time);
    row->waiting += summary->waited;
    return ANAX_OK;
}

/* A task waited for as long as what it met had not been sent. The rest is its own work. */
static anax_status count_wait(struct summary *summary, const struct recorded_task *task,
                              struct recorded_time time)
{
    struct reading *reading = &summary->reading;
    const struct signal *cause;
    TRY(reading_cause(reading, task, &cause));
    if (!cause || task->peer < 0)
        return ANAX_OK;
    const uint64_t sent =
        MIN(time_of(reading->recording, cause->stream, cause->task).end, time.end);
    if (sent <= time.begin)
        return ANAX_OK;
    summary->waited += sent - time.begin;
    return pair_sums_add(&summary->waits, reading_runner(reading, summary->stream, task),
                         reading_rank(reading, task->comm, task->peer), sent - time.begin);
}

static anax_status count_task(void *context, uint32_t stream, const struct task_cursor *cursor)
{
    struct summary *summary = context;
    const struct recorded_task *task = &cursor->task;
    const struct recorded_time time =
        time_of(summary->reading.recording, stream, cursor->passed - 1);
    if (cursor->passed == 1) {
        summary->stream = stream;
        summary->depth = 0;
    }
    if (task->kind == RECORDED_BEGIN && summary->depth++ == 0) {
        summary->begun = time.begin;
        summary->waited = 0;
    }
    if (task->kind == RECORDED_END && --summary->depth == 0)
        return count_call(summary, task, time.end - MIN(summary->begun, time.end));
    return count_wait(summary, task, time);
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *x = a, *y = b;
    return (x->time < y->time) - (x->time > y->time);
}

static int compare_waits(const void *a, const void *b)
{
    const struct pair_sum *x = a, *y = b;
    return (x->sum < y->sum) - (x->sum > y->sum);
}

static void print_rest(size_t rows, FILE *to)
{
    if (rows > ROWS_SHOWN)
        fprintf(to, "... and %zu more\n", rows - ROWS_SHOWN);
}

static void print_operators(const struct summary *summary, FILE *to)
{
    if (!summary->rows) {
        fputs("No operator ended.\n", to);
        return;
    }
    fprintf(to, "%-16s %-19s %10s %8s %10s %10s %10s %8s\n", "operator", "algorithm", "bytes",
            "calls", "total_ms", "mean_us", "max_us", "waiting");
    for (size_t i = 0; i < MIN(summary->kinds.count, ROWS_SHOWN); i++) {
        const struct row *row = &summary->rows[i];
        char algorithm[40];
        copy_printable(algorithm, sizeof algorithm,
                       recording_text(summary->reading.recording, (uint32_t)row->kind.algorithm),
                       false);
        fprintf(to, "%-16s %-19s %10llu %8llu %10.3f %10.2f %10.2f %7.0f%%\n", row->kind.name,
                *algorithm ? algorithm : "-", (unsigned long long)row->kind.bytes,
                (unsigned long long)row->calls, (double)row->time / 1e6,
                (double)row->time / 1e3 / (double)row->calls, (double)row->longest / 1e3,
                100 * (double)row->waiting / (double)MAX(row->time, 1));
    }
    print_rest(summary->kinds.count, to);
}

static void print_text(const struct summary *summary, FILE *to)
{
    const uint64_t dropped = anax_recording_dropped(summary->reading.recording);
    print_operators(summary, to);
    if (summary->waits.count)
        fprintf(to, "\n%6s %10s %8s %10s\n", "rank", "waited_for", "waits", "total_ms");
    for (size_t i = 0; summary->waits.rows && i < MIN(summary->waits.count, ROWS_SHOWN); i++) {
        const struct pair_sum *wait = &summary->waits.rows[i];
        fprintf(to, "%6d %10d %8llu %10.3f\n", wait->from, wait->to,
                (unsigned long long)wait->count, (double)wait->sum / 1e6);
    }
    print_rest(summary->waits.count, to);
    if (dropped)
        fprintf(to, "\nThis leaves out %llu events that were dropped.\n",
                (unsigned long long)dropped);
}

#ifdef ANAX_HAVE_JANSSON
static anax_status print_json(const struct summary *summary, FILE *to)
{
    const anax_recording *recording = summary->reading.recording;
    json_t *operators = json_array(), *waits = json_array();
    int failures = 0;
    for (size_t i = 0; summary->rows && i < summary->kinds.count; i++) {
        const struct row *row = &summary->rows[i];
        const uint32_t algorithm = (uint32_t)row->kind.algorithm;
        failures |= json_array_append_new(
            operators,
            json_pack("{so so sI sI sf sf sf}", "operator", json_of_text(row->kind.name),
                      "algorithm",
                      algorithm ? json_of_text(recording_text(recording, algorithm)) : json_null(),
                      "bytes", (json_int_t)row->kind.bytes, "calls", (json_int_t)row->calls,
                      "total_us", (double)row->time / 1e3, "max_us", (double)row->longest / 1e3,
                      "waiting_us", (double)row->waiting / 1e3));
    }
    for (size_t i = 0; summary->waits.rows && i < summary->waits.count; i++) {
        const struct pair_sum *wait = &summary->waits.rows[i];
        failures |= json_array_append_new(
            waits, json_pack("{si si sI sf}", "rank", wait->from, "waited_for", wait->to, "waits",
                             (json_int_t)wait->count, "total_us", (double)wait->sum / 1e3));
    }
    json_t *whole = json_pack("{so so sI}", "operators", operators, "waits", waits,
                              "events_dropped", (json_int_t)anax_recording_dropped(recording));
    failures |=
        !whole || (json_dumpf(whole, to, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) && !ferror(to));
    json_decref(whole);
    fputc('\n', to);
    return failures ? OUT_OF_MEMORY("the summary") : ANAX_OK;
}
#else
static anax_status print_json(const struct summary *summary, FILE *to)
{
    (void)summary, (void)to;
    return FAIL(ANAX_ERR_UNSUPPORTED, "JSON needs Jansson, which this build of Anax lacks");
}
#endif

static anax_status summarize(struct summary *summary, const anax_recording *recording, FILE *to,
                             uint32_t flags)
{
    TRY(reading_open(&summary->reading, recording, true));
    TRY(visit_tasks(recording, count_task, summary));
    if (summary->rows)
        qsort(summary->rows, summary->kinds.count, sizeof *summary->rows, compare_rows);
    if (summary->waits.rows)
        qsort(summary->waits.rows, summary->waits.count, sizeof *summary->waits.rows,
              compare_waits);
    if (flags & ANAX_SUMMARY_JSON)
        TRY(print_json(summary, to));
    else
        print_text(summary, to);
    return finish_writing(to);
}

anax_status anax_trace_summarize(const anax_recording *recording, FILE *to, uint32_t flags)
{
    REQUIRE(to);
    if (flags & ~ANAX_SUMMARY_JSON)
        return REFUSE("the summary has unknown flags %#x", flags);
    struct summary summary = {0};
    const anax_status status = summarize(&summary, recording, to, flags);
    reading_close(&summary.reading);
    interned_free(&summary.kinds);
    pair_sums_free(&summary.waits);
    free(summary.rows);
    return status;
}
