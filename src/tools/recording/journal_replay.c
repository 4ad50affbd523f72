/* Plays the streams of one journal to the scribe, as a recorder would have seen them. */
#include "tools/recording/journal_unfold.h"

#include <stdlib.h>

struct open_task {
    struct unread description;
    uint64_t number, begin;
};

/* Where the reading of one stream stands. */
struct place {
    uint32_t stream;
    uint64_t clock;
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

struct replay {
    struct library *library;
    const struct journal *journal;
    struct place *place;
    struct unfolded unfolded;
};

static anax_address_info locate(void *context, const void *address)
{
    (void)context;
    return *(const anax_address_info *)address;
}

enum stage { HAS_BEGUN, HAS_ENDED, NEVER_ENDS };

static anax_status tell_scribe(struct replay *replay, const struct open_task *open,
                               enum stage stage)
{
    const struct place *place = replay->place;
    anax_task *task = &replay->unfolded.task;
    TRY(journal_unfold(&replay->unfolded, open->description));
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
    *place = (struct place){.open = place->open, .open_capacity = place->open_capacity};
    replay->unfolded.stream = chunks->stream;
    TRY(scribe_stream(&replay->library->scribe, replay->journal->process, chunks->stream,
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
        if (status != ANAX_ERR_STATE) /* see journal_unfold */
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
    replay->library = replay->unfolded.library = library;
    replay->journal = replay->unfolded.journal = journal;
    replay->place = (struct place *)(replay + 1);
    library->scribe.locate = locate;
    const anax_status status = read_streams(replay, &chunks);
    free(chunks);
    free(replay->place->open);
    unfolded_free(&replay->unfolded);
    free(replay);
    return status;
}
