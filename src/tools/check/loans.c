/* A rank's buffers belong to its caller again once its call has ended, and its scratch window to
 * the next call. So other streams may touch them only between its beginning and its end, whether or
 * not the recording shows what comes before and after. */
#include "tools/check/findings.h"

#include <stdlib.h>

static int compare_zones(const void *a, const void *b)
{
    const struct zone *x = a, *y = b;
    if (x->memory != y->memory)
        return x->memory < y->memory ? -1 : 1;
    return (x->start > y->start) - (x->start < y->start);
}

void sort_zones(zones *list)
{
    for (uint32_t i = 1; i < list->count; i++)
        if (compare_zones(&list->items[i - 1], &list->items[i]) > 0) {
            qsort(list->items, list->count, sizeof *list->items, compare_zones);
            return;
        }
}

uint32_t zone_after(const zones *list, uint32_t memory, uint64_t offset)
{
    uint32_t low = 0, high = list->count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        const struct zone *zone = &list->items[middle];
        if (zone->memory < memory || (zone->memory == memory && zone->end <= offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* One zone for all of a rank's output, with the gaps between its blocks. */
static void add_output_hull(struct checker *checker, struct call *call, int rank)
{
    zones *list = &call->outputs;
    const uint32_t first = list->count;
    add_outputs(checker, call, rank, list);
    for (; list->count > first + 1; list->count--) {
        list->items[first].start = MIN(list->items[first].start, VECTOR_LAST(list)->start);
        list->items[first].end = MAX(list->items[first].end, VECTOR_LAST(list)->end);
    }
    if (list->count > first)
        list->items[first].rank = (uint32_t)rank;
}

void need_zones(struct checker *checker, struct call *call)
{
    if (call->has_zones || call->is_mismatched)
        return;
    call->has_zones = true;
    for (int rank = 0; rank < checker->recording->comms[call->comm].size; rank++) {
        if (call->members[rank].op == RECORDED_NONE)
            continue;
        add_inputs(checker, call, rank, &call->inputs);
        add_output_hull(checker, call, rank);
    }
    sort_zones(&call->inputs);
    sort_zones(&call->outputs);
    for (uint32_t i = 1; i < call->inputs.count; i++)
        if (call->inputs.items[i - 1].memory == call->inputs.items[i].memory &&
            call->inputs.items[i - 1].end > call->inputs.items[i].start)
            call->doubt = "its inputs overlap in memory, so they cannot be told apart";
}

static COLD void report_visit(struct checker *checker, const struct access *access,
                              struct moment limit, bool is_late)
{
    const bool is_scratch = checker->recording->memories[access->memory].kind == RECORDED_SCRATCH;
    struct finding *finding =
        finding_start(checker, ANAX_FINDING_RACE, 2 + is_late, access->moment, limit, NULL);
    finding_say(checker, finding, "a %s of a rank's %s may come %s, while %s still has it",
                access->is_write ? "write" : "read", is_scratch ? "scratch window" : "buffer",
                is_late ? "after its call has ended" : "before its call has begun",
                is_scratch ? "another call" : "the caller");
    finding_set_bytes(checker, finding, access->memory, access->offset, access->bytes);
}

static void visit(struct checker *checker, const struct stream *stream, struct member *host,
                  const struct access *access)
{
    if (host->op == RECORDED_NONE || (host->begin.stream == stream->id && !host->end.tick))
        return;
    if (!host->has_begun || !knows(checker, stream, host->begin)) {
        report_visit(checker, access, host->begin, false);
    } else if (host->end.tick) {
        report_visit(checker, access, host->end, true);
    } else {
        /* A stream's later access of one kind ends after its earlier one. */
        const struct access *last = host->visits.count ? VECTOR_LAST(&host->visits) : NULL;
        host->visits.count -=
            last && last->moment.stream == stream->id && last->wire == access->wire;
        *VECTOR_ADD(&checker->heap, &host->visits) = *access;
    }
}

static void visit_zones(struct checker *checker, const struct stream *stream, struct call *call,
                        const zones *list, const struct access *access)
{
    for (uint32_t i = zone_after(list, access->memory, access->offset);
         i < list->count && list->items[i].memory == access->memory &&
         list->items[i].start < access->offset + access->bytes;
         i++)
        visit(checker, stream, &call->members[list->items[i].rank], access);
}

/* The usual case, which needs no search: a rank uses its own memory, on the stream of its call. */
static bool is_at_home(const struct checker *checker, const struct stream *stream,
                       const struct recorded_memory *memory)
{
    return memory->process == stream->process && checker->recording->is_virtual &&
           !checker->recording->streams[stream->id].is_queue;
}

void check_visit(struct checker *checker, const struct stream *stream, const struct access *access)
{
    const struct recorded_memory *memory = &checker->recording->memories[access->memory];
    if (is_at_home(checker, stream, memory))
        return;
    struct call *call = &checker->calls.items[stream->call];
    if (memory->kind == RECORDED_SCRATCH && stream->call && memory->comm == call->comm &&
        memory->rank >= 0) {
        visit(checker, stream, &call->members[memory->rank], access);
    } else if (stream->declared) {
        call = &checker->calls.items[stream->declared];
        need_zones(checker, call);
        if (call->doubt)
            return;
        visit_zones(checker, stream, call, &call->inputs, access);
        visit_zones(checker, stream, call, &call->outputs, access);
    }
}

void end_loans(struct checker *checker, const struct stream *stream, struct call *call, int rank)
{
    struct member *host = &call->members[rank];
    host->end = stream->now;
    for (uint32_t i = 0; i < host->visits.count; i++) {
        const struct access *access = &host->visits.items[i];
        if (!has_landed(checker, stream, access->moment, access->wire))
            report_visit(checker, access, host->end, true);
    }
    VECTOR_FREE(&host->visits);
}
