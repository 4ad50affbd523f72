#include "tools/recording/journal_unfold.h"

#include "base/dtype.h"

#include <stdlib.h>

enum { ARRAYS = 4 };

static anax_status take_values(struct unfolded *unfolded, uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(take_value(&unfolded->values, &values[i]));
    return ANAX_OK;
}

/* Once a journal is full, descriptions may name what it had no room to announce. */
static anax_status find_announced(struct unfolded *unfolded, enum journal_escape kind, uint64_t key,
                                  const struct announced **announced)
{
    TRY(library_find(unfolded->library, unfolded->journal->process, kind, key, announced));
    if (LIKELY(*announced))
        return ANAX_OK;
    return unfolded->journal->header->dropped ? ANAX_ERR_STATE
                                              : DAMAGED("a task names something unknown");
}

static anax_status find_text(struct unfolded *unfolded, uint64_t key, const char **text)
{
    const struct announced *announced;
    if (!key)
        return ANAX_OK;
    TRY(find_announced(unfolded, JOURNAL_TEXT, key, &announced));
    *text = announced->values.next + sizeof key;
    return ANAX_OK;
}

static anax_status take_address(struct unfolded *unfolded, struct located_operand *operand)
{
    uint64_t values[2];
    TRY(take_values(unfolded, values, LENGTH(values)));
    const uint64_t place = values[0], key = values[1];
    operand->range.address = place || key ? &operand->location : NULL;
    if (key == JOURNAL_ORDINARY || key == JOURNAL_STACK) {
        operand->location = (anax_address_info){key ? ANAX_MEMORY_STACK : ANAX_MEMORY_ORDINARY, -1,
                                                key ? unfolded->stream : 0, 0, place};
        return ANAX_OK;
    }
    const struct announced *announced;
    struct journal_region region;
    TRY(find_announced(unfolded, JOURNAL_REGION, key, &announced));
    memcpy(&region, announced->values.next, sizeof region);
    operand->location =
        (anax_address_info){region.comm ? ANAX_MEMORY_WINDOW : ANAX_MEMORY_SHAREABLE,
                            region.comm ? (int)(place >> PLACE_BITS) : -1, region.name,
                            region.bytes, place % (UINT64_C(1) << PLACE_BITS)};
    return ANAX_OK;
}

static anax_status take_operands(struct unfolded *unfolded, size_t *sources, size_t *destinations)
{
    uint64_t value;
    TRY(take_value(&unfolded->values, &value));
    *sources = (uint32_t)value;
    *destinations = value >> 32;
    const size_t count = *sources + *destinations;
    if (count * JOURNAL_OPERAND_VALUES * sizeof value != unfolded->values.bytes)
        return DAMAGED("a task has another count of operands than it says");
    TRY(RESERVE_ITEMS(unfolded->operands, unfolded->operand_capacity, count));
    for (size_t i = 0; i < count; i++) {
        struct located_operand *operand = &unfolded->operands[i];
        TRY(take_address(unfolded, operand));
        TRY(take_value(&unfolded->values, &value));
        operand->range.bytes = value >> 8;
        operand->form = (uint8_t)value;
        if ((operand->form & ~JOURNAL_COLD) >= DTYPES)
            return DAMAGED("an operand has no such type");
    }
    return ANAX_OK;
}

static anax_status unfold_move(struct unfolded *unfolded)
{
    anax_task *task = &unfolded->task;
    uint64_t values[JOURNAL_MOVE_VALUES];
    size_t sources, destinations;
    TRY(take_values(unfolded, values, LENGTH(values)));
    TRY(take_operands(unfolded, &sources, &destinations));
    const struct located_operand *operands = unfolded->operands;
    task->payload.bytes = values[0];
    task->envelope = (anax_envelope){values[1], values[2]};
    if (sources + destinations == 1 && task->kind != ANAX_TASK_MOVE) {
        task->payload.address = operands->range.address;
        return ANAX_OK;
    }
    if (sources - 1 >= ANAX_MAX_OPERANDS || destinations - 1 >= ANAX_MAX_OPERANDS)
        return DAMAGED("a move has too few or too many operands");
    for (size_t i = 0; i < sources; i++)
        unfolded->sources[i] =
            (anax_source){operands[i].range.address, operands[i].form & ~JOURNAL_COLD};
    for (size_t i = 0; i < destinations; i++) {
        const struct located_operand *to = &operands[sources + i];
        unfolded->destinations[i] =
            (anax_destination){(void *)to->range.address, to->form & ~JOURNAL_COLD,
                               to->form & JOURNAL_COLD ? ANAX_COLD : 0};
    }
    unfolded->move = (anax_move_spec){
        .count = operands->range.bytes >> dtype_shift(unfolded->sources->type),
        .sources = unfolded->sources,
        .destinations = unfolded->destinations,
        .source_count = (int)sources,
        .destination_count = (int)destinations,
        .op = (anax_op)(uint8_t)values[3],
        .divisor = (uint32_t)(values[3] >> 32),
    };
    task->move = &unfolded->move;
    return ANAX_OK;
}

static anax_status unfold_call(struct unfolded *unfolded)
{
    size_t reads, writes;
    TRY(take_operands(unfolded, &reads, &writes));
    TRY(RESERVE_ITEMS(unfolded->ranges, unfolded->range_capacity, reads + writes + 1));
    for (size_t i = 0; i < reads + writes; i++)
        unfolded->ranges[i] = unfolded->operands[i].range;
    unfolded->call = (anax_call_spec){.reads = unfolded->ranges,
                                      .writes = unfolded->ranges + reads,
                                      .read_count = (int)reads,
                                      .write_count = (int)writes};
    unfolded->task.call = &unfolded->call;
    return ANAX_OK;
}

static anax_status unfold_batch(struct unfolded *unfolded)
{
    size_t count, destinations;
    TRY(take_operands(unfolded, &count, &destinations));
    if (count != destinations)
        return DAMAGED("a batch is lopsided");
    TRY(RESERVE_ITEMS(unfolded->pieces, unfolded->piece_capacity, count));
    for (size_t i = 0; i < count; i++) {
        const anax_range from = unfolded->operands[i].range,
                         to = unfolded->operands[count + i].range;
        unfolded->pieces[i] = (anax_piece){(void *)to.address, from.address, from.bytes, -1};
    }
    unfolded->task.pieces = unfolded->pieces;
    unfolded->task.piece_count = count;
    return ANAX_OK;
}

static anax_status unfold_arguments(struct unfolded *unfolded)
{
    anax_arguments *arguments = &unfolded->arguments;
    const size_t size = (size_t)unfolded->library->scribe.recording->comms[unfolded->comm].size;
    uint64_t values[3];
    TRY(take_values(unfolded, values, LENGTH(values)));
    TRY(find_text(unfolded, values[1], &unfolded->task.algorithm));
    TRY(RESERVE_ITEMS(unfolded->operands, unfolded->operand_capacity, 2));
    TRY(take_address(unfolded, &unfolded->operands[0]));
    TRY(take_address(unfolded, &unfolded->operands[1]));
    *arguments = (anax_arguments){
        (anax_collective)(uint8_t)values[0], .send = unfolded->operands[0].range.address,
        .recv = (void *)unfolded->operands[1].range.address, .count = values[2]};
    const size_t **const arrays[ARRAYS] = {&arguments->send_counts, &arguments->send_offsets,
                                           &arguments->recv_counts, &arguments->recv_offsets};
    TRY(RESERVE_ITEMS(unfolded->arrays, unfolded->array_capacity, ARRAYS * size));
    for (size_t i = 0; i < ARRAYS; i++) {
        if (!(values[0] >> (32 + i) & 1))
            continue;
        TRY(take_values(unfolded, unfolded->arrays + i * size, size));
        *arrays[i] = unfolded->arrays + i * size;
    }
    unfolded->task.arguments = arguments;
    return ANAX_OK;
}

static anax_status unfold_operator(struct unfolded *unfolded)
{
    uint64_t values[JOURNAL_OPERATOR_VALUES];
    const uint64_t *rest = values + sizeof(anax_signature) / sizeof *values;
    TRY(take_values(unfolded, values, LENGTH(values)));
    if (unfolded->comm == RECORDED_NONE)
        return DAMAGED("an operator has no communicator");
    unfolded->op = (anax_operator){
        .order = (anax_order)(uint8_t)rest[0], .peer = (int32_t)(rest[0] >> 32), .tag = rest[1]};
    memcpy(&unfolded->op.signature, values, sizeof(anax_signature));
    unfolded->task.op = &unfolded->op;
    return unfolded->values.bytes ? unfold_arguments(unfolded) : ANAX_OK;
}

anax_status journal_unfold(struct unfolded *unfolded, struct unread description)
{
    const struct announced *comm = NULL;
    uint64_t head[JOURNAL_HEAD_VALUES];
    unfolded->values = description;
    TRY(take_values(unfolded, head, LENGTH(head)));
    const uint64_t what = head[JOURNAL_WHAT];
    unfolded->task = (anax_task){.kind = (anax_task_kind)(uint8_t)what,
                                 .flags = (uint8_t)(what >> 8),
                                 .lane = (int8_t)(what >> 16),
                                 .index = (uint8_t)(what >> 24),
                                 .rank = (int32_t)head[JOURNAL_RANKS],
                                 .peer = (int32_t)(head[JOURNAL_RANKS] >> 32)};
    TRY(find_text(unfolded, head[JOURNAL_SITE], &unfolded->task.site));
    if (head[JOURNAL_COMM_KEY])
        TRY(find_announced(unfolded, JOURNAL_COMM, head[JOURNAL_COMM_KEY], &comm));
    unfolded->comm = comm ? comm->index : RECORDED_NONE;
    switch (unfolded->task.kind) {
    case ANAX_TASK_MOVE:
    case ANAX_TASK_POST:
    case ANAX_TASK_TAKE:
        return unfold_move(unfolded);
    case ANAX_TASK_CALL:
        return unfold_call(unfolded);
    case ANAX_TASK_BATCH:
        return unfold_batch(unfolded);
    case ANAX_TASK_OPERATOR:
        return unfold_operator(unfolded);
    default:
        return take_value(&unfolded->values, &unfolded->task.object);
    }
}

void unfolded_free(struct unfolded *unfolded)
{
    free(unfolded->operands);
    free(unfolded->ranges);
    free(unfolded->pieces);
    free(unfolded->arrays);
}
