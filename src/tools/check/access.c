/* Races. Each span keeps its last write and the reads since, and a new access must come after those
 * that it conflicts with. Older ones need no look: they came before these, or were reported. */
#include "tools/check/findings.h"

#include <inttypes.h>

/* ---- Writes to other processes ---- */

uint32_t wire_to_peer(const struct checker *checker, const struct stream *stream,
                      const struct recorded_task *task)
{
    if (!stream->has_wires || task->peer < 0)
        return 0;
    const uint32_t process = checker->recording->comms[task->comm].process_of_rank[task->peer];
    return index_get(&checker->names, name_of(NAME_WIRE, stream->id, 0, process));
}

static uint32_t write_on_wire(struct checker *checker, struct stream *stream, uint32_t memory)
{
    const uint32_t owner = checker->recording->memories[memory].process;
    if (owner == stream->process || owner == RECORDED_NONE)
        return 0;
    const struct key name = name_of(NAME_WIRE, stream->id, 0, owner);
    uint32_t wire = index_get(&checker->names, name);
    if (!wire) {
        wire = checker->wires.count;
        *VECTOR_ADD(&checker->heap, &checker->wires) = (struct wire){0};
        index_put(&checker->heap, &checker->names, name, wire);
        stream->has_wires = true;
    }
    checker->wires.items[wire].written = stream->now.tick;
    return wire;
}

void note_landing(struct checker *checker, const struct stream *stream, uint32_t wire_index,
                  uint32_t written)
{
    if (!wire_index)
        return;
    struct wire *wire = &checker->wires.items[wire_index];
    uint32_t at = 0;
    while (at < wire->observers.count && wire->observers.items[at].stream != stream->id)
        at++;
    if (at == wire->observers.count)
        *VECTOR_ADD(&checker->heap, &wire->observers) = (struct observer){.stream = stream->id};
    struct observer *observer = &wire->observers.items[at];
    written = MIN(written, wire->written);
    if (observer->landings.count == 0 || VECTOR_LAST(&observer->landings)->written < written)
        *VECTOR_ADD(&checker->heap, &observer->landings) =
            (struct landing){written, stream->now.tick};
}

/* The first task at which the observer knew that the write had landed; tick 0 if it does not yet.
 */
static uint32_t first_sight(const struct observer *observer, uint32_t write)
{
    uint32_t low = 0, high = observer->landings.count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (observer->landings.items[middle].written < write)
            low = middle + 1;
        else
            high = middle;
    }
    return low < observer->landings.count ? observer->landings.items[low].tick : 0;
}

bool has_landed(const struct checker *checker, const struct stream *stream, struct moment moment,
                uint32_t wire_index)
{
    if (!wire_index || moment.stream == stream->id)
        return knows(checker, stream, moment);
    const struct wire *wire = &checker->wires.items[wire_index];
    for (uint32_t i = 0; i < wire->observers.count; i++) {
        const struct observer *observer = &wire->observers.items[i];
        const struct moment sight = {observer->stream, first_sight(observer, moment.tick), 0};
        if (sight.tick && knows(checker, stream, sight))
            return true;
    }
    return false;
}

/* ---- Findings ---- */

static bool is_window(const struct recorded_memory *memory)
{
    return memory->kind == RECORDED_WINDOW || memory->kind == RECORDED_SCRATCH;
}

bool takes_plain_stores(const struct checker *checker, uint32_t memory)
{
    const struct recorded_memory *recorded = &checker->recording->memories[memory];
    return is_named_by_address(recorded) ||
           (!checker->recording->is_virtual && recorded->kind != RECORDED_SCRATCH);
}

/* Threads have locks and joins of their own, and an allocator that hands memory from one to
 * another. Only threads that are different ranks are expected to share a window by tasks alone. */
static const char *doubt_of_race(const struct checker *checker, const struct stream *stream,
                                 struct moment earlier, uint32_t memory)
{
    const struct stream *other = &checker->streams[earlier.stream];
    if (other->process != stream->process || other->origin == stream->origin ||
        (other->rank != stream->rank && other->rank >= 0 && stream->rank >= 0 &&
         is_window(&checker->recording->memories[memory])))
        return NULL;
    return "they come from two threads of one process, whose own locks are not recorded";
}

/* The items of a batch are copied in no promised order, although they are one task. */
static bool is_of_this_batch(const struct stream *stream, struct moment moment)
{
    return moment.tick == stream->now.tick && moment.stream == stream->id &&
           stream->task->kind == RECORDED_BATCH;
}

static bool follows(const struct checker *checker, const struct stream *stream,
                    struct moment moment, uint32_t wire)
{
    return has_landed(checker, stream, moment, wire) && !is_of_this_batch(stream, moment);
}

static COLD void report_race(struct checker *checker, const struct stream *stream,
                             const struct access *access, const struct span_walk *walk,
                             struct moment earlier, bool was_write)
{
    const bool is_in_flight = was_write && knows(checker, stream, earlier);
    const bool is_one_batch = is_of_this_batch(stream, earlier);
    struct finding *finding =
        finding_start(checker, ANAX_FINDING_RACE, is_in_flight, earlier,
                      is_one_batch ? (struct moment){0} : stream->now,
                      doubt_of_race(checker, stream, earlier, access->memory));
    /* The bytes looked unwritten only because the replay happened to take the read first. */
    if (!was_write && !walk_span(walk)->writer.tick &&
        is_window(&checker->recording->memories[access->memory]))
        finding_withdraw(checker, ANAX_FINDING_UNWRITTEN_READ, earlier,
                         takes_plain_stores(checker, access->memory));
    const char *later = access->is_write ? "write" : "read";
    if (is_one_batch)
        finding_say(checker, finding, "an item of a batch writes bytes that another %s",
                    was_write && access->is_write ? "writes" : "reads");
    else if (is_in_flight)
        finding_say(checker, finding,
                    "a write to a peer may land after a later %s; it needs a flush, or a record or "
                    "a post to that same peer",
                    later);
    else if (was_write && access->is_write)
        finding_say(checker, finding, "nothing orders two writes to the same bytes");
    else
        finding_say(checker, finding, "nothing orders a %s and a %s of the same bytes",
                    was_write ? "write" : "read", later);
    const uint64_t start = MAX(walk_span(walk)->start, access->offset);
    finding_set_bytes(checker, finding, access->memory, start,
                      MIN(walk_end(walk), access->offset + access->bytes) - start);
}

static COLD void report_unwritten(struct checker *checker, const struct access *access,
                                  const struct span_walk *walk)
{
    struct finding *finding = finding_start(
        checker, ANAX_FINDING_UNWRITTEN_READ, 0, access->moment, (struct moment){0},
        takes_plain_stores(checker, access->memory)
            ? "the program may have written them itself; anax_declare_store shows that"
            : NULL);
    finding_say(checker, finding, "a task reads bytes of a window that nothing has written before");
    const uint64_t start = walk_span(walk)->start;
    finding_set_bytes(checker, finding, access->memory, start, walk_end(walk) - start);
}

bool is_in_bounds(struct checker *checker, const struct stream *stream,
                  const struct recorded_operand *operand)
{
    const struct recorded_memory *memory = &checker->recording->memories[operand->memory];
    const uint64_t limit = is_named_by_address(memory) ? INT64_MAX : memory->bytes;
    if (LIKELY(operand->bytes <= limit && operand->offset <= limit - operand->bytes))
        return true;
    struct finding *finding = finding_start(checker, ANAX_FINDING_OUT_OF_BOUNDS, 0, stream->now,
                                            (struct moment){0}, NULL);
    finding_say(checker, finding, "a task reaches outside memory of %" PRIu64 " bytes", limit);
    finding_set_bytes(checker, finding, operand->memory, operand->offset, operand->bytes);
    return false;
}

/* ---- Lists of readers ---- */

static uint32_t share_readers(struct checker *checker, uint32_t list)
{
    checker->readers.items[list].users += list != 0;
    return list;
}

static void release_readers(struct checker *checker, uint32_t list)
{
    while (list && --checker->readers.items[list].users == 0) {
        const uint32_t next = checker->readers.items[list].next;
        checker->readers.items[list].next = checker->spare_readers;
        checker->spare_readers = list;
        list = next;
    }
}

/* The new list has no user yet. It leaves out the latest readers that came before this one. */
static uint32_t with_reader(struct checker *checker, const struct stream *stream, uint32_t list)
{
    while (list && knows(checker, stream, checker->readers.items[list].moment))
        list = checker->readers.items[list].next;
    uint32_t made = checker->spare_readers;
    if (made) {
        checker->spare_readers = checker->readers.items[made].next;
    } else {
        made = checker->readers.count;
        (void)VECTOR_ADD(&checker->heap, &checker->readers);
    }
    checker->readers.items[made] = (struct reader){stream->now, share_readers(checker, list), 0};
    return made;
}

/* ---- Accesses ---- */

static void cut(struct checker *checker, struct span_walk *walk, uint64_t offset)
{
    walk_cut(&checker->heap, walk, offset);
    share_readers(checker, walk_span(walk)->readers);
}

/* Makes spans start and end with the range, and goes to the first of them. */
static struct span_walk isolate(struct checker *checker, uint32_t memory, uint64_t start,
                                uint64_t end)
{
    struct spans *spans = &checker->memories[memory];
    struct span_walk walk = spans_find(&checker->heap, spans, start);
    if (walk_span(&walk)->start < start)
        cut(checker, &walk, start);
    struct span_walk last = walk;
    while (walk_end(&last) < end)
        walk_on(&last);
    if (walk_end(&last) == end)
        return walk;
    const uint32_t rows = spans->rows.count;
    cut(checker, &last, end);
    return spans->rows.count == rows ? walk : spans_find(&checker->heap, spans, start);
}

void note_read(struct checker *checker, const struct stream *stream,
               const struct recorded_operand *operand)
{
    const struct access access = {stream->now,   0, operand->memory, false, operand->offset,
                                  operand->bytes};
    const uint64_t end = access.offset + access.bytes;
    check_visit(checker, stream, &access);
    uint32_t old_list = 0, new_list = 0;
    for (struct span_walk walk = isolate(checker, access.memory, access.offset, end);;
         walk_on(&walk)) {
        struct span *span = walk_span(&walk);
        if (!span->writer.tick) {
            if (is_window(&checker->recording->memories[access.memory]))
                report_unwritten(checker, &access, &walk);
        } else if (!follows(checker, stream, span->writer, span->wire)) {
            report_race(checker, stream, &access, &walk, span->writer, true);
        }
        if (!new_list || span->readers != old_list)
            new_list = with_reader(checker, stream, old_list = span->readers);
        span->readers = share_readers(checker, new_list);
        release_readers(checker, old_list);
        if (walk_end(&walk) == end)
            return;
    }
}

static void check_overwrite(struct checker *checker, const struct stream *stream,
                            const struct access *access, struct span_walk walk)
{
    for (uint32_t checked = 0;; walk_on(&walk)) {
        const struct span *span = walk_span(&walk);
        if (!follows(checker, stream, span->writer, span->wire))
            report_race(checker, stream, access, &walk, span->writer, true);
        for (uint32_t list = span->readers == checked ? 0 : span->readers; list;
             list = checker->readers.items[list].next)
            if (!follows(checker, stream, checker->readers.items[list].moment, 0))
                report_race(checker, stream, access, &walk, checker->readers.items[list].moment,
                            false);
        checked = span->readers;
        release_readers(checker, span->readers);
        if (walk_end(&walk) == access->offset + access->bytes)
            return;
    }
}

void note_write(struct checker *checker, struct stream *stream,
                const struct recorded_operand *operand, const pieces *contents)
{
    const struct access access = {stream->now,     write_on_wire(checker, stream, operand->memory),
                                  operand->memory, true,
                                  operand->offset, operand->bytes};
    const uint64_t end = access.offset + access.bytes;
    check_visit(checker, stream, &access);
    struct span_walk walk = isolate(checker, access.memory, access.offset, end);
    check_overwrite(checker, stream, &access, walk);
    walk_join(&walk, end);
    *walk_span(&walk) = (struct span){access.offset, stream->now, access.wire,
                                      .call = stream->declared, .term = TAINT_UNKNOWN};
    uint64_t at = access.offset;
    for (uint32_t i = 0; contents && i < contents->count && at < end; i++) {
        if (i > 0)
            walk_cut(&checker->heap, &walk, at);
        struct span *span = walk_span(&walk);
        span->term = contents->items[i].term;
        span->is_wide = contents->items[i].is_wide;
        span->shift = contents->items[i].position - at;
        at += contents->items[i].bytes;
    }
}
