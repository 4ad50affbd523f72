/* The words for what a recording holds. */
#include "tools/check/findings.h"

#include <inttypes.h>

/* Whether a rank other than `except` lives in the process. */
static bool holds_other_rank(const struct recorded_comm *comm, uint32_t process, int except)
{
    for (int rank = 0; rank < comm->size; rank++)
        if (rank != except && comm->process_of_rank[rank] == process)
            return true;
    return false;
}

int rank_name(const anax_recording *recording, uint32_t comm, int rank)
{
    if (comm == RECORDED_NONE || rank < 0 || rank >= recording->comms[comm].size)
        return rank;
    const uint32_t process = recording->comms[comm].process_of_rank[rank];
    if (process == RECORDED_NONE)
        return rank;
    /* Ranks that are threads share a process, and keep their own numbers. */
    return holds_other_rank(&recording->comms[comm], process, rank)
               ? rank
               : recording->processes[process].rank;
}

int sole_rank_of(const anax_recording *recording, uint32_t process)
{
    for (uint32_t i = 0; i < recording->comm_count; i++) {
        const struct recorded_comm *comm = &recording->comms[i];
        int first = 0;
        while (first < comm->size && comm->process_of_rank[first] != process)
            first++;
        if (holds_other_rank(comm, process, first))
            return -1;
    }
    return recording->processes[process].rank;
}

int stream_name(const anax_recording *recording, uint32_t stream)
{
    int name = 0;
    for (uint32_t other = 0; other < stream; other++)
        name += recording->streams[other].process == recording->streams[stream].process;
    return name;
}

void describe_memory(const anax_recording *recording, uint32_t memory, struct text *text)
{
    static const char *const nouns[] = {
        [RECORDED_NO_MEMORY] = "payload",
        [RECORDED_ORDINARY] = "memory",
        [RECORDED_WINDOW] = "window",
        [RECORDED_SCRATCH] = "scratch window",
        [RECORDED_SHAREABLE] = "shareable buffer",
        [RECORDED_BUFFER] = "buffer",
        [RECORDED_STACK] = "stack",
    };
    const struct recorded_memory *all = recording->memories, *own = &all[memory];
    if (own->rank >= 0)
        text_add(text, "rank %d's ", rank_name(recording, own->comm, own->rank));
    else if (own->process != RECORDED_NONE && sole_rank_of(recording, own->process) >= 0)
        text_add(text, "rank %d's ", recording->processes[own->process].rank);
    else if (own->process != RECORDED_NONE)
        text_add(text, "process %d's ", recording->processes[own->process].pid);
    text_add(text, "%s", nouns[own->kind]);
    uint32_t alike = 0, before = 0;
    for (uint32_t i = 0; i < recording->memory_count; i++) {
        const bool is_alike =
            all[i].kind == own->kind && all[i].process == own->process && all[i].rank == own->rank;
        alike += is_alike;
        before += is_alike && i < memory;
    }
    if (alike > 1)
        text_add(text, " %" PRIu32, before);
}

static void describe_operand(const anax_recording *recording,
                             const struct recorded_operand *operand, struct text *text)
{
    describe_memory(recording, operand->memory, text);
    if (operand->memory == RECORDED_PAYLOAD)
        return;
    if (is_named_by_address(&recording->memories[operand->memory]))
        text_add(text, " at %#" PRIx64, operand->offset);
    else
        text_add(text, " at %" PRIu64, operand->offset);
}

static void describe_operands(const anax_recording *recording, const char *before,
                              const struct recorded_operand *operands, uint32_t count,
                              struct text *text)
{
    enum { MOST_SHOWN = 2 };
    for (uint32_t i = 0; i < MIN(count, MOST_SHOWN); i++) {
        text_add(text, "%s", i ? " and " : before);
        describe_operand(recording, &operands[i], text);
    }
    if (count > MOST_SHOWN)
        text_add(text, " and %" PRIu32 " more", count - MOST_SHOWN);
}

static void describe_data(const anax_recording *recording, const struct recorded_task *task,
                          const char *from, const char *to, struct text *text)
{
    if (task->kind != RECORDED_TAKE || task->source_count > 1)
        describe_operands(recording, from, task->operands, task->source_count, text);
    if (task->destination_count)
        describe_operands(recording, to, task->operands + task->source_count,
                          task->destination_count, text);
}

static void describe_peer(const anax_recording *recording, const struct recorded_task *task,
                          const char *preposition, struct text *text)
{
    text_add(text, " %s rank %d", preposition, rank_name(recording, task->comm, task->peer));
    if (task->lane > 0)
        text_add(text, " on lane %d", task->lane);
    if (task->tag && task->lane != ANAX_LANE_COLLECTIVE)
        text_add(text, " with tag %" PRIu64, task->tag);
}

static void describe_signal(const anax_recording *recording, const struct recorded_task *task,
                            struct text *text)
{
    const bool records = task->kind == RECORDED_RECORD;
    text_add(text, "%s ", records ? "records" : "waits for");
    if (task->flags & RECORDED_EVENT) {
        text_add(text, "an event");
        return;
    }
    if (task->flags & RECORDED_UNTIL)
        text_add(text, "record %" PRIu64 " of ", task->number);
    if (task->peer < 0) {
        text_add(text, "local notify %" PRIu32, task->object);
        return;
    }
    text_add(text, "notify %d", task->index);
    describe_peer(recording, task, records ? "of" : "from", text);
}

void describe_task(const anax_recording *recording, const struct recorded_task *task,
                   struct text *text)
{
    switch ((enum recorded_kind)task->kind) {
    case RECORDED_MOVE:
    case RECORDED_BATCH:
        text_add(text, "%s %" PRIu64 " bytes",
                 task->kind == RECORDED_BATCH ? "copies a batch of"
                 : task->source_count > 1     ? "reduces"
                                              : "copies",
                 task->bytes);
        describe_data(recording, task, " from ", " to ", text);
        break;
    case RECORDED_CALL:
        text_add(text, "%s",
                 task->flags & RECORDED_DECLARED ? "declares that it" : "calls a function");
        describe_data(recording, task, task->flags & RECORDED_DECLARED ? " reads " : "; it reads ",
                      task->flags & RECORDED_DECLARED ? " writes " : "; it writes ", text);
        break;
    case RECORDED_POST:
        text_add(text, "posts %" PRIu64 " bytes", task->bytes);
        describe_data(recording, task, " from ", "", text);
        describe_peer(recording, task, "to", text);
        break;
    case RECORDED_TAKE:
        text_add(text, "takes %" PRIu64 " bytes", task->bytes);
        describe_peer(recording, task, "from", text);
        describe_data(recording, task, ", reducing ", " into ", text);
        break;
    case RECORDED_RECORD:
    case RECORDED_WAIT:
        describe_signal(recording, task, text);
        break;
    case RECORDED_FLUSH:
        text_add(text, "flushes its writes");
        describe_peer(recording, task, "to", text);
        break;
    case RECORDED_BEGIN:
        text_add(text, "begins the call");
        break;
    case RECORDED_END:
        text_add(text, "ends the call");
        break;
    case RECORDED_SUBMIT:
        text_add(text, "queues a task on stream %d", stream_name(recording, task->object));
        break;
    case RECORDED_DEQUEUE:
        text_add(text, "starts its next queued task");
        break;
    case RECORDED_SYNCHRONIZE:
        text_add(text, "synchronizes stream %d", stream_name(recording, task->object));
        break;
    case RECORDED_REFUSAL:
    case RECORDED_KINDS:
        text_add(text, "issues a task that is refused");
        break;
    }
}

static const char *or_unknown(const char *name)
{
    return name ? name : "?";
}

static bool has_root(anax_collective collective)
{
    return collective == ANAX_REDUCE || collective == ANAX_BROADCAST ||
           (collective >= ANAX_GATHER && collective <= ANAX_SCATTERV);
}

void describe_operator(const anax_recording *recording, uint32_t index, struct text *text)
{
    const struct recorded_operator *op = recording_operator(recording, index);
    const anax_signature *signature = &op->signature;
    text_add(text, "%.*s", (int)sizeof signature->name,
             *signature->name ? signature->name : "an operator");
    if (op->order == ANAX_ORDER_OUTGOING || op->order == ANAX_ORDER_INCOMING)
        text_add(text, " %s rank %d", op->order == ANAX_ORDER_OUTGOING ? "to" : "from", op->peer);
    if (op->collective < 0)
        return;
    const anax_collective collective = (anax_collective)op->collective;
    text_add(text, " (%s", recording_text(recording, op->algorithm));
    if (collective != ANAX_BARRIER)
        text_add(text, ", %" PRIu64 " %s", op->count ? op->count : signature->count,
                 or_unknown(anax_dtype_name(signature->type)));
    if (collective_reduces(collective))
        text_add(text, ", %s", or_unknown(anax_op_name(signature->op)));
    if (has_root(collective))
        text_add(text, ", root %d", signature->root);
    if (recording->is_virtual && collective != ANAX_BROADCAST && op->send_memory != RECORDED_NONE &&
        op->send_memory == op->recv_memory)
        text_add(text, ", one buffer");
    const uint32_t memory = op->recv_memory != RECORDED_NONE ? op->recv_memory : op->send_memory;
    if (memory != RECORDED_NONE && recording->memories[memory].kind == RECORDED_SHAREABLE)
        text_add(text, ", shareable");
    text_add(text, ")");
}
