#include "search.h"

#include "random.h"

#include <anax/channel.h>
#include <anax/tools/check.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANKS = SEARCH_MOST_RANKS,
    TASKS = SEARCH_MOST_TASKS,
    MOST_CELLS = 1024,
    MOST_OPERANDS = 2 * RANKS
};

/* A task, with what the program's text alone says about it. */
struct step {
    const struct recorded_task *task;
    int call;
    int partner; /* the peer's step that it meets, or -1 */
    /* Where each operand's cells are listed in `cell_lists`; -1 if it is not data. */
    int cells[MOST_OPERANDS];
    int payload; /* the first cell of a post's own copy */
    bool strays;
};

struct cell {
    uint32_t memory;
    uint64_t offset;
};

struct state {
    uint8_t next[RANKS];
    uint8_t landed[RANKS][RANKS]; /* a rank's steps before this have reached the other rank */
    int64_t values[MOST_CELLS];   /* NEVER_WRITTEN, or an i32 */
};

#define NEVER_WRITTEN INT64_MIN

struct search {
    const struct program *program;
    const anax_recording *recording;
    uint64_t grain, most_states;
    struct step steps[RANKS][TASKS];
    const struct recorded_operator *calls[SEARCH_MOST_CALLS][RANKS];
    struct cell cells[MOST_CELLS];
    int cell_count;
    uint16_t cell_lists[16 * MOST_CELLS];
    int listed;
    uint64_t *seen;
    size_t seen_mask;
    struct state path[RANKS * TASKS + 1];
    struct outcome outcome;
};

static void fault(struct search *search, anax_finding_kind kind)
{
    search->outcome.faults |= 1U << kind;
}

bool is_data(const anax_recording *recording, const struct recorded_operand *operand)
{
    const uint32_t kind = recording->memories[operand->memory].kind;
    return kind != RECORDED_NO_MEMORY && kind != RECORDED_ORDINARY && kind != RECORDED_STACK;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

static uint32_t operand_count(const struct recorded_task *task)
{
    return task->source_count + task->destination_count;
}

uint64_t grain_of(const struct program *program)
{
    const anax_recording *recording = program->recording;
    uint64_t grain = 0;
    for (uint32_t i = 0; i < recording->memory_count; i++)
        grain = common_divisor(grain, recording->memories[i].bytes);
    for (int rank = 0; rank < program->ranks; rank++)
        for (int i = 0; i < program->counts[rank]; i++) {
            const struct recorded_task *task = &program->tasks[rank][i];
            for (uint32_t j = 0; j < operand_count(task); j++)
                if (is_data(recording, &task->operands[j]))
                    grain = common_divisor(common_divisor(grain, task->operands[j].offset),
                                           task->operands[j].bytes);
            if (task->kind != RECORDED_BEGIN)
                continue;
            const struct recorded_operator *op = recording_operator(recording, task->object);
            const bool is_uneven =
                op->send_counts != RECORDED_NONE || op->recv_counts != RECORDED_NONE;
            grain =
                common_divisor(grain, is_uneven ? sizeof(int32_t) : op->count * sizeof(int32_t));
        }
    return grain ? grain : sizeof(int32_t);
}

/* ---- Reading the program ---- */

/* Memory 0 gives a cell that is nowhere else. */
static int cell_at(struct search *search, uint32_t memory, uint64_t offset)
{
    for (int i = 0; memory && i < search->cell_count; i++)
        if (search->cells[i].memory == memory && search->cells[i].offset == offset)
            return i;
    if (search->cell_count == MOST_CELLS) {
        search->outcome.is_too_large = true;
        return 0;
    }
    search->cells[search->cell_count] = (struct cell){memory, offset};
    return search->cell_count++;
}

static void list_cells(struct search *search, struct step *step)
{
    const struct recorded_task *task = step->task;
    for (uint32_t i = 0; i < operand_count(task); i++) {
        const struct recorded_operand *operand = &task->operands[i];
        const uint64_t limit = search->recording->memories[operand->memory].bytes;
        step->cells[i] = -1;
        if (!is_data(search->recording, operand))
            continue;
        if (operand->offset > limit || operand->offset + operand->bytes > limit) {
            step->strays = true;
            continue;
        }
        search->outcome.is_too_large |=
            search->listed + operand->bytes / search->grain > LENGTH(search->cell_lists);
        step->cells[i] = search->listed;
        for (uint64_t at = 0; at < operand->bytes && !search->outcome.is_too_large;
             at += search->grain)
            search->cell_lists[search->listed++] =
                (uint16_t)cell_at(search, operand->memory, operand->offset + at);
    }
    step->payload = search->cell_count;
    if (task->kind == RECORDED_POST && task->source_count && step->cells[0] >= 0)
        for (uint64_t at = 0; at < task->bytes && !search->outcome.is_too_large;
             at += search->grain)
            cell_at(search, 0, 0);
}

static bool is_same_path(const struct recorded_task *a, const struct recorded_task *b, int kind,
                         int peer)
{
    return b->kind == kind && b->peer == peer && b->lane == a->lane && b->index == a->index;
}

/* The nth post meets the nth take, and the nth record the nth wait. */
static int partner_of(const struct program *program, int rank, int index)
{
    static const uint8_t opposites[RECORDED_KINDS] = {[RECORDED_POST] = RECORDED_TAKE,
                                                      [RECORDED_TAKE] = RECORDED_POST,
                                                      [RECORDED_RECORD] = RECORDED_WAIT,
                                                      [RECORDED_WAIT] = RECORDED_RECORD};
    const struct recorded_task *task = &program->tasks[rank][index];
    if (!opposites[task->kind])
        return -1;
    int earlier = 0;
    for (int i = 0; i < index; i++)
        earlier += is_same_path(task, &program->tasks[rank][i], task->kind, task->peer);
    for (int i = 0; i < program->counts[task->peer]; i++)
        if (is_same_path(task, &program->tasks[task->peer][i], opposites[task->kind], rank) &&
            earlier-- == 0)
            return i;
    return -1;
}

static void read_program(struct search *search)
{
    const struct program *program = search->program;
    for (int rank = 0; rank < program->ranks; rank++) {
        int call = -1;
        for (int i = 0; i < program->counts[rank]; i++) {
            const struct recorded_task *task = &program->tasks[rank][i];
            if (task->kind == RECORDED_BEGIN && !(task->flags & RECORDED_NESTED))
                search->calls[++call][rank] = recording_operator(search->recording, task->object);
            search->steps[rank][i] =
                (struct step){task, call, partner_of(program, rank, i), .strays = false};
            list_cells(search, &search->steps[rank][i]);
        }
    }
    for (uint32_t memory = 1; memory < search->recording->memory_count; memory++) {
        const struct recorded_memory *buffer = &search->recording->memories[memory];
        if (buffer->kind == RECORDED_BUFFER || buffer->kind == RECORDED_SHAREABLE)
            for (uint64_t at = 0; at < buffer->bytes && !search->outcome.is_too_large;
                 at += search->grain)
                cell_at(search, memory, at);
    }
}

/* ---- What the collectives should compute ---- */

/* What the caller has put in a buffer before a call. Sums of these do not overflow. */
static int64_t initial_value(int call, uint32_t memory, uint64_t offset)
{
    return (int64_t)(random_mix(random_mix((uint64_t)call << 32 | memory) + offset) >> 37);
}

/* In bytes. */
static uint64_t layout_entry(const struct search *search, uint32_t layout, int index,
                             uint64_t usual)
{
    return sizeof(int32_t) *
           (layout == RECORDED_NONE ? usual : recording_layout(search->recording, layout)[index]);
}

/* Byte `at` of the block that `sender` has for `receiver`, or of its only one if that is -1. */
static int64_t sent_value(const struct search *search, int call, int sender, int receiver,
                          uint64_t at)
{
    const struct recorded_operator *op = search->calls[call][sender];
    const uint64_t block = receiver < 0 ? 0
                                        : layout_entry(search, op->send_offsets, receiver,
                                                       (uint64_t)receiver * op->count);
    return initial_value(call, op->send_memory, op->send_offset + block + at);
}

static int64_t reduced_value(const struct search *search, int call, int receiver, uint64_t at)
{
    int64_t sum = 0;
    for (int sender = 0; sender < search->program->ranks; sender++)
        sum += sent_value(search, call, sender, receiver, at);
    return search->calls[call][0]->signature.op == ANAX_AVG ? sum / search->program->ranks : sum;
}

/* Gives `otherwise` if byte `at` of the rank's `recv` is not output. */
static int64_t due_value(const struct search *search, int call, int rank, uint64_t at,
                         int64_t otherwise)
{
    const struct recorded_operator *op = search->calls[call][rank];
    const int root = op->signature.root;
    const bool is_inside = at < op->count * sizeof(int32_t);
    switch (op->collective) {
    case ANAX_ALLREDUCE:
        return is_inside ? reduced_value(search, call, -1, at) : otherwise;
    case ANAX_REDUCE:
        return is_inside && rank == root ? reduced_value(search, call, -1, at) : otherwise;
    case ANAX_BROADCAST:
        return is_inside ? sent_value(search, call, root, -1, at) : otherwise;
    case ANAX_REDUCE_SCATTER:
    case ANAX_REDUCE_SCATTERV:
        return is_inside ? reduced_value(search, call, rank, at) : otherwise;
    case ANAX_SCATTER:
    case ANAX_SCATTERV:
        return is_inside ? sent_value(search, call, root, rank, at) : otherwise;
    default:
        break;
    }
    if ((op->collective == ANAX_GATHER || op->collective == ANAX_GATHERV) && rank != root)
        return otherwise;
    const bool is_personal = op->collective == ANAX_ALLTOALL || op->collective == ANAX_ALLTOALLV;
    for (int sender = 0; sender < search->program->ranks; sender++) {
        const uint64_t start =
            layout_entry(search, op->recv_offsets, sender, (uint64_t)sender * op->count);
        if (at - start < layout_entry(search, op->recv_counts, sender, op->count))
            return sent_value(search, call, sender, is_personal ? rank : -1, at - start);
    }
    return otherwise;
}

/* ---- One state ---- */

static const struct step *next_step(const struct search *search, const struct state *state,
                                    int rank)
{
    return state->next[rank] < search->program->counts[rank]
               ? &search->steps[rank][state->next[rank]]
               : NULL;
}

static bool can_run(const struct step *step, const struct state *state)
{
    if (!step || (step->task->kind != RECORDED_WAIT && step->task->kind != RECORDED_TAKE))
        return step != NULL;
    return step->partner >= 0 && step->partner < state->next[step->task->peer];
}

/* Whether a mailbox with only the promised room would hold the post up. */
static bool may_find_no_room(const struct search *search, const struct state *state, int rank)
{
    const struct recorded_task *post = next_step(search, state, rank)->task;
    const struct recorded_comm *comm = search->recording->comms;
    const int *hosts = comm->domain_of_rank[ANAX_LAYER_HOST];
    const size_t post_limit = post->peer < 0 || hosts[rank] == hosts[post->peer]
                                  ? comm->post_limit
                                  : comm->remote_post_limit;
    uint64_t letters = 0, bytes = 0;
    for (int i = 0; post->kind == RECORDED_POST && i <= state->next[rank]; i++) {
        const struct step *step = &search->steps[rank][i];
        if (!is_same_path(post, step->task, RECORDED_POST, post->peer) ||
            (step->partner >= 0 && step->partner < state->next[post->peer]))
            continue;
        letters++;
        bytes += step->task->bytes > ANAX_POST_INLINE ? (step->task->bytes + 127) / 128 * 128 : 0;
    }
    return letters > ANAX_MAILBOX_DEPTH || (letters && bytes > 3 * post_limit);
}

static int owner_of(const struct search *search, const struct recorded_operand *operand)
{
    return search->recording->memories[operand->memory].rank;
}

static bool conflicts(const struct step *step, const struct recorded_operand *other, bool is_write)
{
    const struct recorded_task *task = step->task;
    for (uint32_t i = is_write ? 0 : task->source_count; i < operand_count(task); i++) {
        const struct recorded_operand *own = &task->operands[i];
        if (step->cells[i] >= 0 && own->memory == other->memory &&
            own->offset < other->offset + other->bytes && other->offset < own->offset + own->bytes)
            return true;
    }
    return false;
}

static bool is_in_call(const struct search *search, const struct state *state, int rank, int call)
{
    const struct step *step = next_step(search, state, rank);
    return step && step->call == call &&
           (step->task->kind != RECORDED_BEGIN || (step->task->flags & RECORDED_NESTED));
}

/* Looks at the accesses of `rank` that are under way: those of its next step, if that can run, and
 * its writes that may not have landed. */
static void find_races(struct search *search, const struct state *state, int rank)
{
    const int end = state->next[rank] + can_run(next_step(search, state, rank), state);
    for (int index = 0; index < end; index++) {
        const struct step *step = &search->steps[rank][index];
        const bool is_next = index == state->next[rank];
        for (uint32_t i = is_next ? 0 : step->task->source_count; i < operand_count(step->task);
             i++) {
            const struct recorded_operand *operand = &step->task->operands[i];
            const int owner = owner_of(search, operand);
            if (step->cells[i] < 0 ||
                (!is_next && (owner == rank || index < state->landed[rank][owner])))
                continue;
            if (!is_in_call(search, state, owner, step->call))
                fault(search, ANAX_FINDING_RACE);
            for (int other = 0; other < search->program->ranks; other++) {
                const struct step *rival = next_step(search, state, other);
                if (other != rank && can_run(rival, state) &&
                    conflicts(rival, operand, i >= step->task->source_count))
                    fault(search, ANAX_FINDING_RACE);
            }
        }
    }
}

/* ---- One step ---- */

static int64_t load(struct search *search, const struct state *state, const struct step *step,
                    uint32_t operand, uint64_t index)
{
    const int64_t junk = initial_value(-1, operand, index);
    if (step->task->operands[operand].memory == RECORDED_PAYLOAD) {
        const struct step *post = &search->steps[step->task->peer][step->partner];
        const bool has_data = post->task->bytes == step->task->bytes && post->cells[0] >= 0;
        return has_data ? state->values[post->payload + (int)index] : junk;
    }
    if (step->cells[operand] < 0)
        return junk;
    const int64_t value = state->values[search->cell_lists[step->cells[operand] + (int)index]];
    if (value == NEVER_WRITTEN &&
        search->recording->memories[step->task->operands[operand].memory].kind == RECORDED_SCRATCH)
        fault(search, ANAX_FINDING_UNWRITTEN_READ);
    return value == NEVER_WRITTEN ? junk : value;
}

static void move_data(struct search *search, const struct state *before, struct state *after,
                      const struct step *step)
{
    const struct recorded_task *task = step->task;
    for (uint64_t index = 0; task->source_count && index < task->bytes / search->grain; index++) {
        int64_t sum = 0;
        for (uint32_t i = 0; i < task->source_count; i++)
            sum += load(search, before, step, i, index);
        sum = (int32_t)sum / (int32_t)MAX(task->divisor, 1);
        if (task->kind == RECORDED_POST && step->cells[0] >= 0)
            after->values[step->payload + (int)index] = sum;
        for (uint32_t i = task->source_count; i < operand_count(task); i++)
            if (step->cells[i] >= 0)
                after->values[search->cell_lists[step->cells[i] + (int)index]] = sum;
    }
}

/* The caller fills its buffers before a call, and looks at all of them after it. */
static void play_caller(struct search *search, struct state *state, int rank,
                        const struct step *step)
{
    const struct recorded_operator *op = search->calls[step->call][rank];
    for (int i = 0; i < search->cell_count; i++) {
        const struct cell *cell = &search->cells[i];
        if (cell->memory != op->send_memory && cell->memory != op->recv_memory)
            continue;
        const int64_t initial = initial_value(step->call, cell->memory, cell->offset);
        if (step->task->kind == RECORDED_BEGIN)
            state->values[i] = initial;
        else if (state->values[i] !=
                 (cell->memory == op->recv_memory && cell->offset >= op->recv_offset
                      ? due_value(search, step->call, rank, cell->offset - op->recv_offset, initial)
                      : initial))
            fault(search, ANAX_FINDING_WRONG_RESULT);
    }
    if (op->collective != ANAX_BARRIER || step->task->kind != RECORDED_END)
        return;
    for (int other = 0; other < search->program->ranks; other++)
        if (state->next[other] == 0 ||
            search->steps[other][state->next[other] - 1].call < step->call)
            fault(search, ANAX_FINDING_WRONG_RESULT);
}

static void take_step(struct search *search, const struct state *before, struct state *after,
                      int rank)
{
    const struct step *step = next_step(search, before, rank);
    const struct recorded_task *task = step->task;
    memcpy(after, before,
           offsetof(struct state, values) + (size_t)search->cell_count * sizeof(int64_t));
    after->next[rank]++;
    if (step->strays)
        fault(search, ANAX_FINDING_OUT_OF_BOUNDS);
    if (task->kind == RECORDED_WAIT || task->kind == RECORDED_TAKE) {
        const struct step *met = &search->steps[task->peer][step->partner];
        uint8_t *landed = &after->landed[task->peer][rank];
        *landed = (uint8_t)MAX(*landed, step->partner);
        if (met->call != step->call || met->task->bytes != task->bytes ||
            met->task->total != task->total || met->task->tag != task->tag)
            fault(search, ANAX_FINDING_MISMATCH);
    }
    if (task->kind == RECORDED_FLUSH)
        after->landed[rank][task->peer] = after->next[rank];
    if (task->kind != RECORDED_BEGIN && task->kind != RECORDED_END)
        move_data(search, before, after, step);
    else if (!(task->flags & RECORDED_NESTED))
        play_caller(search, after, rank, step);
}

/* ---- All of them ---- */

/* Once there is a race the values no longer matter, and would only multiply the states. */
static bool is_new(struct search *search, const struct state *state)
{
    uint64_t digest = 1;
    for (int rank = 0; rank < search->program->ranks; rank++)
        digest = digest << 8 | state->next[rank];
    for (int i = 0; !(search->outcome.faults & 1U << ANAX_FINDING_RACE) && i < search->cell_count;
         i++)
        digest =
            (digest ^ digest >> 31) * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)state->values[i];
    digest = random_mix(digest) | 1;
    size_t slot = digest >> 1;
    while (search->seen[slot & search->seen_mask] &&
           search->seen[slot & search->seen_mask] != digest)
        slot++;
    const bool was_seen = search->seen[slot & search->seen_mask] == digest;
    search->seen[slot & search->seen_mask] = digest;
    return !was_seen;
}

static void find_leftovers(struct search *search)
{
    for (int rank = 0; rank < search->program->ranks; rank++)
        for (int i = 0; i < search->program->counts[rank]; i++) {
            const struct step *step = &search->steps[rank][i];
            if ((step->task->kind == RECORDED_POST || step->task->kind == RECORDED_RECORD) &&
                step->partner < 0)
                fault(search, ANAX_FINDING_MISMATCH);
        }
}

static void explore(struct search *search, struct state *state)
{
    if (search->outcome.is_too_large || !is_new(search, state))
        return;
    search->outcome.is_too_large = ++search->outcome.states > search->most_states;
    bool is_over = true, is_stuck = true, has_work = false;
    for (int rank = 0; rank < search->program->ranks; rank++) {
        const struct step *step = next_step(search, state, rank);
        find_races(search, state, rank);
        is_over &= !step;
        has_work |= can_run(step, state);
        is_stuck &= !can_run(step, state) || may_find_no_room(search, state, rank);
    }
    search->outcome.lacks_room |= is_stuck && has_work;
    if (is_over)
        find_leftovers(search);
    else if (is_stuck)
        fault(search, ANAX_FINDING_DEADLOCK);
    for (int rank = 0; rank < search->program->ranks; rank++)
        if (can_run(next_step(search, state, rank), state)) {
            take_step(search, state, state + 1, rank);
            explore(search, state + 1);
        }
}

struct outcome search_schedules(const struct program *program, uint64_t most_states)
{
    static struct search search; /* too large for the stack, and to clear each time */
    search.program = program;
    search.recording = program->recording;
    search.grain = grain_of(program);
    search.most_states = most_states;
    search.cell_count = search.listed = 0;
    search.outcome = (struct outcome){0};
    read_program(&search);
    search.seen_mask = ((size_t)2 << ceil_log2(most_states)) - 1;
    search.seen = calloc(search.seen_mask + 1, sizeof *search.seen);
    if (!search.seen)
        abort();
    memset(search.path, 0, offsetof(struct state, values));
    for (int i = 0; i < search.cell_count; i++)
        search.path[0].values[i] = NEVER_WRITTEN;
    explore(&search, search.path);
    free(search.seen);
    return search.outcome;
}
