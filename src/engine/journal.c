/* Describing tasks, and writing when they begin and end. */
#include "base/dtype.h"
#include "base/hash.h"
#include "engine/journal_file.h"
#include "engine/mailbox.h"
#include "engine/scheduler.h"
#include "engine/signature.h"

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

/* ---- Descriptions ----
 *
 * One function goes through a task's values, in two ways. It first makes a digest of them. Only if
 * the slot has another does it write them out, and announce what they name. */

struct describer {
    const struct pen *pen;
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
            at < describer->pen->stack_top && at >= (uintptr_t)__builtin_frame_address(0);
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
    put_array(describer, arguments->send_counts, subject->comm->size);
    put_array(describer, arguments->send_offsets, subject->comm->size);
    put_array(describer, arguments->recv_counts, subject->comm->size);
    put_array(describer, arguments->recv_offsets, subject->comm->size);
}

static ALWAYS_INLINE bool has_move(anax_task_kind kind)
{
    return kind == ANAX_TASK_MOVE || kind == ANAX_TASK_POST || kind == ANAX_TASK_TAKE;
}

static size_t count_values(const struct subject *subject)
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
            more += (size_t)__builtin_popcount(subject->arrays) * (size_t)subject->comm->size;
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
    if (arguments && UNLIKELY(arguments->send_counts || arguments->recv_counts))
        subject.arrays = (arguments->send_counts ? 1 : 0) | (arguments->send_offsets ? 2 : 0) |
                         (arguments->recv_counts ? 4 : 0) | (arguments->recv_offsets ? 8 : 0);
    return subject;
}

static NOINLINE void write_description(struct pen *pen, struct task copy, const anax_stream *within)
{
    const struct subject subject = subject_of(&copy, copy.type->kind, within);
    const size_t values = count_values(&subject);
    char *start = sheet_begin_escape(&pen->sheet, values);
    if (!start)
        return;
    put_task(&(struct describer){pen, .to = start, .is_writing = true}, &subject);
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

/* Returns the slot. */
static ALWAYS_INLINE unsigned describe_subject(struct pen *pen, const struct subject *subject,
                                               const anax_stream *within)
{
    const unsigned slot = pen->last_slot = choose_slot(pen, subject, within);
    struct describer digester = {.pen = pen};
    put_task(&digester, subject);
    if (UNLIKELY(digester.digest != pen->slots[slot].digest)) {
        pen->slots[slot].digest = digester.digest;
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

/* Reading the clock is the dearest part, so in an operator a task begins when the last one ended.
 */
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

static ALWAYS_INLINE void add_quick(anax_task_kind kind, struct task task,
                                    const anax_stream *within, uint64_t number)
{
    const uint64_t now = journal_ticks();
    struct pen *pen = within->pen;
    task.type = &types[kind];
    const unsigned slot =
        describe_subject(pen, &(struct subject){&task, kind, .comm = within->comm}, within);
    write_number(pen, slot, number);
    write_word(pen, JOURNAL_BEGIN_AND_END, slot, now);
}

NOINLINE void journal_quick_post(anax_channel *channel, const anax_envelope *envelope,
                                 const void *payload, size_t bytes, const anax_stream *within,
                                 const char *site, uint64_t number)
{
    add_quick(ANAX_TASK_POST, mail_task(channel, envelope, (void *)payload, bytes, site), within,
              number - counter_origin);
}

NOINLINE void journal_quick_take(anax_channel *channel, const anax_envelope *envelope,
                                 const void *payload, size_t bytes, const anax_stream *within,
                                 const char *site, uint64_t number)
{
    add_quick(ANAX_TASK_TAKE, mail_task(channel, envelope, (void *)payload, bytes, site), within,
              number - counter_origin);
}

NOINLINE void journal_quick_take_move(anax_channel *channel, const anax_envelope *envelope,
                                      const anax_move_spec *move, size_t bytes,
                                      const anax_stream *within, const char *site, uint64_t number)
{
    struct task task = mail_task(channel, envelope, NULL, bytes, site);
    task.move = move;
    add_quick(ANAX_TASK_TAKE, task, within, number - counter_origin);
}

NOINLINE void journal_quick_record(anax_channel *channel, int index, const anax_stream *within,
                                   const char *site, uint64_t number)
{
    add_quick(ANAX_TASK_RECORD, (struct task){.site = site, .channel = channel, .index = index},
              within, number);
}

NOINLINE void journal_quick_wait(anax_channel *channel, int index, const anax_stream *within,
                                 const char *site, uint64_t number)
{
    add_quick(ANAX_TASK_WAIT,
              (struct task){.site = site, .channel = channel, .index = index, .consumes = true},
              within, number);
}

NOINLINE void journal_quick_move(const anax_move_spec *move, const anax_stream *within,
                                 const char *site)
{
    add_quick(ANAX_TASK_MOVE, (struct task){.site = site, .move = move}, within, 0);
}

NOINLINE void journal_quick_copy(void *to, const void *from, size_t bytes,
                                 const anax_stream *within, const char *site)
{
    const anax_source source = {from, ANAX_U8};
    const anax_destination destination = {to, ANAX_U8, 0};
    const anax_move_spec move = {sizeof move, bytes, &source, &destination, 1, 1, ANAX_SUM, 0};
    add_quick(ANAX_TASK_MOVE, (struct task){.site = site, .move = &move}, within, 0);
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
