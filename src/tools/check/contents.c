/* Tasks that move data. Within a declared collective they also move its symbolic contents, which
 * mean something only to the call that wrote them. */
#include "tools/check/checker.h"

/* What a span holds for a call that has not written it, outside that call's inputs. */
static uint32_t taint_of_leftover(const struct checker *checker, uint32_t memory,
                                  const struct span *span)
{
    if (takes_plain_stores(checker, memory))
        return TAINT_UNKNOWN;
    if (!span->writer.tick)
        return TAINT_UNSET;
    return term_at(&checker->terms, span->term)->taints & TAINT_UNKNOWN ? TAINT_UNKNOWN
                                                                        : TAINT_STALE;
}

static void gather_inputs(struct checker *checker, const zones *inputs, uint32_t memory,
                          uint64_t at, uint64_t end, uint32_t taint, pieces *contents)
{
    for (uint32_t i = zone_after(inputs, memory, at);
         at < end && i < inputs->count && inputs->items[i].memory == memory &&
         inputs->items[i].start < end;
         i++) {
        const struct zone *zone = &inputs->items[i];
        const uint64_t start = MAX(at, zone->start), stop = MAX(start, MIN(end, zone->end));
        pieces_add(&checker->heap, contents, (struct piece){start - at, .term = taint});
        pieces_add(&checker->heap, contents,
                   (struct piece){stop - start, zone->position + start - zone->start,
                                  term_of_input(&checker->terms, zone->rank), false});
        at = stop;
    }
    pieces_add(&checker->heap, contents, (struct piece){end - at, .term = taint});
}

void gather_contents(struct checker *checker, uint32_t call, uint32_t memory, uint64_t offset,
                     uint64_t bytes, pieces *contents)
{
    const uint64_t end = offset + bytes;
    need_zones(checker, &checker->calls.items[call]);
    contents->count = 0;
    for (struct span_walk walk = spans_find(&checker->heap, &checker->memories[memory], offset);;
         walk_on(&walk)) {
        const struct span *span = walk_span(&walk);
        const uint64_t start = MAX(span->start, offset), stop = MIN(walk_end(&walk), end);
        if (span->call == call)
            pieces_add(
                &checker->heap, contents,
                (struct piece){stop - start, start + span->shift, span->term, span->is_wide});
        else
            gather_inputs(checker, &checker->calls.items[call].inputs, memory, start, stop,
                          taint_of_leftover(checker, memory, span), contents);
        if (stop == end)
            return;
    }
}

static void load_unknown(struct checker *checker, uint64_t bytes)
{
    checker->source.count = 0;
    pieces_add(&checker->heap, &checker->source, (struct piece){bytes, .term = TAINT_UNKNOWN});
}

void load_operand(struct checker *checker, const struct stream *stream,
                  const struct recorded_operand *operand)
{
    if (operand->bytes == 0 || !is_in_bounds(checker, stream, operand)) {
        load_unknown(checker, operand->bytes);
        return;
    }
    note_read(checker, stream, operand);
    if (stream->declared)
        gather_contents(checker, stream->declared, operand->memory, operand->offset, operand->bytes,
                        &checker->source);
}

static void load_payload(struct checker *checker, const struct stream *stream,
                         const struct letter *letter, uint64_t bytes)
{
    if (!letter || letter->declared != stream->declared) {
        load_unknown(checker, bytes);
        return;
    }
    checker->source.count = 0;
    for (uint32_t i = 0; i < letter->piece_count; i++)
        pieces_add(&checker->heap, &checker->source,
                   letter->pieces ? letter->pieces[i] : letter->piece);
}

static void store_operand(struct checker *checker, struct stream *stream,
                          const struct recorded_operand *operand, const pieces *contents)
{
    if (operand->bytes && is_in_bounds(checker, stream, operand))
        note_write(checker, stream, operand, stream->declared ? contents : NULL);
}

static bool is_plain_copy(const struct recorded_task *task)
{
    bool is_plain = task->source_count == 1 && task->divisor <= 1;
    for (uint32_t i = 1; is_plain && i <= task->destination_count; i++)
        is_plain = task->operands[i].type == task->operands[0].type;
    return is_plain;
}

void replay_move(struct checker *checker, struct stream *stream, const struct letter *payload)
{
    const struct recorded_task *task = stream->task;
    struct reducer *reducer = &checker->reducer;
    const bool computes = stream->declared && task->source_count && !is_plain_copy(task);
    if (computes) {
        const anax_signature *signature =
            &recording_operator(checker->recording, checker->calls.items[stream->declared].op)
                 ->signature;
        reducer_start(reducer, signature->type, signature->op);
    }
    for (uint32_t i = 0; i < task->source_count; i++) {
        const struct recorded_operand *source = &task->operands[i];
        if (source->memory == RECORDED_PAYLOAD)
            load_payload(checker, stream, payload, source->bytes);
        else
            load_operand(checker, stream, source);
        if (computes)
            reducer_add(reducer, &checker->source, source->type, task->op);
    }
    if (computes)
        reducer_divide(reducer, task->divisor);
    for (uint32_t i = 0; i < task->destination_count; i++) {
        const struct recorded_operand *destination = &task->operands[task->source_count + i];
        if (computes)
            reducer_store(reducer, destination->type, destination->bytes, &checker->result);
        store_operand(checker, stream, destination, computes ? &checker->result : &checker->source);
    }
}

void replay_batch(struct checker *checker, struct stream *stream)
{
    const struct recorded_task *task = stream->task;
    for (uint32_t i = 0; i < MIN(task->source_count, task->destination_count); i++) {
        const struct recorded_operand *from = &task->operands[i], *to = from + task->source_count;
        load_operand(checker, stream, from);
        if (to->memory != from->memory || to->offset != from->offset)
            store_operand(checker, stream, to, &checker->source);
    }
}

void replay_call(struct checker *checker, struct stream *stream)
{
    const struct recorded_task *task = stream->task;
    for (uint32_t i = 0; i < task->source_count; i++)
        load_operand(checker, stream, &task->operands[i]);
    for (uint32_t i = 0; i < task->destination_count; i++)
        store_operand(checker, stream, &task->operands[task->source_count + i], NULL);
}
