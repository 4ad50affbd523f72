#include "tools/recording/scribe.h"

#include "base/dtype.h"

#include <stdlib.h>
#include <string.h>

/* One task on its way into the recording. */
struct draft {
    struct scribe *scribe;
    const struct occasion *occasion;
    struct recorded_task task;
};

anax_status scribe_stream(struct scribe *scribe, uint32_t process, uint64_t id, uint32_t *stream)
{
    uint32_t *known;
    TRY(names_find(&scribe->streams, process, id, &known));
    if (*known == RECORDED_NONE)
        TRY(recording_add_stream(scribe->recording, process, false, known));
    *stream = *known;
    return ANAX_OK;
}

static anax_status name_site(struct scribe *scribe, const char *site, uint32_t *text)
{
    uint32_t *known;
    TRY(names_find(&scribe->sites, (uintptr_t)site, 0, &known));
    if (*known == RECORDED_NONE)
        TRY(recording_add_text(scribe->recording, site, known));
    *text = *known;
    return ANAX_OK;
}

static COLD anax_status add_memory(const struct draft *draft, anax_address_info location,
                                   uint32_t *index)
{
    static const uint32_t kinds[] = {
        [ANAX_MEMORY_ORDINARY] = RECORDED_ORDINARY,   [ANAX_MEMORY_WINDOW] = RECORDED_WINDOW,
        [ANAX_MEMORY_SHAREABLE] = RECORDED_SHAREABLE, [ANAX_MEMORY_VIRTUAL] = RECORDED_BUFFER,
        [ANAX_MEMORY_STACK] = RECORDED_STACK,
    };
    anax_recording *recording = draft->scribe->recording;
    struct recorded_memory memory = {kinds[location.kind], draft->occasion->process,
                                     RECORDED_NONE,        location.rank,
                                     location.name,        location.bytes};
    if (recording->is_virtual && location.rank >= 0) {
        memory.process = (uint32_t)location.rank;
        memory.comm = 0;
    } else if (memory.kind == RECORDED_WINDOW || memory.kind == RECORDED_SHAREABLE) {
        memory.process = RECORDED_NONE; /* until its owner claims it */
    }
    return recording_add_memory(recording, memory, index);
}

static anax_status name_address(const struct draft *draft, const void *address, uint32_t *memory,
                                uint64_t *offset)
{
    struct scribe *scribe = draft->scribe;
    const anax_address_info location = scribe->locate(scribe->context, address);
    const bool is_private =
        location.kind == ANAX_MEMORY_ORDINARY || location.kind == ANAX_MEMORY_STACK;
    const uint32_t owner = is_private ? draft->occasion->process : (uint32_t)location.rank;
    uint32_t *known;
    TRY(names_find(&scribe->memories, location.name, (uint64_t)location.kind << 32 | owner,
                   &known));
    if (*known == RECORDED_NONE)
        TRY(add_memory(draft, location, known));
    *memory = *known;
    *offset = location.offset;
    return ANAX_OK;
}

/* Sources are added before destinations. A NULL source is the payload. */
static anax_status add_operand(struct draft *draft, uint32_t *count, const void *address,
                               anax_dtype type, uint64_t bytes)
{
    struct scribe *scribe = draft->scribe;
    const size_t at = (size_t)draft->task.source_count + draft->task.destination_count;
    TRY(RESERVE_ITEMS(scribe->operands, scribe->operand_capacity, at + 1));
    struct recorded_operand *operand = &scribe->operands[at];
    *operand = (struct recorded_operand){RECORDED_PAYLOAD, (uint8_t)type, .bytes = bytes};
    ++*count;
    return address ? name_address(draft, address, &operand->memory, &operand->offset) : ANAX_OK;
}

static anax_status add_bytes(struct draft *draft, uint32_t *count, const void *address,
                             uint64_t bytes)
{
    return bytes ? add_operand(draft, count, address, ANAX_U8, bytes) : ANAX_OK;
}

static anax_status draft_move(struct draft *draft, const anax_move_spec *move)
{
    struct recorded_task *task = &draft->task;
    task->op = (uint8_t)move->op;
    task->divisor = move->divisor;
    for (int i = 0; move->count && i < move->source_count; i++) {
        const anax_source *from = &move->sources[i];
        TRY(add_operand(draft, &task->source_count, from->address, from->type,
                        dtype_bytes(from->type, move->count)));
    }
    for (int i = 0; move->count && i < move->destination_count; i++) {
        const anax_destination *to = &move->destinations[i];
        TRY(add_operand(draft, &task->destination_count, to->address, to->type,
                        dtype_bytes(to->type, move->count)));
        draft->scribe->operands[move->source_count + i].is_cold = to->flags & ANAX_COLD;
    }
    return ANAX_OK;
}

static anax_status draft_mail(struct draft *draft, const anax_task *seen)
{
    struct recorded_task *task = &draft->task;
    const anax_range payload = seen->payload;
    task->bytes = payload.bytes;
    task->tag = seen->envelope.tag;
    task->total = seen->envelope.total;
    if (seen->kind == ANAX_TASK_POST)
        return add_bytes(draft, &task->source_count, payload.address, payload.bytes);
    if (seen->move)
        return draft_move(draft, seen->move);
    TRY(add_bytes(draft, &task->source_count, NULL, payload.bytes));
    return add_bytes(draft, &task->destination_count, payload.address, payload.bytes);
}

static anax_status draft_call(struct draft *draft, const anax_call_spec *call)
{
    struct recorded_task *task = &draft->task;
    for (int i = 0; i < call->read_count; i++)
        TRY(add_bytes(draft, &task->source_count, call->reads[i].address, call->reads[i].bytes));
    for (int i = 0; i < call->write_count; i++)
        TRY(add_bytes(draft, &task->destination_count, call->writes[i].address,
                      call->writes[i].bytes));
    return ANAX_OK;
}

static anax_status draft_batch(struct draft *draft, const anax_piece *pieces, size_t count)
{
    struct recorded_task *task = &draft->task;
    for (size_t i = 0; i < count; i++) {
        TRY(add_bytes(draft, &task->source_count, pieces[i].from, pieces[i].bytes));
        task->bytes += pieces[i].bytes;
    }
    for (size_t i = 0; i < count; i++)
        TRY(add_bytes(draft, &task->destination_count, pieces[i].to, pieces[i].bytes));
    return ANAX_OK;
}

static anax_status name_layout(const struct draft *draft, const size_t *array, uint32_t *layout)
{
    anax_recording *recording = draft->scribe->recording;
    if (!array)
        return ANAX_OK;
    return intern(&recording->layouts, array,
                  (size_t)recording->comms[draft->task.comm].size * sizeof *array, layout);
}

static anax_status draft_arguments(const struct draft *draft, const anax_task *seen,
                                   struct recorded_operator *op)
{
    const anax_arguments *arguments = seen->arguments;
    op->collective = (int32_t)arguments->collective;
    op->count = arguments->count;
    TRY(name_site(draft->scribe, seen->algorithm, &op->algorithm));
    if (arguments->send)
        TRY(name_address(draft, arguments->send, &op->send_memory, &op->send_offset));
    if (arguments->recv)
        TRY(name_address(draft, arguments->recv, &op->recv_memory, &op->recv_offset));
    TRY(name_layout(draft, arguments->send_counts, &op->send_counts));
    TRY(name_layout(draft, arguments->send_offsets, &op->send_offsets));
    TRY(name_layout(draft, arguments->recv_counts, &op->recv_counts));
    return name_layout(draft, arguments->recv_offsets, &op->recv_offsets);
}

static anax_status draft_operator(struct draft *draft, const anax_task *seen)
{
    const bool has_peer =
        seen->op->order == ANAX_ORDER_OUTGOING || seen->op->order == ANAX_ORDER_INCOMING;
    struct recorded_operator op = {
        .signature = seen->op->signature,
        .order = (int32_t)seen->op->order,
        .peer = has_peer ? seen->op->peer : -1,
        .tag = has_peer ? seen->op->tag : 0,
        .collective = -1,
        .send_memory = RECORDED_NONE,
        .recv_memory = RECORDED_NONE,
        .send_counts = RECORDED_NONE,
        .send_offsets = RECORDED_NONE,
        .recv_counts = RECORDED_NONE,
        .recv_offsets = RECORDED_NONE,
    };
    draft->task.kind = seen->ended ? RECORDED_END : RECORDED_BEGIN;
    if (seen->arguments)
        TRY(draft_arguments(draft, seen, &op));
    return intern(&draft->scribe->recording->operators, &op, sizeof op, &draft->task.object);
}

static anax_status draft_signal(struct draft *draft, const anax_task *seen)
{
    struct scribe *scribe = draft->scribe;
    struct recorded_task *task = &draft->task;
    task->index = (uint8_t)seen->index;
    if (seen->peer >= 0)
        return ANAX_OK;
    if (seen->flags & ANAX_TASK_ON_STREAM) {
        task->kind = task->kind == RECORDED_WAIT ? RECORDED_SYNCHRONIZE : task->kind;
        TRY(scribe_stream(scribe, draft->occasion->process, seen->object, &task->object));
        scribe->recording->streams[task->object].is_queue = true;
        return ANAX_OK;
    }
    uint32_t *known;
    TRY(names_find(&scribe->objects, draft->occasion->process, seen->object, &known));
    if (*known == RECORDED_NONE)
        *known = scribe->recording->object_count++;
    task->object = *known;
    return ANAX_OK;
}

static anax_status draft_details(struct draft *draft, const anax_task *seen)
{
    switch (seen->kind) {
    case ANAX_TASK_MOVE:
        draft->task.bytes = dtype_bytes(seen->move->destinations->type, seen->move->count);
        return draft_move(draft, seen->move);
    case ANAX_TASK_POST:
    case ANAX_TASK_TAKE:
        return draft_mail(draft, seen);
    case ANAX_TASK_CALL:
        return draft_call(draft, seen->call);
    case ANAX_TASK_BATCH:
        return draft_batch(draft, seen->pieces, seen->piece_count);
    case ANAX_TASK_OPERATOR:
        return draft_operator(draft, seen);
    case ANAX_TASK_REFUSAL:
    case ANAX_TASK_TRAITS:
        return ANAX_OK;
    default:
        return draft_signal(draft, seen);
    }
}

static uint8_t flags_of(const anax_task *task, bool is_unfinished)
{
    const uint32_t flags = task->flags;
    return (is_unfinished ? RECORDED_UNFINISHED : 0) |
           (flags & ANAX_TASK_UNTIL ? RECORDED_UNTIL : 0) |
           (flags & ANAX_TASK_ON_EVENT ? RECORDED_EVENT : 0) |
           (flags & ANAX_TASK_POLLED ? RECORDED_POLLED : 0) |
           (flags & ANAX_TASK_NESTED ? RECORDED_NESTED : 0) |
           (flags & ANAX_TASK_DECLARED ? RECORDED_DECLARED : 0);
}

anax_status scribe_task(struct scribe *scribe, const anax_task *task,
                        const struct occasion *occasion)
{
    static const uint8_t kinds[] = {
        [ANAX_TASK_MOVE] = RECORDED_MOVE,       [ANAX_TASK_RECORD] = RECORDED_RECORD,
        [ANAX_TASK_WAIT] = RECORDED_WAIT,       [ANAX_TASK_FLUSH] = RECORDED_FLUSH,
        [ANAX_TASK_POST] = RECORDED_POST,       [ANAX_TASK_TAKE] = RECORDED_TAKE,
        [ANAX_TASK_CALL] = RECORDED_CALL,       [ANAX_TASK_OPERATOR] = RECORDED_BEGIN,
        [ANAX_TASK_BATCH] = RECORDED_BATCH,     [ANAX_TASK_SUBMIT] = RECORDED_SUBMIT,
        [ANAX_TASK_DEQUEUE] = RECORDED_DEQUEUE, [ANAX_TASK_REFUSAL] = RECORDED_REFUSAL,
    };
    if (UNLIKELY(task->kind == ANAX_TASK_TRAITS)) {
        scribe->recording->processes[occasion->process].traits |= (uint32_t)task->number;
        return ANAX_OK;
    }
    if (UNLIKELY((size_t)task->kind >= LENGTH(kinds)))
        return FAIL(ANAX_ERR_UNSUPPORTED, "only a newer libanax-tools knows tasks of kind %d",
                    (int)task->kind);
    struct draft draft = {scribe,
                          occasion,
                          {.kind = kinds[task->kind],
                           .flags = flags_of(task, occasion->is_unfinished),
                           .lane = (int8_t)task->lane,
                           .status = (uint8_t)task->status,
                           .comm = occasion->comm,
                           .rank = task->rank,
                           .peer = task->peer,
                           .object = RECORDED_NONE,
                           .number = task->number}};
    TRY(name_site(scribe, task->site, &draft.task.site));
    if (UNLIKELY(task->status != ANAX_OK))
        TRY(recording_add_text(scribe->recording, occasion->failure, &draft.task.failure));
    TRY(draft_details(&draft, task));
    draft.task.operands = scribe->operands;
    return stream_append(scribe->recording, occasion->stream, &draft.task, occasion->time);
}

void scribe_free(struct scribe *scribe)
{
    names_free(&scribe->sites);
    names_free(&scribe->streams);
    names_free(&scribe->objects);
    names_free(&scribe->memories);
    free(scribe->operands);
}
