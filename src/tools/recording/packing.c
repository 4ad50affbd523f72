#include "tools/recording/packing.h"

#include "base/dtype.h"

#include <stdlib.h>
#include <string.h>

/* A repeat ends the search for longer loops around it, so a short run is not worth one. */
enum { LONGEST_PERIOD = 32, SHORTEST_REPEAT = 12, REMEMBERED = 128 };

struct repeat_finder {
    /* The open repeat, which ends the stream, and the literal that its next task follows. */
    bool is_repeating;
    uint32_t turn;
    size_t in_body;

    size_t literals;                  /* since the last repeat */
    uint32_t running;                 /* bit p - 1: the period p has foretold the last literal */
    uint8_t runs[LONGEST_PERIOD + 1]; /* by such a period: how many in a row */
    uint32_t starts[REMEMBERED];      /* of the last literals; the low bits */
    uint32_t digests[2 * LONGEST_PERIOD]; /* of the last literals, newest first */

    uint32_t last_shapes[RECORDED_KINDS];
};

static void put_wide(uint32_t *words, uint64_t value)
{
    words[0] = (uint32_t)value;
    words[1] = (uint32_t)(value >> 32);
}

static struct task_shape shape_of(const struct recorded_task *task)
{
    const bool has_count =
        task->source_count + task->destination_count > 0 && !has_sized_operands(task->kind);
    return (struct task_shape){
        .kind = task->kind,
        .flags = task->flags,
        .lane = task->lane,
        .index = task->index,
        .op = task->op,
        .status = task->status,
        .has_peer = task->peer >= 0,
        .divisor = task->divisor,
        .site = task->site,
        .failure = task->failure,
        .comm = task->comm,
        .source_count = task->source_count,
        .destination_count = task->destination_count,
        .count = has_count ? task->operands->bytes >> dtype_shift(task->operands->type) : 0,
        .bytes = task->bytes,
        .tag = task->tag,
        .total = task->total,
    };
}

static void write_literal(const struct recorded_task *task, const struct task_shape *shape,
                          uint32_t *words)
{
    words[AT_RANK] = (uint32_t)task->rank;
    words[AT_PEER_OR_OBJECT] = shape->has_peer ? (uint32_t)task->peer : task->object;
    put_wide(words + AT_NUMBER, task->number);
    words += AT_OPERANDS;
    for (uint32_t i = 0; i < task->source_count + task->destination_count; i++) {
        const struct recorded_operand *operand = &task->operands[i];
        words[AT_MEMORY] = operand->memory | (uint32_t)operand->type << MEMORY_BITS |
                           (uint32_t)operand->is_cold << (MEMORY_BITS + TYPE_BITS);
        put_wide(words + AT_OFFSET, operand->offset);
        if (has_sized_operands(shape->kind))
            put_wide(words + AT_BYTES, operand->bytes);
        words += operand_words(shape);
    }
}

/* Whether `literal` comes `turn` steps after `second`, if a step is that from `first` to it. */
static bool is_foretold(const uint32_t *literal, size_t length, const uint32_t *first,
                        const uint32_t *second, uint32_t turn)
{
    if (literal[AT_SHAPE] != second[AT_SHAPE] || literal[AT_SHAPE] != first[AT_SHAPE])
        return false;
    uint32_t difference = 0;
    for (size_t i = AT_RANK; i < length; i++)
        difference |= literal[i] - second[i] - turn * (second[i] - first[i]);
    return difference == 0;
}

static void pass_in_body(struct repeat_finder *finder, size_t length, size_t body_words)
{
    finder->in_body += length;
    if (finder->in_body == body_words) {
        finder->in_body = 0;
        finder->turn++;
    }
}

/* The new literal lies just past the end of the stream. */
static bool extend_repeat(struct recorded_stream *stream, size_t length)
{
    struct repeat_finder *finder = stream->finder;
    uint32_t *repeat = stream->words + stream->word_count - REPEAT_WORDS;
    const size_t body_words = repeat[AT_BODY_WORDS];
    const uint32_t *second = repeat - body_words + finder->in_body;
    if (repeat[AT_TASKS] == UINT32_MAX ||
        !is_foretold(repeat + REPEAT_WORDS, length, second - body_words, second, finder->turn))
        return false;
    repeat[AT_TASKS]++;
    pass_in_body(finder, length, body_words);
    return true;
}

/* The literal that lies `back` before the end of the stream. */
static uint32_t *literal_before(const struct recorded_stream *stream, size_t back)
{
    const struct repeat_finder *finder = stream->finder;
    const uint32_t start = finder->starts[(finder->literals - back) % REMEMBERED];
    return stream->words + stream->word_count - ((uint32_t)stream->word_count - start);
}

/* Replaces the last `tasks` literals. */
static void begin_repeat(struct recorded_stream *stream, size_t period, size_t tasks)
{
    struct repeat_finder *finder = stream->finder;
    uint32_t *repeat = literal_before(stream, tasks);
    const uint32_t *body = literal_before(stream, tasks + period);
    finder->in_body = (size_t)(literal_before(stream, tasks + period - tasks % period) - body);
    finder->turn = (uint32_t)(tasks / period + 1);
    finder->is_repeating = true;
    finder->literals = 0;
    repeat[AT_SHAPE] = REPEAT;
    repeat[AT_BODY_WORDS] = (uint32_t)(repeat - body);
    repeat[AT_TASKS] = (uint32_t)tasks;
    stream->word_count = (size_t)(repeat + REPEAT_WORDS - stream->words);
}

/* Notes a literal, and returns the periods that may foretell it, as bits like those of `running`.
 * A digest is linear in the words, so it goes on changing as they do. */
static uint32_t likely_periods(struct repeat_finder *finder, const uint32_t *literal, size_t length)
{
    uint32_t *digests = finder->digests, digest = 0, periods = 0;
    for (size_t i = 0; i < length; i++)
        digest = digest * UINT32_C(0x9e3779b1) + literal[i];
    for (size_t period = LONGEST_PERIOD; period > 0; period--)
        periods = 2 * periods + (digest + digests[2 * period - 1] == 2 * digests[period - 1]);
    memmove(digests + 1, digests, sizeof finder->digests - sizeof *digests);
    digests[0] = digest;
    return periods;
}

static void keep_literal(struct recorded_stream *stream, size_t length)
{
    struct repeat_finder *finder = stream->finder;
    const uint32_t *literal = stream->words + stream->word_count;
    finder->is_repeating = false;
    finder->starts[finder->literals++ % REMEMBERED] = (uint32_t)stream->word_count;
    stream->word_count += length;
    if (length > UINT32_MAX / REMEMBERED) /* the low bits of a start would not find it again */
        finder->literals = 0;
    const uint32_t were_running = finder->running;
    finder->running = 0;
    for (uint32_t left = likely_periods(finder, literal, length); left; left &= left - 1) {
        const size_t period = (size_t)__builtin_ctz(left) + 1;
        if (2 * period >= finder->literals)
            break;
        if (!is_foretold(literal, length, literal_before(stream, 2 * period + 1),
                         literal_before(stream, period + 1), 1))
            continue;
        const uint32_t bit = UINT32_C(1) << (period - 1);
        finder->runs[period] = were_running & bit ? finder->runs[period] + 1 : 1;
        finder->running |= bit;
        if (finder->runs[period] >= MAX(period, SHORTEST_REPEAT))
            begin_repeat(stream, period, finder->runs[period]);
    }
}

/* A task mostly has the shape of the last one of its kind, which is quicker to tell than to find.
 */
static anax_status name_shape(anax_recording *recording, struct repeat_finder *finder,
                              const struct task_shape *shape, uint32_t *index)
{
    uint32_t *last = &finder->last_shapes[shape->kind % RECORDED_KINDS];
    if (*last >= recording->shapes.count ||
        memcmp(shape_at(recording, *last), shape, sizeof *shape) != 0)
        TRY(intern(&recording->shapes, shape, sizeof *shape, last));
    *index = *last;
    return ANAX_OK;
}

anax_status stream_append(anax_recording *recording, uint32_t index,
                          const struct recorded_task *task, const struct recorded_time *time)
{
    struct recorded_stream *stream = &recording->streams[index];
    const uint64_t operands = (uint64_t)task->source_count + task->destination_count;
    if (UNLIKELY(operands > MOST_OPERANDS))
        return REFUSE("a task has %llu operands, but a recording takes at most %d",
                      (unsigned long long)operands, MOST_OPERANDS);
    const struct task_shape shape = shape_of(task);
    const size_t length = literal_words(&shape);
    if (UNLIKELY(!stream->finder) && !(stream->finder = calloc(1, sizeof *stream->finder)))
        return OUT_OF_MEMORY("the recording");
    TRY(RESERVE_ITEMS(stream->words, stream->word_capacity, stream->word_count + length));
    uint32_t *literal = stream->words + stream->word_count;
    TRY(name_shape(recording, stream->finder, &shape, &literal[AT_SHAPE]));
    if (time) {
        TRY(RESERVE_ITEMS(stream->times, stream->time_capacity, stream->task_count + 1));
        stream->times[stream->task_count] = *time;
    }
    write_literal(task, &shape, literal);
    if (!stream->finder->is_repeating || !extend_repeat(stream, length))
        keep_literal(stream, length);
    stream->most_operands = MAX(stream->most_operands, (uint32_t)operands);
    stream->task_count++;
    return ANAX_OK;
}

void stream_seal(struct recorded_stream *stream)
{
    free(stream->finder);
    stream->finder = NULL;
    uint32_t *fitted =
        stream->word_count ? realloc(stream->words, stream->word_count * sizeof *fitted) : NULL;
    if (fitted) {
        stream->words = fitted;
        stream->word_capacity = stream->word_count;
    }
}

void stream_clear(struct recorded_stream *stream)
{
    free(stream->finder);
    free(stream->words);
    free(stream->times);
    *stream = (struct recorded_stream){.process = stream->process, .is_queue = stream->is_queue};
}
