/* Playing the streams of a recording. A task first awaits what it depends on, then does its work,
 * and then signals.
 *
 * A stream's clock may run ahead of the solver's: what it sends carries the time at which it
 * leaves. So a stream stops only for a message that is still on its way. */
#ifndef ANAX_TOOLS_SIM_PLAYER_H
#define ANAX_TOOLS_SIM_PLAYER_H

#include "tools/sim/lines.h"
#include "tools/trace/reading.h"

/* Marks the owner of a flow that is only a stream's alarm. */
#define ALARM (UINT32_C(1) << 31)

enum phase { PHASE_FETCH, PHASE_AWAIT, PHASE_WORK, PHASE_SIGNAL, PHASE_ENDED };

struct runner {
    struct moment clock;
    enum phase phase;
    int rank;
    uint32_t line;                 /* of its task */
    uint32_t pending;              /* messages that must arrive before it goes on */
    uint32_t next_waiter;          /* on that line */
    uint8_t cause;                 /* of its last delay */
    uint64_t entry;                /* of its queue, that it is running */
    uint32_t recent[DIRECTIONS];   /* the last lines of channels that it used, or NO_INDEX */
    uint32_t expected[DIRECTIONS]; /* their successors */
    struct task_cursor cursor;
};

struct player {
    struct wires wires;
    struct lines lines;
    const anax_sim_setup *setup;
    const anax_recording *recording;
    struct reading reading;
    struct runner *runners; /* by stream */
    int *rank_of_memory;    /* negative if it is not known */
    VECTOR(uint32_t) ready;
    bool has_parallel_streams;
    uint64_t tasks, played;
    const char *algorithm;
    struct recorded_stream *timed; /* copies of the streams, if there is to be a timeline */
};

static inline uint32_t stream_of(const struct player *player, const struct runner *runner)
{
    return (uint32_t)(runner - player->runners);
}

/* Makes the streams that wait on the line ready to try again. */
void wake_waiters(struct player *player, struct line *line);

/* Returns false if the task must wait for its `line`. */
bool task_await(struct player *player, struct runner *runner);

/* This may leave messages pending. */
void task_work(struct player *player, struct runner *runner);

void task_signal(struct player *player, struct runner *runner);

/* Signals that the queue's present entry is done. */
void finish_entry(struct player *player, struct runner *runner);

/* Once for each event. It changes nothing but the speed. */
void prefetch_for_coming_events(const struct player *player);

#endif
