/* Compares what a rank holds at the end of a declared collective with what it should. */
#include "base/dtype.h"
#include "tools/check/findings.h"

#include <inttypes.h>

enum variant { WRONG_CONTENTS, STRAY_WRITE, EARLY_EXIT };

/* One rank's end of a call. */
struct ending {
    struct checker *checker;
    const struct stream *stream;
    uint32_t index;
    struct call *call;
    const struct recorded_operator *op;
    int rank, size;
};

/* What some output bytes should hold. */
struct expectation {
    struct addend addend;
    uint64_t position;
};

static struct expectation expect(const struct ending *ending, const struct zone *zone, uint64_t at)
{
    const uint32_t size = (uint32_t)ending->size;
    const uint64_t position = zone->position + at - zone->start;
    if (zone->rank != ALL_RANKS)
        return (struct expectation){{0, 1, zone->rank, zone->rank + 1, 1}, position};
    const uint32_t divisor = ending->op->signature.op == ANAX_AVG ? size : 1;
    return (struct expectation){{0, divisor, 0, size, 1}, position};
}

static bool meets(const struct terms *terms, const struct piece *piece,
                  const struct expectation *expected)
{
    const struct term *term = term_at(terms, piece->term);
    const struct addend *addend = addends_of(terms, piece->term);
    return term->taints == 0 && term->addend_count == 1 && !piece->is_wide &&
           piece->position == expected->position && addend->first == expected->addend.first &&
           addend->end == expected->addend.end && addend->times == 1 &&
           addend->divisor == expected->addend.divisor;
}

/* ---- Saying what is wrong ---- */

enum fault { MISSING = 1, DOUBLED = 2, MISPLACED = 4, MISDIVIDED = 8 };

struct faults {
    uint8_t *of_rank;
    enum fault wanted;
    uint64_t stray_position;
    uint32_t stray_divisor;
};

static bool has_fault(const void *context, int rank)
{
    const struct faults *faults = context;
    return faults->of_rank[rank] & faults->wanted;
}

static void find_faults(const struct ending *ending, const struct piece *piece,
                        const struct expectation *expected, struct faults *faults)
{
    const struct terms *terms = &ending->checker->terms;
    const struct addend *right = &expected->addend;
    for (uint32_t rank = right->first; rank < MIN(right->end, (uint32_t)ending->size); rank++)
        faults->of_rank[rank] = MISSING;
    for (uint32_t i = term_at(terms, piece->term)->addend_count; i-- > 0;) {
        const struct addend *addend = &addends_of(terms, piece->term)[i];
        const uint64_t position = (piece->position >> piece->is_wide) + (uint64_t)addend->distance;
        for (uint32_t rank = addend->first; rank < addend->end; rank++) {
            uint8_t *found = &faults->of_rank[rank];
            if (position != expected->position || rank < right->first || rank >= right->end) {
                *found |= MISPLACED;
                faults->stray_position = position;
                continue;
            }
            *found |= addend->times > 1 || !(*found & MISSING) ? DOUBLED : 0;
            *found &= (uint8_t)~MISSING;
            if (addend->divisor != right->divisor) {
                *found |= MISDIVIDED;
                faults->stray_divisor = addend->divisor;
            }
        }
    }
}

static const char *separator(const struct text *text)
{
    return text->length ? "; " : "";
}

/* Returns whether any rank has the fault. */
static bool add_clause(const struct ending *ending, struct faults *faults, enum fault wanted,
                       const char *verb, struct text *text)
{
    struct text ranks = {0};
    faults->wanted = wanted;
    if (text_add_ranks(&ranks, ending->size, has_fault, faults))
        text_add(text, "%s%s the input of %s", separator(text), verb, ranks.chars);
    return ranks.length != 0;
}

static void describe_faults(const struct ending *ending, const struct piece *piece,
                            const struct expectation *expected, struct text *text)
{
    static const char *const taints[] = {
        "holds data that the recording does not show", "holds bytes that nothing wrote",
        "holds bytes from another call", "is computed with a wrong operator, type or alignment"};
    struct faults faults = {.of_rank =
                                heap_allocate(&ending->checker->heap, (size_t)ending->size, 1)};
    find_faults(ending, piece, expected, &faults);
    /* What is not followed may well hold the inputs that seem to be missing. */
    if (!(term_at(&ending->checker->terms, piece->term)->taints & (TAINT_UNKNOWN | TAINT_GARBLED)))
        add_clause(ending, &faults, MISSING, "lacks", text);
    add_clause(ending, &faults, DOUBLED, "repeats", text);
    if (add_clause(ending, &faults, MISPLACED, "has misplaced", text))
        text_add(text, ", from byte %" PRIu64 " where byte %" PRIu64 " is due",
                 faults.stray_position, expected->position);
    if (add_clause(ending, &faults, MISDIVIDED, "divides", text))
        text_add(text, " by %" PRIu32 " instead of %" PRIu32, faults.stray_divisor,
                 expected->addend.divisor);
    heap_free(faults.of_rank);
    for (unsigned i = 0; i < LENGTH(taints); i++)
        if (term_at(&ending->checker->terms, piece->term)->taints & 1U << i)
            text_add(text, "%s%s", separator(text), taints[i]);
    if (piece->is_wide)
        text_add(text, "%sis still in f32", separator(text));
}

static COLD void report_contents(const struct ending *ending, const struct zone *zone, uint64_t at,
                                 const struct piece *piece)
{
    struct checker *checker = ending->checker;
    const struct span_walk walk = spans_find(&checker->heap, &checker->memories[zone->memory], at);
    const struct span *span = walk_span(&walk);
    const char *doubt = term_at(&checker->terms, piece->term)->taints & TAINT_UNKNOWN
                            ? "what a call task or a plain store writes is not followed"
                            : NULL;
    struct finding *finding =
        finding_start(checker, ANAX_FINDING_WRONG_RESULT, WRONG_CONTENTS,
                      span->call == ending->index ? span->writer : (struct moment){0},
                      ending->stream->now, doubt);
    if (!finding)
        return;
    const struct expectation expected = expect(ending, zone, at);
    const uint64_t first =
        (at - ending->op->recv_offset) >> dtype_shift(ending->op->signature.type);
    const uint64_t last = (at + piece->bytes - 1 - ending->op->recv_offset) >>
                          dtype_shift(ending->op->signature.type);
    struct text faults = {0};
    describe_faults(ending, piece, &expected, &faults);
    struct text elements = {0};
    text_add(&elements, "element%s %" PRIu64, first < last ? "s" : "", first);
    if (first < last)
        text_add(&elements, " to %" PRIu64, last);
    finding_say(checker, finding, "in %s, the output of rank %d %s", elements.chars, ending->rank,
                faults.chars);
    finding_set_bytes(checker, finding, zone->memory, at, piece->bytes);
}

/* ---- The checks ---- */

static void check_output(const struct ending *ending, const struct zone *zone)
{
    struct checker *checker = ending->checker;
    gather_contents(checker, ending->index, zone->memory, zone->start, zone->end - zone->start,
                    &checker->result);
    anax_report_totals *totals = &checker->report->totals;
    totals->largest_bytes = MAX(totals->largest_bytes, zone->end - zone->start);
    uint64_t at = zone->start;
    for (uint32_t i = 0; i < checker->result.count; at += checker->result.items[i++].bytes) {
        const struct expectation expected = expect(ending, zone, at);
        if (!meets(&checker->terms, &checker->result.items[i], &expected))
            report_contents(ending, zone, at, &checker->result.items[i]);
    }
}

static void check_untouched(const struct ending *ending, uint32_t memory, uint64_t start,
                            uint64_t end, const char *what)
{
    struct checker *checker = ending->checker;
    if (start >= end)
        return;
    for (struct span_walk walk = spans_find(&checker->heap, &checker->memories[memory], start);;
         walk_on(&walk)) {
        const struct span *span = walk_span(&walk);
        const uint64_t from = MAX(start, span->start), to = MIN(end, walk_end(&walk));
        if (span->call == ending->index) {
            struct finding *finding = finding_start(checker, ANAX_FINDING_WRONG_RESULT, STRAY_WRITE,
                                                    span->writer, ending->stream->now, NULL);
            finding_say(checker, finding, "the call overwrites %s of rank %d", what, ending->rank);
            finding_set_bytes(checker, finding, memory, from, to - from);
        }
        if (to == end)
            return;
    }
}

/* Within `zone`, only the outputs may have been written. */
static void check_rest(const struct ending *ending, const zones *outputs, const struct zone *zone,
                       const char *what)
{
    uint64_t at = zone->start;
    for (uint32_t i = zone_after(outputs, zone->memory, at);
         i < outputs->count && outputs->items[i].memory == zone->memory &&
         outputs->items[i].start < zone->end;
         at = outputs->items[i++].end)
        check_untouched(ending, zone->memory, at, outputs->items[i].start, what);
    check_untouched(ending, zone->memory, at, zone->end, what);
}

static void check_buffers(const struct ending *ending)
{
    struct checker *checker = ending->checker;
    zones *outputs = &checker->expected, inputs = {0};
    outputs->count = 0;
    add_outputs(checker, ending->call, ending->rank, outputs);
    sort_zones(outputs);
    for (uint32_t i = 0; i < outputs->count; i++) {
        const struct zone *zone = &outputs->items[i];
        check_output(ending, zone);
        if (i > 0)
            check_untouched(ending, zone->memory, zone[-1].end, zone->start,
                            "a gap between the output blocks");
    }
    add_inputs(checker, ending->call, ending->rank, &inputs);
    for (uint32_t i = 0; i < inputs.count; i++)
        check_rest(ending, outputs, &inputs.items[i], "the input");
    VECTOR_FREE(&inputs);
}

static void check_barrier(const struct ending *ending)
{
    for (int rank = 0; rank < ending->size; rank++) {
        const struct member *member = &ending->call->members[rank];
        if (member->has_begun && knows(ending->checker, ending->stream, member->begin))
            continue;
        finding_say(ending->checker,
                    finding_start(ending->checker, ANAX_FINDING_WRONG_RESULT, EARLY_EXIT,
                                  ending->stream->now, member->begin, NULL),
                    "rank %d can leave the barrier before rank %d has entered it", ending->rank,
                    rank);
        return;
    }
}

void check_result(struct checker *checker, const struct stream *stream, uint32_t call_index,
                  int rank)
{
    struct call *call = &checker->calls.items[call_index];
    const struct ending ending = {checker,
                                  stream,
                                  call_index,
                                  call,
                                  recording_operator(checker->recording, call->members[rank].op),
                                  rank,
                                  checker->recording->comms[call->comm].size};
    need_zones(checker, call);
    if (call->doubt) {
        finding_say(checker,
                    finding_start(checker, ANAX_FINDING_WRONG_RESULT, WRONG_CONTENTS, stream->now,
                                  (struct moment){0}, call->doubt),
                    "the result of a call could not be checked");
        return;
    }
    if (ending.op->collective == ANAX_BARRIER)
        check_barrier(&ending);
    else
        check_buffers(&ending);
    checker->report->totals.results += call->ended + 1 == ending.size;
}
