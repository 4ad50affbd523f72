/* What the timeline, the summary and the traffic matrix all need to know of a recording. */
#ifndef ANAX_TOOLS_TRACE_READING_H
#define ANAX_TOOLS_TRACE_READING_H

#include "tools/recording/scribe.h"

#include <anax/tools/trace.h>

/* A task that another may wait for. */
struct signal {
    uint32_t line; /* its notify, mailbox or stream */
    uint32_t stream;
    uint64_t number, task;
};

struct reading {
    const anax_recording *recording;
    uint32_t world;       /* the largest communicator, or RECORDED_NONE */
    int *rank_of_process; /* its lowest; -1 if it has none */
    struct names lines;
    struct signal *signals; /* by line and number */
    size_t signal_count, signal_capacity;
};

/* Close it whatever this returns. Only with `needs_times` does it find the signals. */
anax_status reading_open(struct reading *reading, const anax_recording *recording,
                         bool needs_times);
void reading_close(struct reading *reading);

/* The job's rank for a rank of a communicator; -1 if that is not known. */
int reading_rank(const struct reading *reading, uint32_t comm, int rank);

/* The job's rank that ran a task of this stream. */
int reading_runner(const struct reading *reading, uint32_t stream,
                   const struct recorded_task *task);

/* What a wait, a take or a dequeue met; NULL for any other task, or if it met nothing. */
anax_status reading_cause(struct reading *reading, const struct recorded_task *task,
                          const struct signal **cause);

static inline struct recorded_time time_of(const anax_recording *recording, uint32_t stream,
                                           uint64_t task)
{
    return recording->streams[stream].times[task];
}

/* Calls `visit` for every task, stream by stream, until it fails. */
typedef anax_status (*task_visitor)(void *context, uint32_t stream,
                                    const struct task_cursor *cursor);
anax_status visit_tasks(const anax_recording *recording, task_visitor visit, void *context);

struct operator_name {
    char text[sizeof((anax_signature){0}.name) + 1];
};

struct operator_name name_of_operator(const struct recorded_operator *op);

/* Sums by pair of ranks. It starts as zeros. */
struct pair_sums {
    struct names index;
    struct pair_sum {
        int from, to;
        uint64_t sum, count;
    } * rows;
    size_t count, capacity;
};

anax_status pair_sums_add(struct pair_sums *sums, int from, int to, uint64_t amount);
void pair_sums_free(struct pair_sums *sums);

#endif
