/* What each kind of task waits for, costs and signals. */
#include "tools/sim/player.h"

#include <anax/channel.h>

enum { FULL_POSTS_PER_MAILBOX = 4 };

enum line_kind { MAILBOX, CHANNEL_NOTIFY, NOTIFY, SUBMITTED, FINISHED, COLLECTIVES };

static int peer_of(const struct player *player, const struct recorded_task *task)
{
    return reading_rank(&player->reading, task->comm, task->peer);
}

static uint32_t own_line(struct player *player, const struct runner *runner, enum line_kind kind,
                         uint64_t object)
{
    return line_named(&player->lines, (struct key){kind, object}, runner->rank, runner->rank);
}

static bool is_named(const struct lines *lines, uint32_t id, struct key name)
{
    return id != NO_INDEX && line_at(lines, id)->name.high == name.high &&
           line_at(lines, id)->name.low == name.low;
}

/* Streams go round their peers in the same order again and again, which spares most look-ups. */
static uint32_t channel_line(struct player *player, struct runner *runner, enum line_kind kind,
                             enum direction way)
{
    const struct recorded_task *task = &runner->cursor.task;
    const uint32_t own = (uint32_t)task->rank, peer = (uint32_t)task->peer;
    const struct key name = {key_pair(task->comm, (uint32_t)(uint8_t)task->lane << 16 |
                                                      (uint32_t)task->index << 8 | kind),
                             key_pair(way == OUTWARD ? own : peer, way == OUTWARD ? peer : own)};
    struct lines *lines = &player->lines;
    const uint32_t recent = runner->recent[way];
    uint32_t id = runner->expected[way];
    if (!is_named(lines, id, name)) {
        if (is_named(lines, recent, name))
            return recent;
        const int other = peer_of(player, task);
        id = way == OUTWARD ? line_named(lines, name, runner->rank, other)
                            : line_named(lines, name, other, runner->rank);
        if (recent != NO_INDEX)
            line_at(lines, recent)->successors[way] = id;
    }
    runner->recent[way] = id;
    runner->expected[way] = line_at(lines, id)->successors[way];
    if (runner->expected[way] != NO_INDEX)
        line_prefetch(lines, line_at(lines, runner->expected[way]), way);
    return id;
}

static uint32_t notify_line(struct player *player, struct runner *runner, enum direction way)
{
    const struct recorded_task *task = &runner->cursor.task;
    return task->peer < 0 ? own_line(player, runner, NOTIFY, task->object)
                          : channel_line(player, runner, CHANNEL_NOTIFY, way);
}

/* NO_INDEX unless the task is a collective that one on another stream could overtake. */
static uint32_t collectives_line(struct player *player, const struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    if (!player->has_parallel_streams || (task->flags & RECORDED_NESTED) || !task->number ||
        recording_operator(player->recording, task->object)->order != ANAX_ORDER_COLLECTIVE)
        return NO_INDEX;
    return own_line(player, runner, COLLECTIVES, key_pair(task->comm, (uint32_t)task->rank));
}

static uint64_t room_taken(uint64_t bytes)
{
    return bytes <= ANAX_POST_INLINE ? 0 : MIN(bytes, GIB);
}

/* ---- Waiting ---- */

static bool await_number(struct player *player, struct runner *runner, uint32_t id, uint64_t number,
                         bool consumes)
{
    struct line *line = line_at(&player->lines, id);
    const uint32_t found = line_find(&player->lines, line, number);
    runner->line = id;
    if (found == NO_INDEX)
        return !consumes && number <= line->consumed;
    const struct message *message = message_at(&player->wires, found);
    if (catch_up(&runner->clock, &message->moment))
        runner->cause = message->cause;
    if (consumes)
        line_remove(&player->lines, line, found);
    return true;
}

static bool await_room(struct player *player, struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    const struct recorded_comm *comm = &player->recording->comms[task->comm];
    const int *hosts = comm->domain_of_rank[ANAX_LAYER_HOST];
    const bool was_remote = hosts[task->rank] != hosts[task->peer] && comm->remote_post_limit;
    const size_t limit = was_remote ? comm->remote_post_limit : comm->post_limit;
    runner->line = channel_line(player, runner, MAILBOX, OUTWARD);
    return line_reserve(&player->lines, line_at(&player->lines, runner->line),
                        room_taken(task->bytes), FULL_POSTS_PER_MAILBOX * MIN(limit, GIB / 2),
                        &runner->clock);
}

static bool await_turn(struct player *player, struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    const struct recorded_operator *op = recording_operator(player->recording, task->object);
    const uint32_t line = collectives_line(player, runner);
    if (!player->algorithm && op->collective >= 0)
        player->algorithm = recording_text(player->recording, op->algorithm);
    return line == NO_INDEX || await_number(player, runner, line, task->number - 1, false);
}

bool task_await(struct player *player, struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    switch (task->kind) {
    case RECORDED_POST:
        return await_room(player, runner);
    case RECORDED_TAKE:
        runner->cause = task->source_count > 1 ? ANAX_REDUCE_RATE : ANAX_COPY_RATE;
        return await_number(player, runner, channel_line(player, runner, MAILBOX, INWARD),
                            task->number, true);
    case RECORDED_WAIT:
        return await_number(player, runner, notify_line(player, runner, INWARD), task->number,
                            !(task->flags & RECORDED_UNTIL));
    case RECORDED_BEGIN:
        return await_turn(player, runner);
    case RECORDED_DEQUEUE:
        finish_entry(player, runner);
        if (!await_number(player, runner,
                          own_line(player, runner, SUBMITTED, stream_of(player, runner)),
                          task->number, true))
            return false;
        runner->entry = task->number;
        return true;
    case RECORDED_SYNCHRONIZE:
        return await_number(player, runner, own_line(player, runner, FINISHED, task->object),
                            task->number, false);
    default:
        return true;
    }
}

/* ---- Working ---- */

static void send_and_await(struct player *player, struct runner *runner, uint32_t wire,
                           const struct moment *start, uint64_t bytes)
{
    const uint32_t message = message_create(&player->wires, start, bytes);
    message_at(&player->wires, message)->waiter = stream_of(player, runner);
    runner->pending++;
    wire_send(&player->wires, wire, message);
}

/* Work on memory that ranks share competes with that of the node's other ranks. */
static void compute(struct player *player, struct runner *runner, bool reduces, uint64_t bytes,
                    bool is_shared)
{
    const struct network *network = &player->wires.network;
    const unsigned cause = reduces ? ANAX_REDUCE_RATE : ANAX_COPY_RATE;
    if (!is_shared || bytes <= PAGE_BYTES || network->seats[runner->rank].memory == NO_INDEX) {
        spend(&runner->clock, cause, (double)bytes / network->figures[cause]);
        return;
    }
    const uint32_t wire =
        wire_between(&player->wires, runner->rank, runner->rank, reduces ? WIRE_REDUCE : WIRE_COPY);
    send_and_await(player, runner, wire, &runner->clock, bytes);
}

static int owner_of(const struct player *player, const struct runner *runner,
                    const struct recorded_operand *operand)
{
    const int rank = player->rank_of_memory[operand->memory];
    return rank < 0 ? runner->rank : rank;
}

static void transfer(struct player *player, struct runner *runner, int owner, bool is_read,
                     uint64_t bytes)
{
    struct wires *wires = &player->wires;
    if (!is_read) {
        const uint32_t wire = wire_between(wires, runner->rank, owner, WIRE_SENT);
        wire_send(wires, wire, message_create(wires, &runner->clock, bytes));
    } else {
        const uint32_t wire = wire_between(wires, owner, runner->rank, WIRE_FETCHED);
        struct moment asked = runner->clock;
        spend_latency(wires, wire, &asked);
        send_and_await(player, runner, wire, &asked, bytes);
    }
    spend(&runner->clock, ANAX_MESSAGE_COST, wires->network.figures[ANAX_MESSAGE_COST]);
}

struct reach {
    bool is_shared, is_remote;
};

/* Sends or fetches the operand if it is on another node. */
static void touch(struct player *player, struct runner *runner, uint32_t index, struct reach *reach)
{
    const struct recorded_task *task = &runner->cursor.task;
    const struct seat *seats = player->wires.network.seats;
    const int owner = owner_of(player, runner, &task->operands[index]);
    if (owner == runner->rank)
        return;
    if (seats[owner].node == seats[runner->rank].node) {
        reach->is_shared = true;
    } else {
        reach->is_remote = true;
        transfer(player, runner, owner, index < task->source_count, task->operands[index].bytes);
    }
}

static void work_on_move(struct player *player, struct runner *runner, bool is_shared)
{
    const struct recorded_task *task = &runner->cursor.task;
    struct reach reach = {.is_shared = is_shared};
    for (uint32_t i = 0; i < task->source_count + task->destination_count; i++)
        touch(player, runner, i, &reach);
    const bool reduces = task->source_count > 1;
    const uint32_t copies = task->destination_count - (reduces || reach.is_remote);
    if (reduces)
        compute(player, runner, true, task->bytes * (task->source_count - 1), reach.is_shared);
    if (task->destination_count && copies)
        compute(player, runner, false, task->bytes * copies, reach.is_shared);
}

static void work_on_batch(struct player *player, struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    uint64_t copied = 0;
    bool is_shared = false;
    for (uint32_t i = 0; i < MIN(task->source_count, task->destination_count); i++) {
        struct reach reach = {0};
        touch(player, runner, i, &reach);
        touch(player, runner, task->source_count + i, &reach);
        copied += reach.is_remote ? 0 : task->operands[i].bytes;
        is_shared |= reach.is_shared;
    }
    compute(player, runner, false, copied, is_shared);
}

/* Nothing is known of a user's function but its operands, so it costs a copy of those it reads or
 * of those it writes. */
static void work_on_call(struct player *player, struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    uint64_t bytes[2] = {0};
    for (uint32_t i = 0; i < task->source_count + task->destination_count; i++)
        bytes[i >= task->source_count] += task->operands[i].bytes;
    if (!(task->flags & RECORDED_DECLARED))
        compute(player, runner, false, MAX(bytes[0], bytes[1]), false);
}

/* NO_INDEX if there is nothing to flush. */
static uint32_t flushed_wire(struct player *player, const struct runner *runner)
{
    const struct seat *seats = player->wires.network.seats;
    const struct recorded_task *task = &runner->cursor.task;
    const int peer = task->peer < 0 ? runner->rank : peer_of(player, task);
    return seats[peer].node == seats[runner->rank].node
               ? NO_INDEX
               : wire_between(&player->wires, runner->rank, peer, WIRE_SENT);
}

void task_work(struct player *player, struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    switch (task->kind) {
    case RECORDED_MOVE:
        work_on_move(player, runner, false);
        break;
    case RECORDED_TAKE:
        work_on_move(player, runner, line_at(&player->lines, runner->line)->wire == NO_INDEX);
        break;
    case RECORDED_POST:
        if (line_at(&player->lines, runner->line)->wire == NO_INDEX)
            compute(player, runner, false, task->bytes, true);
        break;
    case RECORDED_BATCH:
        work_on_batch(player, runner);
        break;
    case RECORDED_CALL:
        work_on_call(player, runner);
        break;
    case RECORDED_FLUSH:
        if (flushed_wire(player, runner) != NO_INDEX)
            send_and_await(player, runner, flushed_wire(player, runner), &runner->clock, 0);
        break;
    default:
        break;
    }
}

/* ---- Signalling ---- */

static void signal_line(struct player *player, struct runner *runner, uint32_t line,
                        uint64_t number, uint64_t bytes, bool is_for_peer)
{
    struct wires *wires = &player->wires;
    const uint32_t wire = line_at(&player->lines, line)->wire;
    const uint32_t id = wire == NO_INDEX ? message_create(wires, &runner->clock, bytes)
                                         : message_from_sender(wires, wire, &runner->clock, bytes);
    struct message *message = message_at(wires, id);
    message->line = line;
    message->number = number;
    if (wire != NO_INDEX) {
        wire_send(wires, wire, id);
        return;
    }
    if (is_for_peer)
        spend(&message->moment, ANAX_HOST_LATENCY, wires->network.figures[ANAX_HOST_LATENCY]);
    wires->deliver(wires, id);
}

static void free_room(struct player *player, const struct runner *runner)
{
    struct line *line = line_at(&player->lines, runner->line);
    const uint64_t bytes = room_taken(runner->cursor.task.bytes);
    struct moment known = {.time = runner->clock.time};
    if (line->wire == NO_INDEX)
        known.time += player->wires.network.figures[ANAX_HOST_LATENCY];
    else
        spend_latency(&player->wires, line->wire, &known);
    line_give_credit(&player->lines, line,
                     (struct credit){known.time, (uint32_t)bytes, .cause = runner->cause});
    wake_waiters(player, line);
}

void finish_entry(struct player *player, struct runner *runner)
{
    if (runner->entry)
        signal_line(player, runner, own_line(player, runner, FINISHED, stream_of(player, runner)),
                    runner->entry, 0, false);
    runner->entry = 0;
}

void task_signal(struct player *player, struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    switch (task->kind) {
    case RECORDED_POST:
        signal_line(player, runner, runner->line, task->number, task->bytes, true);
        break;
    case RECORDED_TAKE:
        free_room(player, runner);
        break;
    case RECORDED_RECORD:
        signal_line(player, runner, notify_line(player, runner, OUTWARD), task->number, 0,
                    task->peer >= 0);
        break;
    case RECORDED_SUBMIT:
        signal_line(player, runner, own_line(player, runner, SUBMITTED, task->object), task->number,
                    0, false);
        break;
    case RECORDED_FLUSH: /* the answer comes back */
        if (flushed_wire(player, runner) != NO_INDEX)
            spend_latency(&player->wires, flushed_wire(player, runner), &runner->clock);
        break;
    case RECORDED_END: {
        const uint32_t line = collectives_line(player, runner);
        if (line != NO_INDEX)
            signal_line(player, runner, line, task->number, 0, false);
        break;
    }
    default:
        break;
    }
}
