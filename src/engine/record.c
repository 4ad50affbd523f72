#include "engine/channel.h"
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
    case ANAX_TASK_RECORD:
    case ANAX_TASK_WAIT:
    case ANAX_TASK_FLUSH:
        record->index = task->index;
        record->object = task->object_id;
        break;
    case ANAX_TASK_CALL:
        record->call = task->call;
        break;
    case ANAX_TASK_OPERATOR:
        record->op = task->op;
        break;
    }
}

static anax_task describe(const struct task *task, const anax_stream *within)
{
    struct thread *thread = this_thread();
    const anax_comm *comm = task->comm ? task->comm : within ? within->comm : NULL;
    if (!comm && thread->running)
        comm = thread->running->virtual_rank;
    anax_task record = {
        .kind = task->type->kind,
        .rank = anax_comm_rank(comm),
        .comm = comm,
        .site = task->site,
        .stream = thread->running ? thread->running->id : thread->id,
        .peer = anax_channel_peer(task->channel),
        .lane = task->channel ? task->channel->lane : 0,
    };
    describe_operands(task, &record);
    return record;
}

anax_status task_run_recorded(struct task *task, anax_stream *within)
{
    const struct world *world = this_thread()->world;
    const anax_recorder recorder = world ? world->recorder : process_recorder;
    void *context = world ? world->recorder_context : process_recorder_context;
    if (!recorder || task->type->is_unrecorded)
        return task->type->run(task, within);

    anax_task record = describe(task, within);
    recorder(&record, context);
    const anax_status status = task->type->run(task, within);
    record.ended = 1;
    record.status = status;
    record.number = task->number;
    recorder(&record, context);
    return status;
}

anax_status anax_address_owner(const void *address, int *rank, size_t *offset)
{
    REQUIRE(rank);
    REQUIRE(offset);
    const struct region *region = region_find(address);
    const bool is_owned = region && region->first_rank >= 0 && region_holds(region, address, 0);
    *rank = is_owned ? region->first_rank + (int)region_part_of(region, address) : -1;
    *offset = is_owned ? region_offset_of(region, address) : 0;
    return ANAX_OK;
}
