/* How a stream's tasks are stored: as 32-bit words, in literals and repeats.
 *
 * A literal is one task. What tasks have in common is interned as a shape, so a post takes 32 bytes
 * and a take that reduces 56. A repeat follows two turns of a loop that are given as literals, and
 * stands for more tasks, whose words go on changing as they did from the first turn to the second.
 */
#ifndef ANAX_TOOLS_RECORDING_PACKING_H
#define ANAX_TOOLS_RECORDING_PACKING_H

#include "tools/recording/interned.h"

struct task_shape {
    uint8_t kind, flags;
    int8_t lane;
    uint8_t index, op, status;
    uint8_t has_peer, unused;
    uint32_t divisor, site, failure, comm;
    uint32_t source_count, destination_count;
    uint64_t count; /* elements in each operand, unless they have sizes of their own */
    uint64_t bytes, tag, total;
};

enum literal_word { AT_SHAPE, AT_RANK, AT_PEER_OR_OBJECT, AT_NUMBER, AT_OPERANDS = AT_NUMBER + 2 };
enum operand_word {
    AT_MEMORY,
    AT_OFFSET,
    AT_BYTES = AT_OFFSET + 2,
    SIZED_OPERAND_WORDS = AT_BYTES + 2
};
enum repeat_word { AT_BODY_WORDS = AT_SHAPE + 1, AT_TASKS, REPEAT_WORDS };

/* In place of a shape. */
#define REPEAT UINT32_MAX

/* The word AT_MEMORY also holds the type, and whether the operand is cold. */
enum { MEMORY_BITS = 27, TYPE_BITS = 4, MOST_MEMORIES = 1 << MEMORY_BITS };

enum { MOST_OPERANDS = 1 << 24 };

static inline bool has_sized_operands(unsigned kind)
{
    return kind == RECORDED_BATCH || kind == RECORDED_CALL;
}

static inline const struct task_shape *shape_at(const anax_recording *recording, uint32_t shape)
{
    return (const struct task_shape *)recording->shapes.bytes + shape;
}

static inline size_t operand_words(const struct task_shape *shape)
{
    return has_sized_operands(shape->kind) ? SIZED_OPERAND_WORDS : AT_BYTES;
}

static inline size_t literal_words(const struct task_shape *shape)
{
    return AT_OPERANDS +
           ((size_t)shape->source_count + shape->destination_count) * operand_words(shape);
}

/* Adds a task to the end of stream `index`. `time` is given for all of a stream's tasks, or for
 * none. */
anax_status stream_append(anax_recording *recording, uint32_t index,
                          const struct recorded_task *task, const struct recorded_time *time);

/* Frees what only appending needs. */
void stream_seal(struct recorded_stream *stream);

/* Removes all tasks. */
void stream_clear(struct recorded_stream *stream);

#endif
