/* Describing a task for the journal.
 *
 * One function goes through a task's values, in two ways: it makes a digest of them, or it writes
 * them out and announces what they name. */
#ifndef ANAX_ENGINE_JOURNAL_DESCRIBE_H
#define ANAX_ENGINE_JOURNAL_DESCRIBE_H

#include "base/dtype.h"
#include "engine/channel.h"
#include "engine/journal_file.h"
#include "engine/signature.h"

struct describer {
    uintptr_t stack_top; /* of a stream's fiber; 0 for a thread */
    uint64_t digest, salt;
    char *to;
    bool is_writing;
};

/* No term depends on the one before, so they are all worked out side by side. */
static ALWAYS_INLINE void put(struct describer *describer, uint64_t value)
{
    if (describer->is_writing) {
        memcpy(describer->to, &value, sizeof value);
        describer->to += sizeof value;
    } else {
        describer->salt += UINT64_C(0x9e3779b97f4a7c15);
        describer->digest +=
            mix_pair(value ^ describer->salt, value ^ UINT64_C(0xd6e8feb86659fd93));
    }
}

static ALWAYS_INLINE uint64_t pair_of(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static ALWAYS_INLINE void put_text(struct describer *describer, const char *text)
{
    if (describer->is_writing)
        journal_announce_text(text);
    put(describer, (uintptr_t)text);
}

static ALWAYS_INLINE void put_address(struct describer *describer, const void *address)
{
    const struct region *region = region_find(address);
    if (!describer->is_writing) { /* the rest follows from this */
        put(describer, (uintptr_t)address + (region ? region->id : 0));
        return;
    }
    if (!region || UNLIKELY(!region_holds(region, address, 0))) {
        const uintptr_t at = (uintptr_t)address;
        const bool is_local =
            at < describer->stack_top && at >= (uintptr_t)__builtin_frame_address(0);
        put(describer, at);
        put(describer, is_local ? JOURNAL_STACK : JOURNAL_ORDINARY);
        return;
    }
    journal_announce_region(region, region->id);
    put(describer,
        region_part_of(region, address) << PLACE_BITS | region_offset_of(region, address));
    put(describer, region->id);
}

static ALWAYS_INLINE void put_operand(struct describer *describer, const void *address,
                                      size_t bytes, unsigned form)
{
    put_address(describer, address);
    put(describer, bytes << 8 | form);
}

static ALWAYS_INLINE void put_move(struct describer *describer, const struct task *task,
                                   anax_task_kind kind)
{
    const anax_move_spec *move = task->move;
    put(describer, task->bytes);
    put(describer, task->envelope.tag);
    put(describer, task->envelope.total);
    put(describer, move ? pair_of(move->divisor, move->op) : 0);
    if (!move) {
        put(describer, kind == ANAX_TASK_POST ? pair_of(0, 1) : pair_of(1, 0));
        put_operand(describer, task->payload, task->bytes, ANAX_U8);
        return;
    }
    put(describer, pair_of((uint32_t)move->destination_count, (uint32_t)move->source_count));
    for (int i = 0; i < move->source_count; i++) {
        const anax_source *from = &move->sources[i];
        put_operand(describer, from->address, dtype_bytes(from->type, move->count), from->type);
    }
    for (int i = 0; i < move->destination_count; i++) {
        const anax_destination *to = &move->destinations[i];
        put_operand(describer, to->address, dtype_bytes(to->type, move->count),
                    to->type | (to->flags & ANAX_COLD ? JOURNAL_COLD : 0));
    }
}

static ALWAYS_INLINE void put_call(struct describer *describer, const anax_call_spec *call)
{
    put(describer, pair_of((uint32_t)call->write_count, (uint32_t)call->read_count));
    for (int i = 0; i < call->read_count; i++)
        put_operand(describer, call->reads[i].address, call->reads[i].bytes, ANAX_U8);
    for (int i = 0; i < call->write_count; i++)
        put_operand(describer, call->writes[i].address, call->writes[i].bytes, ANAX_U8);
}

static ALWAYS_INLINE void put_batch(struct describer *describer, const anax_piece *pieces,
                                    size_t count)
{
    put(describer, pair_of((uint32_t)count, (uint32_t)count));
    for (size_t i = 0; i < count; i++)
        put_operand(describer, pieces[i].from, pieces[i].bytes, ANAX_U8);
    for (size_t i = 0; i < count; i++)
        put_operand(describer, pieces[i].to, pieces[i].bytes, ANAX_U8);
}

/* A task, with what it takes a call to find out about it. */
struct subject {
    const struct task *task;
    anax_task_kind kind;
    const anax_comm *comm;
    const anax_arguments *arguments; /* of a collective */
    const char *algorithm;
    int ranks;
    unsigned arrays; /* a bit for each of a V collective's that is there */
};

static ALWAYS_INLINE void put_array(struct describer *describer, const size_t *array, int size)
{
    for (int i = 0; array && i < size; i++)
        put(describer, array[i]);
}

static ALWAYS_INLINE void put_operator(struct describer *describer, const struct subject *subject)
{
    const anax_operator *op = subject->task->op;
    const anax_arguments *arguments = subject->arguments;
    for (int i = 0; i < SIGNATURE_WORDS; i++)
        put(describer, signature_word(&op->signature, i));
    put(describer, pair_of((uint32_t)op->peer, op->order));
    put(describer, op->tag);
    if (!arguments)
        return;
    put(describer, pair_of(subject->arrays, arguments->collective));
    put_text(describer, subject->algorithm);
    put(describer, arguments->count);
    put_address(describer, arguments->send);
    put_address(describer, arguments->recv);
    if (LIKELY(!subject->arrays))
        return;
    put_array(describer, arguments->send_counts, subject->ranks);
    put_array(describer, arguments->send_offsets, subject->ranks);
    put_array(describer, arguments->recv_counts, subject->ranks);
    put_array(describer, arguments->recv_offsets, subject->ranks);
}

static ALWAYS_INLINE bool has_move(anax_task_kind kind)
{
    return kind == ANAX_TASK_MOVE || kind == ANAX_TASK_POST || kind == ANAX_TASK_TAKE;
}

static inline size_t count_values(const struct subject *subject)
{
    const struct task *task = subject->task;
    size_t operands = 0, more = 1;
    if (has_move(subject->kind)) {
        operands =
            task->move ? (size_t)(task->move->source_count + task->move->destination_count) : 1;
        more += JOURNAL_MOVE_VALUES;
    } else if (subject->kind == ANAX_TASK_CALL) {
        operands = (size_t)task->call->read_count + (size_t)task->call->write_count;
    } else if (subject->kind == ANAX_TASK_BATCH) {
        operands = 2 * task->piece_count;
    } else if (subject->kind == ANAX_TASK_OPERATOR) {
        more = JOURNAL_OPERATOR_VALUES + (subject->arguments ? JOURNAL_ARGUMENT_VALUES : 0);
        if (UNLIKELY(subject->arrays))
            more += (size_t)__builtin_popcount(subject->arrays) * (size_t)subject->ranks;
    }
    return JOURNAL_HEAD_VALUES + more + operands * JOURNAL_OPERAND_VALUES;
}

static ALWAYS_INLINE void put_task(struct describer *describer, const struct subject *subject)
{
    const struct task *task = subject->task;
    const anax_task_kind kind = subject->kind;
    const anax_comm *comm = subject->comm;
    const anax_channel *channel = task->channel;
    const bool has_index = kind == ANAX_TASK_RECORD || kind == ANAX_TASK_WAIT;
    const uint8_t lane = (uint8_t)(channel ? channel->lane : 0),
                  index = (uint8_t)(has_index ? task->index : 0);
    put(describer, kind | task_flags(task) << 8 | (uint32_t)lane << 16 | (uint32_t)index << 24);
    put(describer,
        pair_of((uint32_t)(channel ? channel->peer : -1), (uint32_t)(comm ? comm->rank : -1)));
    put_text(describer, task->site);
    if (describer->is_writing)
        journal_announce_comm(comm);
    put(describer, comm ? comm->transport->job : 0);
    if (has_move(kind))
        put_move(describer, task, kind);
    else if (kind == ANAX_TASK_OPERATOR)
        put_operator(describer, subject);
    else if (kind == ANAX_TASK_CALL)
        put_call(describer, task->call);
    else if (kind == ANAX_TASK_BATCH)
        put_batch(describer, task->pieces, task->piece_count);
    else
        put(describer, task->object_id);
}

static ALWAYS_INLINE struct subject subject_of(const struct task *task, anax_task_kind kind,
                                               const anax_stream *within)
{
    struct subject subject = {task, kind,
                              .comm = task->comm ? task->comm
                                      : within   ? within->comm
                                                 : NULL};
    if (kind != ANAX_TASK_OPERATOR)
        return subject;
    const char *algorithm = NULL;
    const anax_arguments *arguments = subject.arguments =
        collective_arguments(task->op, &algorithm);
    subject.algorithm = algorithm;
    subject.ranks = subject.comm ? subject.comm->size : 0;
    if (arguments && UNLIKELY(arguments->send_counts || arguments->recv_counts))
        subject.arrays = (arguments->send_counts ? 1 : 0) | (arguments->send_offsets ? 2 : 0) |
                         (arguments->recv_counts ? 4 : 0) | (arguments->recv_offsets ? 8 : 0);
    return subject;
}

#endif
