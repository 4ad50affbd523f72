/* What readers of a recording may take for granted. */
#include "base/dtype.h"
#include "tools/recording/files.h"

#include <anax/channel.h>
#include <stdlib.h>

/* A few bytes of repeats could stand for any number. */
#define MOST_TASKS (UINT64_C(1) << 31)

/* Ordinary memory has addresses for offsets. */
#define MOST_OFFSET (UINT64_MAX - MOST_BYTES)

enum { DEEPEST_NESTING = 1024, MOST_PERIOD = 64 };

#define NEEDS(condition, what)                                                                     \
    do {                                                                                           \
        if (UNLIKELY(!(condition)))                                                                \
            return DAMAGED(what);                                                                  \
    } while (0)

static bool is_index_or_none(uint32_t index, uint32_t count)
{
    return index < count || index == RECORDED_NONE;
}

static bool is_rank_in(const anax_recording *recording, uint32_t comm, int32_t rank)
{
    if (comm == RECORDED_NONE)
        return rank == -1;
    return comm < recording->comm_count && rank >= 0 && rank < recording->comms[comm].size;
}

static anax_status check_comm_table(const anax_recording *recording,
                                    const struct recorded_comm *comm)
{
    NEEDS(comm->post_limit > 0 && MAX(comm->post_limit, comm->remote_post_limit) <= GIB,
          "a limit on posts is absurd");
    for (int rank = 0; rank < comm->size; rank++)
        NEEDS(is_index_or_none(comm->process_of_rank[rank], recording->process_count),
              "a rank has no such process");
    for (int layer = 0; layer < RECORDED_LAYERS; layer++)
        for (int rank = 0; rank < comm->size; rank++)
            NEEDS(comm->domain_of_rank[layer][rank] >= 0 && comm->domains[layer] <= comm->size &&
                      comm->domain_of_rank[layer][rank] < comm->domains[layer],
                  "a rank has no such domain");
    return ANAX_OK;
}

static anax_status check_tables(const anax_recording *recording)
{
    const uint32_t texts = recording->texts.count;
    for (uint32_t i = 0; i < texts; i++) {
        const size_t length = interned_length(&recording->texts, i);
        NEEDS(length && !recording_text(recording, i)[length - 1], "a text has no end");
    }
    NEEDS(recording->failure < texts && (unsigned)recording->status <= UINT8_MAX,
          "its status is unknown");
    for (uint32_t i = 0; i < recording->process_count; i++)
        NEEDS(recording->processes[i].host_name < texts && recording->processes[i].rank >= -1 &&
                  recording->processes[i].rank < MOST_RECORDED_RANKS,
              "a process is malformed");
    for (uint32_t i = 0; i < recording->comm_count; i++)
        TRY(check_comm_table(recording, &recording->comms[i]));
    for (uint32_t i = RECORDED_PAYLOAD + 1; i < recording->memory_count; i++) {
        const struct recorded_memory *memory = &recording->memories[i];
        const bool is_window = memory->kind == RECORDED_WINDOW || memory->kind == RECORDED_SCRATCH;
        NEEDS(memory->kind > RECORDED_NO_MEMORY && memory->kind <= RECORDED_STACK &&
                  is_index_or_none(memory->process, recording->process_count) &&
                  memory->bytes <= MOST_BYTES &&
                  (is_rank_in(recording, memory->comm, memory->rank) ||
                   (is_window && memory->comm == RECORDED_NONE && memory->rank >= 0)),
              "some memory has no such kind or owner");
    }
    return ANAX_OK;
}

static anax_status check_layout(const anax_recording *recording, uint32_t layout, int size)
{
    if (layout == RECORDED_NONE)
        return ANAX_OK;
    NEEDS(layout < recording->layouts.count &&
              interned_length(&recording->layouts, layout) == (size_t)size * sizeof(uint64_t),
          "a call's counts do not suit its communicator");
    for (int rank = 0; rank < size; rank++)
        NEEDS(recording_layout(recording, layout)[rank] <= MOST_BYTES, "a count is absurd");
    return ANAX_OK;
}

static anax_status check_operator(const anax_recording *recording, const struct recorded_task *task)
{
    NEEDS(task->comm != RECORDED_NONE && task->object < recording->operators.count &&
              interned_length(&recording->operators, task->object) ==
                  sizeof(struct recorded_operator),
          "a task names no operator");
    const struct recorded_operator *op = recording_operator(recording, task->object);
    const int size = recording->comms[task->comm].size;
    const bool has_peer = op->order == ANAX_ORDER_OUTGOING || op->order == ANAX_ORDER_INCOMING;
    NEEDS(op->order >= 0 && op->order <= ANAX_ORDER_STREAM &&
              (has_peer ? op->peer >= 0 && op->peer < size : op->peer == -1) &&
              op->algorithm < recording->texts.count && op->collective >= -1 &&
              is_index_or_none(op->send_memory, recording->memory_count) &&
              is_index_or_none(op->recv_memory, recording->memory_count),
          "an operator is malformed");
    NEEDS(op->collective < 0 ||
              (op->collective <= ANAX_BARRIER && (unsigned)op->signature.type < DTYPES &&
               (unsigned)op->signature.op < OPS && op->signature.root >= 0 &&
               op->signature.root < size && op->count <= MOST_BYTES &&
               (op->send_counts == RECORDED_NONE) == (op->send_offsets == RECORDED_NONE) &&
               (op->recv_counts == RECORDED_NONE) == (op->recv_offsets == RECORDED_NONE)),
          "a collective has impossible arguments");
    TRY(check_layout(recording, op->send_counts, size));
    TRY(check_layout(recording, op->send_offsets, size));
    TRY(check_layout(recording, op->recv_counts, size));
    return check_layout(recording, op->recv_offsets, size);
}

static anax_status check_operands(const anax_recording *recording, const struct recorded_task *task)
{
    const uint32_t sources = task->source_count, destinations = task->destination_count;
    uint32_t payloads = 0;
    for (uint32_t i = 0; i < sources + destinations; i++) {
        const struct recorded_operand *operand = &task->operands[i];
        NEEDS(operand->memory < recording->memory_count && operand->type < DTYPES &&
                  operand->bytes > 0 && operand->bytes <= MOST_BYTES &&
                  operand->offset <= MOST_OFFSET &&
                  (operand->memory != RECORDED_PAYLOAD || i < sources),
              "an operand is malformed");
        const uint64_t room = recording->memories[operand->memory].bytes;
        NEEDS(!room || operand->offset + operand->bytes <= room, "an operand is out of bounds");
        payloads += operand->memory == RECORDED_PAYLOAD;
    }
    const bool is_move = task->kind == RECORDED_MOVE || task->kind == RECORDED_TAKE;
    NEEDS(payloads == (task->kind == RECORDED_TAKE && sources > 0) &&
              (is_move
                   ? !sources == !destinations && MAX(sources, destinations) <= ANAX_MAX_OPERANDS
               : task->kind == RECORDED_BATCH ? sources == destinations
               : task->kind == RECORDED_POST
                   ? sources <= 1 && !destinations
                   : task->kind == RECORDED_CALL || sources + destinations == 0),
          "a task has the wrong operands for its kind");
    return ANAX_OK;
}

static anax_status check_task(const anax_recording *recording, const struct recorded_task *task)
{
    NEEDS(task->kind < RECORDED_KINDS && task->op < OPS && task->site < recording->texts.count &&
              task->failure < recording->texts.count && task->bytes <= MOST_BYTES,
          "a task is malformed");
    NEEDS(is_rank_in(recording, task->comm, task->rank) &&
              (task->peer == -1 || is_rank_in(recording, task->comm, task->peer)) &&
              task->lane >= ANAX_LANE_MESSAGE && task->lane < ANAX_USER_LANES &&
              task->index < ANAX_CHANNEL_NOTIFIES,
          "a task names no such rank or channel");
    switch (task->kind) {
    case RECORDED_POST:
    case RECORDED_TAKE:
    case RECORDED_FLUSH:
        NEEDS(task->peer >= 0, "a task lacks its channel");
        break;
    case RECORDED_RECORD:
    case RECORDED_WAIT:
        NEEDS(task->peer >= 0 || task->object < recording->object_count, "a task names no notify");
        break;
    case RECORDED_SUBMIT:
    case RECORDED_DEQUEUE:
    case RECORDED_SYNCHRONIZE:
        NEEDS(task->object < recording->stream_count, "a task names no stream");
        break;
    case RECORDED_BEGIN:
    case RECORDED_END:
        TRY(check_operator(recording, task));
        break;
    default:
        break;
    }
    return check_operands(recording, task);
}

/* The `count` literals that end at `end` are two turns of the same shapes. */
static bool is_body(const uint32_t *const *literals, size_t count, const uint32_t *end,
                    uint32_t body_words)
{
    for (size_t period = 1; period <= MOST_PERIOD && 2 * period <= count; period++) {
        if (end - literals[(count - period) % (2 * MOST_PERIOD)] != body_words)
            continue;
        for (size_t back = 1; back <= period; back++)
            if (*literals[(count - back) % (2 * MOST_PERIOD)] !=
                *literals[(count - back - period) % (2 * MOST_PERIOD)])
                return false;
        return true;
    }
    return false;
}

/* Makes it safe to put a cursor on the stream. */
static anax_status check_words(const anax_recording *recording, struct recorded_stream *stream)
{
    const uint32_t *literals[2 * MOST_PERIOD];
    size_t literal_count = 0;
    uint64_t tasks = 0;
    for (size_t at = 0, length; at < stream->word_count; at += length) {
        const uint32_t *words = stream->words + at;
        if (words[AT_SHAPE] == REPEAT) {
            length = REPEAT_WORDS;
            NEEDS(length <= stream->word_count - at && words[AT_TASKS] > 0 &&
                      is_body(literals, literal_count, words, words[AT_BODY_WORDS]),
                  "a repeat follows no loop");
            tasks += words[AT_TASKS];
            literal_count = 0;
            continue;
        }
        NEEDS(words[AT_SHAPE] < recording->shapes.count, "a task has no shape");
        const struct task_shape *shape = shape_at(recording, words[AT_SHAPE]);
        const uint64_t operands = (uint64_t)shape->source_count + shape->destination_count;
        length = literal_words(shape);
        NEEDS(operands <= MOST_OPERANDS && length <= stream->word_count - at &&
                  shape->count <= MOST_BYTES,
              "a task is cut short");
        stream->most_operands = MAX(stream->most_operands, (uint32_t)operands);
        literals[literal_count++ % LENGTH(literals)] = words;
        tasks++;
    }
    NEEDS(tasks == stream->task_count, "a stream has another count of tasks than it says");
    return ANAX_OK;
}

static anax_status check_tasks(struct task_cursor *cursor, const struct recorded_stream *stream)
{
    uint32_t open[DEEPEST_NESTING];
    size_t depth = 0;
    for (const struct recorded_task *task; (task = cursor_next(cursor));) {
        const struct recorded_time *time =
            stream->times ? &stream->times[cursor->passed - 1] : NULL;
        TRY(check_task(cursor->recording, task));
        NEEDS(!time || (time->begin <= time->end && time->end <= INT64_MAX),
              "a task ends before it begins");
        NEEDS(!(task->flags & RECORDED_UNFINISHED) || cursor->passed == stream->task_count,
              "a stream goes on after a task that never ended");
        if (task->kind == RECORDED_BEGIN) {
            if (depth == DEEPEST_NESTING)
                return REFUSE("its operators nest more than %d deep", DEEPEST_NESTING);
            open[depth++] = task->object;
        } else if (task->kind == RECORDED_END) {
            NEEDS(depth > 0 && open[--depth] == task->object,
                  "an operator ends that has not begun");
        }
    }
    return ANAX_OK;
}

anax_status recording_validate(anax_recording *recording)
{
    uint64_t tasks = 0;
    TRY(check_tables(recording));
    for (uint32_t i = 0; i < recording->shapes.count; i++)
        NEEDS(interned_length(&recording->shapes, i) == sizeof(struct task_shape),
              "a shape is malformed");
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        struct recorded_stream *stream = &recording->streams[i];
        NEEDS(stream->process < recording->process_count, "a stream has no process");
        TRY(check_words(recording, stream));
        if ((tasks += stream->task_count) > MOST_TASKS)
            return REFUSE("it holds more than %llu tasks", (unsigned long long)MOST_TASKS);
    }
    NEEDS(recording->object_count <= tasks, "it has more notifies than tasks");
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        struct task_cursor cursor;
        TRY(cursor_open(recording, i, &cursor));
        const anax_status status = check_tasks(&cursor, &recording->streams[i]);
        cursor_close(&cursor);
        TRY(status);
    }
    return ANAX_OK;
}
