/* Writing when tasks begin and end, and describing those that are new. */
#include "base/hash.h"
#include "engine/journal_describe.h"
#include "engine/mailbox.h"
#include "engine/scheduler.h"

#include <stdlib.h>

struct slot {
    uint64_t digest; /* of the description */
    uint64_t number, step;
};

struct pen {
    struct sheet sheet;
    uint64_t clock;
    unsigned last_slot;
    unsigned generation;
    uintptr_t stack_top; /* of a stream's fiber; 0 for a thread */
    struct slot slots[JOURNAL_SLOTS];
};

/* ---- Pens ---- */

static pthread_key_t pen_key;
static _Thread_local struct pen *thread_pen;

void journal_close_pen(struct pen *pen)
{
    free(pen);
}

static void close_thread_pen(void *pen)
{
    thread_pen = NULL;
    journal_close_pen(pen);
}

static void create_pen_key(void)
{
    pthread_key_create(&pen_key, close_thread_pen);
}

static COLD struct pen *open_pen(const struct thread *thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct queue *queue = thread->running;
    if (!journal_file_open())
        return NULL;
    struct pen *pen = calloc(1, sizeof *pen);
    if (!pen) {
        journal_count_dropped();
        return NULL;
    }
    pen->sheet.stream = queue ? queue->id : thread->id;
    pen->generation = process_generation;
    if (queue) {
        pen->stack_top = (uintptr_t)queue->fiber;
        return queue->handle.pen = pen;
    }
    pthread_once(&once, create_pen_key);
    pthread_setspecific(pen_key, pen);
    return thread_pen = pen;
}

/* Not inlined, for the same reason as this_thread. */
NOINLINE struct pen *journal_pen(void)
{
    const struct thread *thread = this_thread();
    if (thread->world)
        return NULL;
    struct pen *pen = thread->running ? thread->running->handle.pen : thread_pen;
    return LIKELY(pen && pen->generation == process_generation) ? pen : open_pen(thread);
}

/* ---- Slots ---- */

static NOINLINE void write_description(struct pen *pen, struct task copy, const anax_stream *within)
{
    const struct subject subject = subject_of(&copy, copy.type->kind, within);
    const size_t values = count_values(&subject);
    char *start = sheet_begin_escape(&pen->sheet, values);
    if (!start)
        return;
    put_task(&(struct describer){pen->stack_top, .to = start, .is_writing = true}, &subject);
    sheet_finish_escape(&pen->sheet, JOURNAL_DESCRIPTION, values);
}

/* An operator's tasks follow its own slot, so that they do not evict each other. */
static ALWAYS_INLINE unsigned choose_slot(const struct pen *pen, const struct subject *subject,
                                          const anax_stream *within)
{
    if (within)
        return (pen->last_slot + 1) % JOURNAL_SLOTS;
    const struct task *task = subject->task;
    uint64_t seed =
        (uintptr_t)task->site + (uintptr_t)task->channel + ((uint64_t)subject->kind << 8);
    if (subject->kind == ANAX_TASK_OPERATOR)
        seed += 3 * task->op->signature.count + signature_word(&task->op->signature, 0) +
                (uint64_t)task->op->peer + (uintptr_t)subject->comm +
                (subject->arguments ? (uintptr_t)subject->arguments->recv : 0);
    else if (has_move(subject->kind))
        seed += (uintptr_t)(task->move ? task->move->destinations->address : task->payload);
    return (unsigned)(hash_word(0, seed) >> (64 - SLOT_BITS));
}

static ALWAYS_INLINE uint64_t digest_of(const struct subject *subject)
{
    struct describer digester = {0};
    put_task(&digester, subject);
    return digester.digest;
}

/* Returns the slot. */
static ALWAYS_INLINE unsigned describe_subject(struct pen *pen, const struct subject *subject,
                                               const anax_stream *within)
{
    const unsigned slot = pen->last_slot = choose_slot(pen, subject, within);
    const uint64_t digest = digest_of(subject);
    if (UNLIKELY(digest != pen->slots[slot].digest)) {
        pen->slots[slot].digest = digest;
        write_description(pen, *subject->task, within);
    }
    return slot;
}

static unsigned describe(struct pen *pen, const struct task *task, const anax_stream *within)
{
    const struct subject subject = subject_of(task, task->type->kind, within);
    return describe_subject(pen, &subject, within);
}

/* ---- Words ---- */

static ALWAYS_INLINE void write_number(struct pen *pen, unsigned index, uint64_t number)
{
    struct slot *slot = &pen->slots[index];
    if (UNLIKELY(number != slot->number + slot->step)) {
        sheet_escape(&pen->sheet, JOURNAL_NUMBER, number, NULL);
        slot->step = number - slot->number;
    }
    slot->number = number;
}

static ALWAYS_INLINE void write_word(struct pen *pen, enum journal_tag tag, unsigned slot,
                                     uint64_t now)
{
    struct sheet *sheet = &pen->sheet;
    uint64_t ticks = now - pen->clock;
    pen->clock = now;
    if (UNLIKELY(ticks >> TICK_BITS)) {
        sheet_escape(sheet, JOURNAL_CLOCK, now, NULL);
        ticks = 0;
    }
    if (UNLIKELY(sheet->next == sheet->end) && !sheet_turn(sheet, 1))
        journal_count_dropped();
    else
        store_release(sheet->next++, journal_word(tag, slot, ticks));
}

static ALWAYS_INLINE void write_failure(struct pen *pen, anax_status status)
{
    if (UNLIKELY(status != ANAX_OK))
        sheet_escape(&pen->sheet, JOURNAL_FAILURE, status, anax_last_error());
}

/* To spare a reading of the clock, a task in an operator begins when the last one ended. */
anax_status journal_run(struct pen *pen, struct task *task, anax_stream *within,
                        anax_status (*run)(struct task *task, anax_stream *within))
{
    const unsigned slot = describe(pen, task, within);
    const bool numbers_at_end = journal_numbers_at_end(task->type->kind, task_flags(task));
    if (!numbers_at_end)
        write_number(pen, slot, task_first_number(task, within));
    write_word(pen, JOURNAL_BEGIN, slot, within ? pen->clock : journal_ticks());
    const anax_status status = run(task, within);
    if (UNLIKELY(pen->generation != process_generation)) /* the task has forked */
        return status;
    if (numbers_at_end)
        write_number(pen, slot, task->number);
    write_failure(pen, status);
    write_word(pen, JOURNAL_END, slot, journal_ticks());
    return status;
}

void journal_note(struct pen *pen, const struct task *task, const anax_stream *within,
                  anax_status status)
{
    const unsigned slot = describe(pen, task, within);
    write_number(pen, slot, task_first_number(task, within));
    write_failure(pen, status);
    write_word(pen, JOURNAL_BEGIN_AND_END, slot, journal_ticks());
}

/* ---- Short cuts ---- */

static const struct task_type types[] = {
    [ANAX_TASK_MOVE] = {.kind = ANAX_TASK_MOVE},
    [ANAX_TASK_RECORD] = {.kind = ANAX_TASK_RECORD},
    [ANAX_TASK_WAIT] = {.kind = ANAX_TASK_WAIT},
    [ANAX_TASK_POST] = {.kind = ANAX_TASK_POST},
    [ANAX_TASK_TAKE] = {.kind = ANAX_TASK_TAKE},
    [ANAX_TASK_OPERATOR] = {.kind = ANAX_TASK_OPERATOR},
};

/* Takes the next slot if that describes the task. */
static ALWAYS_INLINE bool is_next_in_slots(anax_task_kind kind, struct task task,
                                           const anax_stream *within)
{
    struct pen *pen = within->pen;
    task.type = &types[kind];
    const struct subject subject = {&task, kind, .comm = within->comm};
    const unsigned slot = choose_slot(pen, &subject, within);
    if (UNLIKELY(digest_of(&subject) != pen->slots[slot].digest))
        return false;
    pen->last_slot = slot;
    return true;
}

static COLD void describe_quick(anax_task_kind kind, struct task task, const anax_stream *within)
{
    task.type = &types[kind];
    describe(within->pen, &task, within);
}

static ALWAYS_INLINE void end_quick(struct pen *pen, uint64_t number)
{
    write_number(pen, pen->last_slot, number);
    write_word(pen, JOURNAL_BEGIN_AND_END, pen->last_slot, journal_ticks());
}

/* The task is spelled out twice, so that a known one stays in registers. Reading it back from the
 * stack would wait for the stores before it, which are on their way to another core. */
#define ADD_QUICK(kind, task, within, number)                                                      \
    do {                                                                                           \
        if (!is_next_in_slots(kind, task, within))                                                 \
            describe_quick(kind, task, within);                                                    \
        end_quick((within)->pen, number);                                                          \
    } while (0)

NOINLINE void journal_quick_post(anax_channel *channel, const anax_envelope *envelope,
                                 const void *payload, size_t bytes, const anax_stream *within,
                                 const char *site, uint64_t number)
{
    ADD_QUICK(ANAX_TASK_POST, mail_task(channel, envelope, (void *)payload, bytes, site), within,
              number - counter_origin);
}

NOINLINE void journal_quick_take(anax_channel *channel, const anax_envelope *envelope,
                                 const void *payload, size_t bytes, const anax_stream *within,
                                 const char *site, uint64_t number)
{
    ADD_QUICK(ANAX_TASK_TAKE, mail_task(channel, envelope, (void *)payload, bytes, site), within,
              number - counter_origin);
}

static ALWAYS_INLINE struct task with_move(struct task task, const anax_move_spec *move)
{
    task.move = move;
    return task;
}

NOINLINE void journal_quick_take_move(anax_channel *channel, const anax_envelope *envelope,
                                      const anax_move_spec *move, size_t bytes,
                                      const anax_stream *within, const char *site, uint64_t number)
{
    ADD_QUICK(ANAX_TASK_TAKE, with_move(mail_task(channel, envelope, NULL, bytes, site), move),
              within, number - counter_origin);
}

NOINLINE void journal_quick_record(anax_channel *channel, int index, const anax_stream *within,
                                   const char *site, uint64_t number)
{
    ADD_QUICK(ANAX_TASK_RECORD, ((struct task){.site = site, .channel = channel, .index = index}),
              within, number);
}

NOINLINE void journal_quick_wait(anax_channel *channel, int index, const anax_stream *within,
                                 const char *site, uint64_t number)
{
    ADD_QUICK(ANAX_TASK_WAIT,
              ((struct task){.site = site, .channel = channel, .index = index, .consumes = true}),
              within, number);
}

NOINLINE void journal_quick_move(const anax_move_spec *move, const anax_stream *within,
                                 const char *site)
{
    ADD_QUICK(ANAX_TASK_MOVE, ((struct task){.site = site, .move = move}), within, 0);
}

NOINLINE void journal_quick_copy(void *to, const void *from, size_t bytes,
                                 const anax_stream *within, const char *site)
{
    const anax_source source = {from, ANAX_U8};
    const anax_destination destination = {to, ANAX_U8, 0};
    const anax_move_spec move = {sizeof move, bytes, &source, &destination, 1, 1, ANAX_SUM, 0};
    ADD_QUICK(ANAX_TASK_MOVE, ((struct task){.site = site, .move = &move}), within, 0);
}

bool journal_quick_launch(const anax_stream *own, const char *site)
{
    const uint64_t now = journal_ticks();
    const struct task task = {&types[ANAX_TASK_OPERATOR], site, own->comm, .op = own->op};
    const struct subject subject = subject_of(&task, ANAX_TASK_OPERATOR, NULL);
    const unsigned slot = describe_subject(own->pen, &subject, NULL);
    write_number(own->pen, slot, own->call - counter_origin);
    write_word(own->pen, JOURNAL_BEGIN, slot, now);
    return subject.arguments != NULL;
}

anax_status journal_quick_return(struct pen *pen, anax_status status, bool is_all_tasks)
{
    write_failure(pen, status);
    write_word(pen, JOURNAL_END, 0, is_all_tasks ? pen->clock : journal_ticks());
    return status;
}
