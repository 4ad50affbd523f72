/* Running the streams of a recording until all have ended. */
#include "tools/sim/player.h"

#include "tools/sim/cases.h"

#include <math.h>
#include <stdlib.h>

enum { TASKS_PER_REPORT = 1 << 14 };

static void make_ready(struct player *player, uint32_t stream)
{
    *VECTOR_ADD(&player->wires.heap, &player->ready) = stream;
}

void wake_waiters(struct player *player, struct line *line)
{
    for (; line->waiters != NO_INDEX; line->waiters = player->runners[line->waiters].next_waiter)
        make_ready(player, line->waiters);
}

static void deliver(struct wires *wires, uint32_t id)
{
    struct player *player = CONTAINER_OF(wires, struct player, wires);
    const struct message *message = message_at(wires, id);
    if (message->line != NO_INDEX) {
        struct line *line = line_at(&player->lines, message->line);
        line_add(&player->lines, line, id);
        wake_waiters(player, line);
        return;
    }
    if (message->waiter != NO_INDEX) {
        struct runner *runner = &player->runners[message->waiter];
        catch_up(&runner->clock, &message->moment);
        if (--runner->pending == 0)
            make_ready(player, message->waiter);
    }
    message_destroy(wires, id);
}

static struct recorded_time *time_of_task(const struct player *player, const struct runner *runner)
{
    return &player->timed[stream_of(player, runner)].times[runner->cursor.passed - 1];
}

static uint64_t nanoseconds(const struct runner *runner)
{
    return (uint64_t)MIN(round(runner->clock.time * 1e9), 1e18);
}

static anax_status check_task(const struct player *player, const struct runner *runner)
{
    const struct recorded_task *task = &runner->cursor.task;
    if (task->flags & RECORDED_UNFINISHED)
        return REFUSE("rank %d never finished its task at %s; `anax check` tells why", runner->rank,
                      recording_text(player->recording, task->site));
    if (task->status != ANAX_OK || task->kind == RECORDED_REFUSAL)
        return REFUSE("a task of rank %d failed: %s", runner->rank,
                      recording_text(player->recording, task->failure));
    return ANAX_OK;
}

static void fetch(struct player *player, struct runner *runner)
{
    const anax_sim_setup *setup = player->setup;
    if (!cursor_next(&runner->cursor)) {
        finish_entry(player, runner);
        catch_up(&player->wires.latest, &runner->clock);
        runner->phase = PHASE_ENDED;
        return;
    }
    runner->phase = PHASE_AWAIT;
    player->wires.status = check_task(player, runner);
    if (player->timed)
        time_of_task(player, runner)->begin = nanoseconds(runner);
    if (++player->played % TASKS_PER_REPORT == 0 && setup->progress)
        setup->progress("simulating", player->played, player->tasks, setup->context);
}

/* Streams of one process share its wires, which must get their messages in the order of time. */
static bool must_sleep(struct player *player, const struct runner *runner)
{
    struct solver *solver = &player->wires.solver;
    if (!player->has_parallel_streams || runner->clock.time <= solver->now)
        return false;
    flow_set_alarm(solver, flow_create(solver, ALARM | stream_of(player, runner), INFINITY, 0),
                   runner->clock.time);
    return true;
}

static void run(struct player *player, struct runner *runner)
{
    while (!runner->pending && player->wires.status == ANAX_OK && !must_sleep(player, runner)) {
        switch (runner->phase) {
        case PHASE_FETCH:
            fetch(player, runner);
            break;
        case PHASE_AWAIT:
            if (!task_await(player, runner)) {
                struct line *line = line_at(&player->lines, runner->line);
                runner->next_waiter = line->waiters;
                line->waiters = stream_of(player, runner);
                return;
            }
            runner->phase = PHASE_WORK;
            break;
        case PHASE_WORK:
            task_work(player, runner);
            runner->phase = PHASE_SIGNAL;
            break;
        case PHASE_SIGNAL:
            task_signal(player, runner);
            if (player->timed)
                time_of_task(player, runner)->end = nanoseconds(runner);
            runner->phase = PHASE_FETCH;
            break;
        case PHASE_ENDED:
            return;
        }
    }
}

static anax_status check_all_ended(const struct player *player)
{
    for (uint32_t i = 0; i < player->recording->stream_count; i++) {
        const struct runner *runner = &player->runners[i];
        if (runner->phase != PHASE_ENDED)
            return FAIL(ANAX_ERR_MISMATCH,
                        "rank %d waits at %s for something that is not in the recording",
                        runner->rank, recording_text(player->recording, runner->cursor.task.site));
    }
    return ANAX_OK;
}

static void find_owners(struct player *player)
{
    const anax_recording *recording = player->recording;
    player->rank_of_memory =
        heap_allocate(&player->wires.heap, recording->memory_count, sizeof(int));
    for (uint32_t i = 0; i < recording->memory_count; i++) {
        const uint32_t process = recording->memories[i].process;
        player->rank_of_memory[i] = i == RECORDED_PAYLOAD || process == RECORDED_NONE
                                        ? -1
                                        : player->reading.rank_of_process[process];
    }
}

static anax_status simulate(struct wires *wires)
{
    struct player *player = CONTAINER_OF(wires, struct player, wires);
    find_owners(player);
    for (uint32_t stream = player->recording->stream_count; stream-- > 0;)
        if (player->runners[stream].phase != PHASE_ENDED)
            make_ready(player, stream);
    for (;;) {
        while (player->ready.count)
            run(player, &player->runners[player->ready.items[--player->ready.count]]);
        TRY(wires->status);
        const uint32_t flow = solver_next(&wires->solver);
        if (flow == NO_INDEX)
            return check_all_ended(player);
        const uint32_t owner = flow_at(&wires->solver, flow)->owner;
        if (owner & ALARM) {
            flow_destroy(&wires->solver, flow);
            make_ready(player, owner & ~ALARM);
        } else {
            prefetch_for_coming_events(player);
            wire_resume(wires, owner);
        }
    }
}

/* Gives how many ranks the recording has. */
static anax_status check_recording(const struct player *player, int *ranks)
{
    const anax_recording *recording = player->recording;
    TRY(anax_recording_status(recording));
    if (anax_recording_dropped(recording))
        return REFUSE("the recording lacks %llu events; record again with a higher "
                      "ANAX_RECORD_LIMIT",
                      (unsigned long long)anax_recording_dropped(recording));
    *ranks = 0;
    for (uint32_t comm = 0; comm < recording->comm_count; comm++) {
        for (int member = 0; member < recording->comms[comm].size; member++) {
            const int rank = reading_rank(&player->reading, comm, member);
            if (rank < 0 || recording->comms[comm].process_of_rank[member] == RECORDED_NONE)
                return REFUSE("the recording has nothing from rank %d", member);
            *ranks = MAX(*ranks, rank + 1);
        }
    }
    for (uint32_t process = 0; process < recording->process_count; process++)
        *ranks = MAX(*ranks, player->reading.rank_of_process[process] + 1);
    if (*ranks == 0)
        return REFUSE("the recording has no communicator");
    if (*ranks > player->setup->ranks)
        return REFUSE("the recording has %d ranks, but the nodes take only %d", *ranks,
                      player->setup->ranks);
    return ANAX_OK;
}

static anax_status open_runners(struct player *player)
{
    const anax_recording *recording = player->recording;
    player->runners = calloc(recording->stream_count + 1, sizeof *player->runners);
    if (!player->runners)
        return OUT_OF_MEMORY("the streams");
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        struct runner *runner = &player->runners[i];
        runner->rank = player->reading.rank_of_process[recording->streams[i].process];
        runner->recent[OUTWARD] = runner->recent[INWARD] = NO_INDEX;
        runner->expected[OUTWARD] = runner->expected[INWARD] = NO_INDEX;
        if (runner->rank < 0)
            runner->phase = PHASE_ENDED; /* its process is no rank */
        player->has_parallel_streams |= recording->streams[i].is_queue;
        TRY(cursor_open(recording, i, &runner->cursor));
    }
    player->has_parallel_streams |= recording->stream_count > recording->process_count;
    return ANAX_OK;
}

static anax_status make_room_for_times(struct player *player)
{
    const anax_recording *recording = player->recording;
    enum { BYTES_PER_TASK = sizeof(struct recorded_time) + sizeof(struct signal) };
    TRY(check_memory(player->setup, (double)player->tasks * BYTES_PER_TASK));
    player->timed = calloc(recording->stream_count + 1, sizeof *player->timed);
    if (!player->timed)
        return OUT_OF_MEMORY("the timeline");
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        player->timed[i] = recording->streams[i];
        player->timed[i].times =
            calloc(recording->streams[i].task_count + 1, sizeof(struct recorded_time));
        if (!player->timed[i].times)
            return OUT_OF_MEMORY("the timeline");
    }
    return ANAX_OK;
}

static anax_status play(struct player *player, anax_prediction **result)
{
    anax_sim_setup setup = *player->setup;
    anax_prediction *prediction;
    setup.size = sizeof setup;
    TRY(reading_open(&player->reading, player->recording, false));
    TRY(check_recording(player, &setup.ranks));
    TRY(open_runners(player));
    if (setup.timeline)
        TRY(make_room_for_times(player));
    TRY(predict(&setup, &player->wires, simulate, &prediction));
    prediction->tasks = player->played;
    prediction_name_algorithm(prediction, player->algorithm ? player->algorithm : "");

    anax_recording timed = *player->recording;
    timed.streams = player->timed;
    const anax_status status =
        setup.timeline ? anax_trace_write(&timed, 0, setup.timeline, &prediction->tasks_left_out)
                       : ANAX_OK;
    if (status == ANAX_OK)
        *result = prediction;
    else
        anax_prediction_destroy(prediction);
    return status;
}

anax_status anax_simulate_recording(const anax_sim_setup *setup, const anax_recording *recording,
                                    anax_prediction **prediction)
{
    TRY(check_setup(setup));
    REQUIRE(recording);
    REQUIRE(prediction);
    struct player player = {.wires.deliver = deliver,
                            .lines.wires = &player.wires,
                            .setup = setup,
                            .recording = recording,
                            .tasks = anax_recording_tasks(recording)};
    const anax_status status = play(&player, prediction);
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        if (player.runners)
            cursor_close(&player.runners[i].cursor);
        if (player.timed)
            free(player.timed[i].times);
    }
    free(player.runners);
    free(player.timed);
    reading_close(&player.reading);
    return status;
}
