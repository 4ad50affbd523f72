/* Fetching what the next events will need, while the present one is played.
 *
 * Consecutive events are anywhere in the machine, and each leads along a chain: flow, wire,
 * message, line, waiting stream, its tasks. None of that is in the cache when there are thousands
 * of ranks. So as an event draws nearer, one more link of its chain is asked for. */
#include "tools/sim/player.h"

/* How many events ahead each is fetched. The solver has seen to the flow. */
enum { TASKS_AHEAD = 2, RUNNER_AHEAD, LINE_AHEAD, MESSAGE_AHEAD, WIRE_AHEAD };

_Static_assert(WIRE_AHEAD < AGENDA_FORESIGHT - 1, "the flow is fetched first");

static ALWAYS_INLINE const struct wire *coming_wire(const struct player *player, uint32_t distance)
{
    const struct flow *flow = solver_foresee(&player->wires.solver, distance);
    return flow && !(flow->owner & ALARM) ? &player->wires.wires.items[flow->owner] : NULL;
}

static ALWAYS_INLINE const struct message *coming_message(const struct player *player,
                                                          uint32_t distance)
{
    const struct wire *wire = coming_wire(player, distance);
    return wire && wire->first != NO_INDEX ? message_at(&player->wires, wire->first) : NULL;
}

/* NULL unless the event is the arrival of a message, rather than its departure. */
static ALWAYS_INLINE const struct message *coming_arrival(const struct player *player,
                                                          uint32_t distance)
{
    const struct flow *flow = solver_foresee(&player->wires.solver, distance);
    return flow && flow->is_running ? coming_message(player, distance) : NULL;
}

static ALWAYS_INLINE const struct line *coming_line(const struct player *player, uint32_t distance)
{
    const struct message *message = coming_arrival(player, distance);
    return message && message->line != NO_INDEX ? line_at(&player->lines, message->line) : NULL;
}

static ALWAYS_INLINE const struct runner *coming_runner(const struct player *player,
                                                        uint32_t distance)
{
    const struct line *line = coming_line(player, distance);
    return line && line->waiters != NO_INDEX ? &player->runners[line->waiters] : NULL;
}

static ALWAYS_INLINE void prefetch_tasks(const struct player *player, const struct runner *runner)
{
    cursor_prefetch(&runner->cursor);
    __builtin_prefetch(&player->wires.network.seats[runner->rank]);
    for (enum direction way = 0; way < DIRECTIONS; way++) {
        const uint32_t line =
            runner->expected[way] != NO_INDEX ? runner->expected[way] : runner->recent[way];
        if (line != NO_INDEX)
            prefetch_bytes(line_at(&player->lines, line), sizeof(struct line));
    }
}

void prefetch_for_coming_events(const struct player *player)
{
    const struct wire *wire = coming_wire(player, WIRE_AHEAD);
    if (wire)
        prefetch_bytes(wire, sizeof *wire);
    const struct message *message = coming_message(player, MESSAGE_AHEAD);
    if (message)
        __builtin_prefetch(message);
    message = coming_arrival(player, LINE_AHEAD);
    if (message)
        prefetch_bytes(message, sizeof *message);
    if (message && message->next != NO_INDEX)
        __builtin_prefetch(message_at(&player->wires, message->next));
    const struct line *line = coming_line(player, LINE_AHEAD);
    if (line)
        prefetch_bytes(line, sizeof *line);
    line = coming_line(player, RUNNER_AHEAD);
    if (line && line->first != NO_INDEX)
        __builtin_prefetch(&message_at(&player->wires, line->last)->next);
    const struct runner *runner = coming_runner(player, RUNNER_AHEAD);
    if (runner)
        prefetch_bytes(runner, sizeof *runner);
    runner = coming_runner(player, TASKS_AHEAD);
    if (runner)
        prefetch_tasks(player, runner);
}
