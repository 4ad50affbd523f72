/* Plays the streams of one journal to the scribe, as a recorder would have seen them. */
#include "base/dtype.h"
#include "tools/recording/journals.h"

#include <stdlib.h>

enum { ARRAYS = 4 };

struct open_task {
    struct unread description;
    uint64_t number, begin;
};

/* Where the reading of one stream stands. */
struct place {
    uint32_t stream;
    uint64_t id, clock;
    uint64_t now; /* nanoseconds */
    struct {
        struct unread description;
        uint64_t number, step;
    } slots[JOURNAL_SLOTS];
    /* What escapes have said about the next word. */
    struct unread description;
    bool has_number;
    uint64_t number, status;
    const char *failure;

    struct open_task *open;
    size_t depth, open_capacity;
};

/* A description, unfolded. Its addresses point to locations. */
struct unfolded {
    anax_task task;
    uint32_t comm;
    anax_move_spec move;
    anax_call_spec call;
    anax_operator op;
    anax_arguments arguments;
    anax_source sources[ANAX_MOVE_OPERANDS];
    anax_destination destinations[ANAX_MOVE_OPERANDS];
    struct located_operand {
        anax_address_info location;
        anax_range range;
        uint8_t form;
    } * operands;
    anax_range *ranges;
    anax_piece *pieces;
    size_t *arrays;
    size_t operand_capacity, range_capacity, piece_capacity, array_capacity;
};

struct replay {
    struct library *library;
    const struct journal *journal;
    struct place *place;
    struct unread values; /* that are being unfolded */
    struct unfolded unfolded;
};

static anax_address_info locate(void *context, const void *address)
{
    (void)context;
    return *(const anax_address_info *)address;
}

static anax_status take_values(struct replay *replay, uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TRY(take_value(&replay->values, &values[i]));
    return ANAX_OK;
}

/* Once a journal is full, descriptions may name what it had no room to announce. */
static anax_status find_announced(struct replay *replay, enum journal_escape kind, uint64_t key,
                                  const struct announced **announced)
{
    TRY(library_find(replay->library, replay->journal->process, kind, key, announced));
    if (LIKELY(*announced))
        return ANAX_OK;
    return replay->journal->header->dropped ? ANAX_ERR_STATE
                                            : DAMAGED("a task names something unknown");
}

static anax_status find_text(struct replay *replay, uint64_t key, const char **text)
{
    const struct announced *announced;
    if (!key)
        return ANAX_OK;
    TRY(find_announced(replay, JOURNAL_TEXT, key, &announced));
    *text = announced->values.next + sizeof key;
    return ANAX_OK;
}

static anax_status take_address(struct replay *replay, struct located_operand *operand)
{
    uint64_t values[2];
    TRY(take_values(replay, values, LENGTH(values)));
    const uint64_t place = values[0], key = values[1];
    operand->range.address = place || key ? &operand->location : NULL;
    if (key == JOURNAL_ORDINARY || key == JOURNAL_STACK) {
        operand->location = (anax_address_info){key ? ANAX_MEMORY_STACK : ANAX_MEMORY_ORDINARY, -1,
                                                key ? replay->place->id : 0, 0, place};
        return ANAX_OK;
    }
    const struct announced *announced;
    struct journal_region region;
    TRY(find_announced(replay, JOURNAL_REGION, key, &announced));
    memcpy(&region, announced->values.next, sizeof region);
    operand->location =
        (anax_address_info){region.comm ? ANAX_MEMORY_WINDOW : ANAX_MEMORY_SHAREABLE,
                            region.comm ? (int)(place >> PLACE_BITS) : -1, region.name,
                            region.bytes, place % (UINT64_C(1) << PLACE_BITS)};
    return ANAX_OK;
}

static anax_status take_operands(struct replay *replay, size_t *sources, size_t *destinations)
{
    struct unfolded *unfolded = &replay->unfolded;
    uint64_t value;
    TRY(take_value(&replay->values, &value));
    *sources = (uint32_t)value;
    *destinations = value >> 32;
    const size_t count = *sources + *destinations;
    if (count * JOURNAL_OPERAND_VALUES * sizeof value != replay->values.bytes)
        return DAMAGED("a task has another count of operands than it says");
    TRY(RESERVE_ITEMS(unfolded->operands, unfolded->operand_capacity, count));
    for (size_t i = 0; i < count; i++) {
        struct located_operand *operand = &unfolded->operands[i];
        TRY(take_address(replay, operand));
        TRY(take_value(&replay->values, &value));
        operand->range.bytes = value >> 8;
        operand->form = (uint8_t)value;
        if ((operand->form & ~JOURNAL_COLD) >= DTYPES)
            return DAMAGED("an operand has no such type");
    }
    return ANAX_OK;
}

static anax_status unfold_move(struct replay *replay)
{
    struct unfolded *unfolded = &replay->unfolded;
    anax_task *task = &unfolded->task;
    uint64_t values[JOURNAL_MOVE_VALUES];
    size_t sources, destinations;
    TRY(take_values(replay, values, LENGTH(values)));
    TRY(take_operands(replay, &sources, &destinations));
    const struct located_operand *operands = unfolded->operands;
    task->payload.bytes = values[0];
    task->envelope = (anax_envelope){values[1], values[2]};
    if (sources + destinations == 1 && task->kind != ANAX_TASK_MOVE) {
        task->payload.address = operands->range.address;
        return ANAX_OK;
    }
    if (sources - 1 >= ANAX_MOVE_OPERANDS || destinations - 1 >= ANAX_MOVE_OPERANDS)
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

static anax_status unfold_call(struct replay *replay)
{
    struct unfolded *unfolded = &replay->unfolded;
    size_t reads, writes;
    TRY(take_operands(replay, &reads, &writes));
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

static anax_status unfold_batch(struct replay *replay)
{
    struct unfolded *unfolded = &replay->unfolded;
    size_t count, destinations;
    TRY(take_operands(replay, &count, &destinations));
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

static anax_status unfold_arguments(struct replay *replay)
{
    struct unfolded *unfolded = &replay->unfolded;
    anax_arguments *arguments = &unfolded->arguments;
    const size_t size = (size_t)replay->library->scribe.recording->comms[unfolded->comm].size;
    uint64_t values[3];
    TRY(take_values(replay, values, LENGTH(values)));
    TRY(find_text(replay, values[1], &unfolded->task.algorithm));
    TRY(RESERVE_ITEMS(unfolded->operands, unfolded->operand_capacity, 2));
    TRY(take_address(replay, &unfolded->operands[0]));
    TRY(take_address(replay, &unfolded->operands[1]));
    *arguments = (anax_arguments){
        (anax_collective)(uint8_t)values[0], .send = unfolded->operands[0].range.address,
        .recv = (void *)unfolded->operands[1].range.address, .count = values[2]};
    const size_t **const arrays[ARRAYS] = {&arguments->send_counts, &arguments->send_offsets,
                                           &arguments->recv_counts, &arguments->recv_offsets};
    TRY(RESERVE_ITEMS(unfolded->arrays, unfolded->array_capacity, ARRAYS * size));
    for (size_t i = 0; i < ARRAYS; i++) {
        if (!(values[0] >> (32 + i) & 1))
            continue;
        TRY(take_values(replay, unfolded->arrays + i * size, size));
        *arrays[i] = unfolded->arrays + i * size;
    }
    unfolded->task.arguments = arguments;
    return ANAX_OK;
}

static anax_status unfold_operator(struct replay *replay)
{
    struct unfolded *unfolded = &replay->unfolded;
    uint64_t values[JOURNAL_OPERATOR_VALUES];
    const uint64_t *rest = values + sizeof(anax_signature) / sizeof *values;
    TRY(take_values(replay, values, LENGTH(values)));
    if (unfolded->comm == RECORDED_NONE)
        return DAMAGED("an operator has no communicator");
    unfolded->op = (anax_operator){
        .order = (anax_order)(uint8_t)rest[0], .peer = (int32_t)(rest[0] >> 32), .tag = rest[1]};
    memcpy(&unfolded->op.signature, values, sizeof(anax_signature));
    unfolded->task.op = &unfolded->op;
    return replay->values.bytes ? unfold_arguments(replay) : ANAX_OK;
}

static anax_status unfold(struct replay *replay, struct unread description)
{
    struct unfolded *unfolded = &replay->unfolded;
    const struct announced *comm = NULL;
    uint64_t head[JOURNAL_HEAD_VALUES];
    replay->values = description;
    TRY(take_values(replay, head, LENGTH(head)));
    const uint64_t what = head[JOURNAL_WHAT];
    unfolded->task = (anax_task){.kind = (anax_task_kind)(uint8_t)what,
                                 .flags = (uint8_t)(what >> 8),
                                 .lane = (int8_t)(what >> 16),
                                 .index = (uint8_t)(what >> 24),
                                 .rank = (int32_t)head[JOURNAL_RANKS],
                                 .peer = (int32_t)(head[JOURNAL_RANKS] >> 32)};
    TRY(find_text(replay, head[JOURNAL_SITE], &unfolded->task.site));
    if (head[JOURNAL_COMM_KEY])
        TRY(find_announced(replay, JOURNAL_COMM, head[JOURNAL_COMM_KEY], &comm));
    unfolded->comm = comm ? comm->index : RECORDED_NONE;
    switch (unfolded->task.kind) {
    case ANAX_TASK_MOVE:
    case ANAX_TASK_POST:
    case ANAX_TASK_TAKE:
        return unfold_move(replay);
    case ANAX_TASK_CALL:
        return unfold_call(replay);
    case ANAX_TASK_BATCH:
        return unfold_batch(replay);
    case ANAX_TASK_OPERATOR:
        return unfold_operator(replay);
    default:
        return take_value(&replay->values, &unfolded->task.object);
    }
}

enum stage { HAS_BEGUN, HAS_ENDED, NEVER_ENDS };

static anax_status tell_scribe(struct replay *replay, const struct open_task *open,
                               enum stage stage)
{
    const struct place *place = replay->place;
    anax_task *task = &replay->unfolded.task;
    TRY(unfold(replay, open->description));
    task->ended = stage == HAS_ENDED;
    task->status = task->ended ? (anax_status)(uint8_t)place->status : ANAX_OK;
    task->number = open->number;
    const struct recorded_time time = {task->kind == ANAX_TASK_OPERATOR ? place->now : open->begin,
                                       place->now};
    const struct occasion occasion = {
        replay->journal->process, replay->unfolded.comm, place->stream, place->failure, &time,
        stage == NEVER_ENDS};
    return scribe_task(&replay->library->scribe, task, &occasion);
}

static unsigned kind_of(const struct open_task *task)
{
    return (uint8_t)task->description.next[0];
}

static bool is_numbered_at_end(const struct open_task *task)
{
    return journal_numbers_at_end(kind_of(task), (uint8_t)task->description.next[1]);
}

static uint64_t next_number(struct place *place, unsigned slot)
{
    if (place->has_number)
        place->slots[slot].step = place->number - place->slots[slot].number;
    place->has_number = false;
    return place->slots[slot].number += place->slots[slot].step;
}

/* Time never runs backwards within a stream, even if it moves to a core whose counter lags. */
static void advance_clock(struct replay *replay, uint32_t ticks)
{
    const struct journal *journal = replay->journal;
    struct place *place = replay->place;
    place->clock += ticks;
    const double now = (double)journal->start +
                       (double)(int64_t)(place->clock - journal->first_tick) * journal->rate;
    if (now > (double)place->now && now < 0x1p62)
        place->now = (uint64_t)now;
}

static anax_status begin_task(struct replay *replay, const struct journal_item *item)
{
    struct place *place = replay->place;
    if (place->description.next)
        place->slots[item->slot].description = place->description;
    place->description.next = NULL;
    struct open_task task = {place->slots[item->slot].description, .begin = place->now};
    if (!task.description.bytes)
        return DAMAGED("a task has no description");
    advance_clock(replay, item->ticks);
    if (item->tag == JOURNAL_BEGIN || !place->depth || kind_of(&task) > ANAX_TASK_BATCH)
        task.begin = place->now;
    if (!is_numbered_at_end(&task))
        task.number = next_number(place, item->slot);
    TRY(RESERVE_ITEMS(place->open, place->open_capacity, place->depth + 1));
    place->open[place->depth++] = task;
    return kind_of(&task) == ANAX_TASK_OPERATOR ? tell_scribe(replay, &task, HAS_BEGUN) : ANAX_OK;
}

static anax_status end_task(struct replay *replay, unsigned slot)
{
    struct place *place = replay->place;
    if (place->depth == 0)
        return DAMAGED("a task ends that has not begun");
    struct open_task task = place->open[--place->depth];
    if (is_numbered_at_end(&task))
        task.number = next_number(place, slot);
    TRY(tell_scribe(replay, &task, HAS_ENDED));
    place->status = ANAX_OK;
    return ANAX_OK;
}

static anax_status read_escape(struct place *place, const struct journal_item *item)
{
    struct unread values = item->values;
    switch (item->slot) {
    case JOURNAL_CLOCK:
        return take_value(&values, &place->clock);
    case JOURNAL_DESCRIPTION:
        place->description = values;
        return ANAX_OK;
    case JOURNAL_NUMBER:
        place->has_number = true;
        return take_value(&values, &place->number);
    case JOURNAL_FAILURE:
        TRY(take_value(&values, &place->status));
        return take_text(values, &place->failure);
    default:
        return DAMAGED("an entry is of no known kind");
    }
}

static anax_status read_chunk(struct replay *replay, struct unread words)
{
    for (;;) {
        struct journal_item item;
        bool has_item;
        TRY(journal_next_item(&words, &item, &has_item));
        if (!has_item)
            return ANAX_OK;
        if (item.tag == JOURNAL_ESCAPE)
            TRY(read_escape(replay->place, &item));
        else if (item.tag == JOURNAL_END)
            advance_clock(replay, item.ticks);
        else
            TRY(begin_task(replay, &item));
        if (item.tag == JOURNAL_END || item.tag == JOURNAL_BEGIN_AND_END)
            TRY(end_task(replay, item.slot));
    }
}

struct chunk_entry {
    uint64_t stream;
    struct unread words;
};

/* By stream, and then as in the file. */
static int compare_chunks(const void *a, const void *b)
{
    const struct chunk_entry *x = a, *y = b;
    if (x->stream != y->stream)
        return x->stream < y->stream ? -1 : 1;
    return (x->words.next > y->words.next) - (x->words.next < y->words.next);
}

static anax_status read_stream(struct replay *replay, const struct chunk_entry *chunks,
                               size_t count)
{
    struct place *place = replay->place;
    *place = (struct place){
        .id = chunks->stream, .open = place->open, .open_capacity = place->open_capacity};
    TRY(scribe_stream(&replay->library->scribe, replay->journal->process, place->id,
                      &place->stream));
    for (size_t i = 0; i < count; i++)
        TRY(read_chunk(replay, chunks[i].words));
    /* In a full journal, the last task may well have ended. */
    const struct open_task *last = place->depth ? &place->open[place->depth - 1] : NULL;
    if (!last || kind_of(last) == ANAX_TASK_OPERATOR || replay->journal->header->dropped)
        return ANAX_OK;
    return tell_scribe(replay, last, NEVER_ENDS);
}

static anax_status read_streams(struct replay *replay, struct chunk_entry **list)
{
    size_t count = 0, capacity = 0;
    for (struct unread rest = replay->journal->chunks; rest.bytes;) {
        TRY(RESERVE_ITEMS(*list, capacity, count + 1));
        TRY(journal_next_chunk(&rest, &(*list)[count].stream, &(*list)[count].words));
        count += (*list)[count].stream != 0;
    }
    const struct chunk_entry *chunks = *list;
    if (count)
        qsort(*list, count, sizeof *chunks, compare_chunks);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && chunks[end].stream == chunks[first].stream)
            end++;
        const anax_status status = read_stream(replay, chunks + first, end - first);
        if (status != ANAX_ERR_STATE) /* see find_announced */
            TRY(status);
    }
    return ANAX_OK;
}

anax_status journal_replay(struct library *library, const struct journal *journal)
{
    struct replay *replay = calloc(1, sizeof *replay + sizeof(struct place));
    if (!replay)
        return OUT_OF_MEMORY("reading a journal");
    struct chunk_entry *chunks = NULL;
    replay->library = library;
    replay->journal = journal;
    replay->place = (struct place *)(replay + 1);
    library->scribe.locate = locate;
    const anax_status status = read_streams(replay, &chunks);
    free(chunks);
    free(replay->place->open);
    free(replay->unfolded.operands);
    free(replay->unfolded.ranges);
    free(replay->unfolded.pieces);
    free(replay->unfolded.arrays);
    free(replay);
    return status;
}
