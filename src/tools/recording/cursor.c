/* Unpacking a stream's tasks, one by one or all at once. */
#include "base/dtype.h"
#include "base/prefetch.h"
#include "tools/recording/packing.h"

#include <stdlib.h>
#include <string.h>

/* A literal, as it is `turn` turns later. */
struct turned {
    const uint32_t *words, *before;
    uint32_t turn;
};

static ALWAYS_INLINE uint32_t word_at(struct turned literal, size_t at)
{
    return literal.words[at] + literal.turn * (literal.words[at] - literal.before[at]);
}

static ALWAYS_INLINE uint64_t wide_at(struct turned literal, size_t at)
{
    return word_at(literal, at) | (uint64_t)word_at(literal, at + 1) << 32;
}

/* Returns the length of the literal. */
static ALWAYS_INLINE size_t unpack(struct task_cursor *cursor, struct turned literal)
{
    const struct task_shape *shape = shape_at(cursor->recording, literal.words[AT_SHAPE]);
    struct recorded_operand *operands = cursor->task.operands;
    const uint32_t peer_or_object = word_at(literal, AT_PEER_OR_OBJECT);
    cursor->task = (struct recorded_task){
        .kind = shape->kind,
        .flags = shape->flags,
        .lane = shape->lane,
        .index = shape->index,
        .op = shape->op,
        .status = shape->status,
        .divisor = shape->divisor,
        .site = shape->site,
        .failure = shape->failure,
        .comm = shape->comm,
        .rank = (int32_t)word_at(literal, AT_RANK),
        .peer = shape->has_peer ? (int32_t)peer_or_object : -1,
        .object = shape->has_peer ? RECORDED_NONE : peer_or_object,
        .number = wide_at(literal, AT_NUMBER),
        .bytes = shape->bytes,
        .tag = shape->tag,
        .total = shape->total,
        .source_count = shape->source_count,
        .destination_count = shape->destination_count,
        .operands = operands,
    };
    const size_t length = literal_words(shape);
    for (size_t at = AT_OPERANDS; at < length; at += operand_words(shape)) {
        const uint32_t memory = word_at(literal, at + AT_MEMORY);
        const uint8_t type = memory >> MEMORY_BITS & ((1U << TYPE_BITS) - 1);
        *operands++ = (struct recorded_operand){
            .memory = memory % MOST_MEMORIES,
            .type = type,
            .is_cold = memory >> (MEMORY_BITS + TYPE_BITS),
            .offset = wide_at(literal, at + AT_OFFSET),
            .bytes = has_sized_operands(shape->kind) ? wide_at(literal, at + AT_BYTES)
                     : type < DTYPES                 ? dtype_bytes(type, shape->count)
                                                     : 0,
        };
    }
    return length;
}

const struct recorded_task *cursor_next(struct task_cursor *cursor)
{
    if (!cursor->left) {
        if (cursor->next == cursor->end)
            return NULL;
        if (cursor->next[AT_SHAPE] != REPEAT) {
            cursor->next += unpack(cursor, (struct turned){cursor->next, cursor->next, 0});
            cursor->passed++;
            return &cursor->task;
        }
        cursor->body_words = cursor->next[AT_BODY_WORDS];
        cursor->left = cursor->next[AT_TASKS];
        cursor->body = cursor->in_body = cursor->next - cursor->body_words;
        cursor->turn = 1;
        cursor->next += REPEAT_WORDS;
    }
    cursor->in_body +=
        unpack(cursor, (struct turned){cursor->in_body, cursor->in_body - cursor->body_words,
                                       cursor->turn});
    if (cursor->in_body == cursor->body + cursor->body_words) {
        cursor->in_body = cursor->body;
        cursor->turn++;
    }
    cursor->left--;
    cursor->passed++;
    return &cursor->task;
}

void cursor_prefetch(const struct task_cursor *cursor)
{
    enum { FEW_TASKS_BYTES = 3 * 64, FEW_OPERANDS_BYTES = 2 * 64 };
    prefetch_to_read(cursor->task.operands, FEW_OPERANDS_BYTES);
    prefetch_to_read(cursor->left ? cursor->in_body : cursor->next, FEW_TASKS_BYTES);
    if (cursor->left)
        prefetch_to_read(cursor->in_body - cursor->body_words, FEW_TASKS_BYTES);
}

anax_status cursor_open(const anax_recording *recording, uint32_t index, struct task_cursor *cursor)
{
    const struct recorded_stream *stream = &recording->streams[index];
    *cursor = (struct task_cursor){
        .task.operands = calloc(stream->most_operands + 1, sizeof(struct recorded_operand)),
        .recording = recording,
        .next = stream->words,
        .end = stream->words ? stream->words + stream->word_count : NULL,
    };
    return cursor->task.operands ? ANAX_OK : OUT_OF_MEMORY("reading the recording");
}

void cursor_close(struct task_cursor *cursor)
{
    free(cursor->task.operands);
    cursor->task.operands = NULL;
}

static anax_status count_operands(const anax_recording *recording, uint32_t stream, size_t *count)
{
    struct task_cursor cursor;
    TRY(cursor_open(recording, stream, &cursor));
    *count = 0;
    while (cursor_next(&cursor))
        *count += cursor.task.source_count + cursor.task.destination_count;
    cursor_close(&cursor);
    return ANAX_OK;
}

anax_status recording_expand(const anax_recording *recording, uint32_t stream,
                             struct recorded_task **tasks)
{
    const size_t task_count = recording->streams[stream].task_count;
    size_t operand_count;
    struct task_cursor cursor;
    TRY(count_operands(recording, stream, &operand_count));
    TRY(cursor_open(recording, stream, &cursor));
    *tasks =
        malloc(task_count * sizeof **tasks + (operand_count + 1) * sizeof(struct recorded_operand));
    if (!*tasks) {
        cursor_close(&cursor);
        return OUT_OF_MEMORY("the tasks of a stream");
    }
    struct recorded_operand *operands = (struct recorded_operand *)(*tasks + task_count);
    for (struct recorded_task *task = *tasks; cursor_next(&cursor); task++) {
        const size_t count = cursor.task.source_count + cursor.task.destination_count;
        *task = cursor.task;
        task->operands = memcpy(operands, cursor.task.operands, count * sizeof *operands);
        operands += count;
    }
    cursor_close(&cursor);
    return ANAX_OK;
}

anax_status recording_replace(anax_recording *recording, uint32_t stream,
                              const struct recorded_task *tasks, size_t count)
{
    stream_clear(&recording->streams[stream]);
    for (size_t i = 0; i < count; i++)
        TRY(stream_append(recording, stream, &tasks[i], NULL));
    stream_seal(&recording->streams[stream]);
    return ANAX_OK;
}
