#include "tools/check/findings.h"

#include "tools/check/sites.h"

#include <string.h>

enum { MOST_WITNESSES = 16, MOST_NESTING = 64 };

/* In the index of findings, for one that the report had no room for. */
#define LEFT_OUT UINT32_MAX

static const char doubt_of_timing[] = "timing decides what some waits or takes meet";

/* The bytes of a printable character in UTF-8, or 0 if the text starts with anything else. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (*text < 0xc0 || *text >= 0xf8)
        return *text >= ' ' && *text < 0x7f;
    const size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = *text & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* A file name may hold any bytes, but a report is UTF-8 and must not drive a terminal. */
static const char *keep(struct checker *checker, const char *text)
{
    const size_t length = strlen(text);
    char *kept = memcpy(heap_allocate(&checker->report->heap, length + 1, 1), text, length + 1);
    for (char *next = kept; *next;) {
        const size_t step = printable_length((const unsigned char *)next);
        if (step)
            next += step;
        else
            *next++ = '?';
    }
    return kept;
}

/* Only sites are kept during the replay, so the task is looked up again. */
static void describe_moment(struct checker *checker, struct moment moment, struct text *site,
                            struct text *action, struct text *call)
{
    struct task_cursor cursor;
    if (cursor_open(checker->recording, moment.stream, &cursor) != ANAX_OK)
        heap_give_up(&checker->heap);
    uint32_t operators[MOST_NESTING];
    size_t depth = 0;
    const struct recorded_task *task;
    while ((task = cursor_next(&cursor))) {
        if (task->kind == RECORDED_BEGIN && depth++ < MOST_NESTING)
            operators[depth - 1] = task->object;
        if (cursor.passed == moment.tick)
            break;
        depth -= task->kind == RECORDED_END && depth;
    }
    /* A declared collective is launched from one line of Anax, whoever calls it. */
    if (task && !((task->kind == RECORDED_BEGIN || task->kind == RECORDED_END) &&
                  recording_operator(checker->recording, task->object)->collective >= 0))
        describe_site(recording_text(checker->recording, task->site), site);
    if (task)
        describe_task(checker->recording, task, action);
    else
        text_add(action, "has no more tasks");
    for (size_t i = MIN(depth, MOST_NESTING); i-- > 0;) {
        describe_operator(checker->recording, operators[i], call);
        text_add(call, "%s", i ? ", within " : "");
    }
    cursor_close(&cursor);
}

/* Where ranks are threads, a stream is of the rank that it last served, or else serves next. */
static int rank_at(struct checker *checker, struct moment moment)
{
    const anax_recording *recording = checker->recording;
    const int sole = sole_rank_of(recording, recording->streams[moment.stream].process);
    if (sole >= 0)
        return sole;
    struct task_cursor cursor;
    if (cursor_open(recording, moment.stream, &cursor) != ANAX_OK)
        heap_give_up(&checker->heap);
    int rank = -1;
    while ((rank < 0 || cursor.passed < moment.tick) && cursor_next(&cursor))
        rank = cursor.task.rank >= 0 ? cursor.task.rank : rank;
    cursor_close(&cursor);
    return rank;
}

void finding_add_witness(struct checker *checker, struct finding *finding, struct moment moment)
{
    if (!finding || !moment.tick || finding->witnesses.count == MOST_WITNESSES)
        return;
    const anax_recording *recording = checker->recording;
    struct heap *heap = &checker->report->heap;
    struct text site = {0}, action = {0}, call = {0};
    describe_moment(checker, moment, &site, &action, &call);
    anax_witness *witness = heap_allocate(heap, 1, sizeof *witness);
    *witness = (anax_witness){
        .rank = rank_at(checker, moment),
        .stream = stream_name(recording, moment.stream),
        .task = moment.tick - 1,
        .site = keep(checker, site.chars),
        .action = keep(checker, action.chars),
        .call = keep(checker, call.chars),
    };
    *VECTOR_ADD(heap, &finding->witnesses) = witness;
    finding->shown.witnesses = finding->witnesses.items;
    finding->shown.witness_count = (int)finding->witnesses.count;
}

static struct key key_of(anax_finding_kind kind, uint8_t variant, struct moment first,
                         struct moment second, bool has_doubt)
{
    return (struct key){key_pair(kind, (uint32_t)variant << 1 | has_doubt),
                        key_pair(MIN(first.site, second.site), MAX(first.site, second.site))};
}

struct finding *finding_start(struct checker *checker, anax_finding_kind kind, uint8_t variant,
                              struct moment first, struct moment second, const char *doubt)
{
    anax_report *report = checker->report;
    if (!doubt && checker->is_ambiguous && kind != ANAX_FINDING_OUT_OF_BOUNDS)
        doubt = doubt_of_timing;
    const struct key key = key_of(kind, variant, first, second, doubt);
    const uint32_t known = index_get(&checker->findings, key);
    if (known) {
        if (known != LEFT_OUT)
            report->findings.items[known - 1]->shown.occurrences++;
        return NULL;
    }
    if (report->findings.count >= (uint32_t)report->max_findings) {
        index_put(&checker->heap, &checker->findings, key, LEFT_OUT);
        report->totals.findings_left_out++;
        report->has_certain_left_out |= !doubt;
        return NULL;
    }
    struct finding *finding = heap_allocate(&report->heap, 1, sizeof *finding);
    finding->shown = (anax_finding){.kind = kind, .summary = "", .doubt = doubt, .occurrences = 1};
    *VECTOR_ADD(&report->heap, &report->findings) = finding;
    index_put(&checker->heap, &checker->findings, key, report->findings.count);
    finding_add_witness(checker, finding, first);
    finding_add_witness(checker, finding, second);
    return finding;
}

void finding_withdraw(struct checker *checker, anax_finding_kind kind, struct moment moment,
                      bool has_doubt)
{
    const uint32_t known =
        index_get(&checker->findings, key_of(kind, 0, moment, (struct moment){0}, has_doubt));
    if (known && known != LEFT_OUT)
        checker->report->findings.items[known - 1]->withdrawn++;
}

void finding_say(struct checker *checker, struct finding *finding, const char *format, ...)
{
    if (!finding)
        return;
    char summary[2 * ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(summary, sizeof summary, format, arguments);
    va_end(arguments);
    finding->shown.summary = keep(checker, summary);
}

void finding_set_bytes(struct checker *checker, struct finding *finding, uint32_t memory,
                       uint64_t offset, uint64_t bytes)
{
    if (!finding)
        return;
    struct text name = {0};
    describe_memory(checker->recording, memory, &name);
    finding->shown.memory = keep(checker, name.chars);
    finding->shown.offset = offset;
    finding->shown.bytes = bytes;
    finding->has_address = is_named_by_address(&checker->recording->memories[memory]);
}

void report_timing(struct checker *checker, struct moment first, struct moment second,
                   const char *summary)
{
    finding_say(
        checker,
        finding_start(checker, ANAX_FINDING_TIMING, 0, first, second,
                      "other timings may match these tasks differently, and were not judged"),
        "%s", summary);
    checker->is_ambiguous = true;
}

void findings_finish(struct checker *checker)
{
    struct finding **findings = checker->report->findings.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < checker->report->findings.count; i++)
        if (findings[i]->withdrawn < findings[i]->shown.occurrences)
            findings[kept++] = findings[i];
    checker->report->findings.count = kept;
    for (uint32_t i = 0, certain = 0; i < kept; i++) {
        struct finding *finding = findings[i];
        /* The replay may have paired a take with another post than the program did, even before it
         * saw that there were two to choose from. */
        if (checker->is_ambiguous && finding->shown.kind == ANAX_FINDING_MISMATCH)
            finding->shown.doubt = doubt_of_timing;
        if (finding->shown.doubt)
            continue;
        memmove(findings + certain + 1, findings + certain,
                (i - certain) * sizeof(struct finding *));
        findings[certain++] = finding;
    }
}

bool has_certain(const anax_report *report, int kind)
{
    for (uint32_t i = 0; i < report->findings.count; i++) {
        const anax_finding *finding = &report->findings.items[i]->shown;
        if (!finding->doubt && (kind == ANY_KIND || (int)finding->kind == kind))
            return true;
    }
    return false;
}
