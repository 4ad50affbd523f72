#include "engine/channel.h"
#include "engine/journal.h"
#include "engine/scheduler.h"

atomic_int recorders;

static anax_recorder process_recorder;
static void *process_recorder_context;

uint64_t new_object_id(void)
{
    static counter last;
    return atomic_fetch_add_explicit(&last, 1, memory_order_relaxed) + 1;
}

void anax_recorder_set(anax_recorder recorder, void *context)
{
    const int change = (recorder != NULL) - (process_recorder != NULL);
    process_recorder = recorder;
    process_recorder_context = context;
    atomic_fetch_add(&recorders, change);
}

static void describe_operands(const struct task *task, anax_task *record)
{
    switch (task->type->kind) {
    case ANAX_TASK_MOVE:
    case ANAX_TASK_POST:
    case ANAX_TASK_TAKE:
        record->move = task->move;
        record->envelope = task->envelope;
        record->payload = (anax_range){task->payload, task->bytes};
        break;
    case ANAX_TASK_WAIT:
    case ANAX_TASK_RECORD:
    case ANAX_TASK_FLUSH:
    case ANAX_TASK_SUBMIT:
    case ANAX_TASK_DEQUEUE:
        record->index = task->index;
        record->object = task->object_id;
        break;
    case ANAX_TASK_CALL:
        record->call = task->call;
        break;
    case ANAX_TASK_OPERATOR:
        record->op = task->op;
        record->arguments = collective_arguments(task->op, &record->algorithm);
        break;
    case ANAX_TASK_BATCH:
        record->pieces = task->pieces;
        record->piece_count = task->piece_count;
        break;
    case ANAX_TASK_REFUSAL:
    case ANAX_TASK_TRAITS:
        break;
    }
}

static void describe(const struct thread *thread, const struct task *task,
                     const anax_stream *within, anax_task *record)
{
    const anax_comm *comm = task->comm ? task->comm : within ? within->comm : NULL;
    if (!comm && thread->running)
        comm = thread->running->virtual_rank;
    *record = (anax_task){
        .kind = task->type->kind,
        .rank = comm ? comm->rank : -1,
        .comm = comm,
        .site = task->site,
        .stream = thread->running ? thread->running->id : thread->id,
        .peer = task->channel ? task->channel->peer : -1,
        .lane = task->channel ? task->channel->lane : 0,
        .number = task_first_number(task, within),
        .flags = task_flags(task),
    };
    describe_operands(task, record);
}

struct listener {
    anax_recorder recorder;
    void *context;
};

static struct listener listener_of(const struct thread *thread)
{
    const struct world *world = thread->world;
    return world ? (struct listener){world->recorder, world->recorder_context}
                 : (struct listener){process_recorder, process_recorder_context};
}

static anax_status run_for_listener(struct task *task, anax_stream *within)
{
    const struct thread *thread = this_thread();
    const struct listener listener = listener_of(thread);
    if (!listener.recorder || task->type->is_unrecorded)
        return task->type->run(task, within);

    anax_task record;
    describe(thread, task, within, &record);
    listener.recorder(&record, listener.context);
    const anax_status status = task->type->run(task, within);
    record.ended = 1;
    record.status = status;
    record.number = task->number ? task->number : record.number;
    listener.recorder(&record, listener.context);
    return status;
}

static struct pen *pen_for(const anax_stream *within)
{
    if (within && within->pen)
        return within->pen;
    return load_relaxed(&is_journaling) ? journal_pen() : NULL;
}

anax_status task_run_recorded(struct task *task, anax_stream *within)
{
    struct pen *pen = task->type->is_unrecorded ? NULL : pen_for(within);
    if (!pen)
        return run_for_listener(task, within);
    return journal_run(pen, task, within, process_recorder ? run_for_listener : task->type->run);
}

void task_note(const struct task *task, const anax_stream *within, anax_status status)
{
    struct pen *pen = pen_for(within);
    if (pen)
        journal_note(pen, task, within, status);
    const struct thread *thread = this_thread();
    const struct listener listener = listener_of(thread);
    if (!listener.recorder)
        return;
    anax_task record;
    describe(thread, task, within, &record);
    record.ended = 1;
    record.status = status;
    listener.recorder(&record, listener.context);
}

void anax_declare_traits(uint32_t traits)
{
    static const struct task_type type = {.kind = ANAX_TASK_TRAITS};
    task_note(&(struct task){&type, .number = traits}, NULL, ANAX_OK);
}

/* A virtual rank's own stack is its ordinary memory, which its streams may be given. */
static anax_address_info locate_unlisted(const void *address)
{
    const struct queue *queue = this_thread()->running;
    const uintptr_t at = (uintptr_t)address;
    if (queue && at >= (uintptr_t)__builtin_frame_address(0) && at < (uintptr_t)queue->fiber &&
        !queue->current->task.type->is_rank)
        return (anax_address_info){ANAX_MEMORY_STACK, -1, queue->id, 0, at};
    return (anax_address_info){ANAX_MEMORY_ORDINARY, -1, 0, 0, at};
}

anax_address_info anax_address_locate(const void *address)
{
    const struct region *region = region_find(address);
    if (!region || !region_holds(region, address, 0))
        return locate_unlisted(address);
    return (anax_address_info){
        .kind = region->is_window     ? ANAX_MEMORY_WINDOW
                : region->is_lendable ? ANAX_MEMORY_SHAREABLE
                                      : ANAX_MEMORY_VIRTUAL,
        .rank =
            region->first_rank < 0 ? -1 : region->first_rank + (int)region_part_of(region, address),
        .name = region->id,
        .bytes = region->bytes,
        .offset = region_offset_of(region, address),
    };
}
