/* The bytes that went from rank to rank. */
#include "tools/trace/reading.h"
#include "tools/trace/timeline.h"

#include <stdlib.h>

struct traffic {
    struct reading reading;
    struct pair_sums bytes;
};

static anax_status add_traffic(struct traffic *traffic, int from, int to, uint64_t bytes)
{
    if (from < 0 || to < 0 || from == to || bytes == 0)
        return ANAX_OK;
    return pair_sums_add(&traffic->bytes, from, to, bytes);
}

/* -1 for memory of the process `own`, other than a window's: its threads share that. */
static int owner_of(const struct reading *reading, const struct recorded_operand *operand,
                    uint32_t own)
{
    const struct recorded_memory *memory = &reading->recording->memories[operand->memory];
    if (operand->memory == RECORDED_PAYLOAD)
        return -1;
    if (memory->comm != RECORDED_NONE)
        return reading_rank(reading, memory->comm, memory->rank);
    if (memory->process == RECORDED_NONE || memory->process == own)
        return -1;
    return reading->rank_of_process[memory->process];
}

static anax_status count_task(void *context, uint32_t stream, const struct task_cursor *cursor)
{
    struct traffic *traffic = context;
    const struct reading *reading = &traffic->reading;
    const struct recorded_task *task = &cursor->task;
    const int runner = reading_runner(reading, stream, task);
    if (task->status != ANAX_OK || (task->flags & RECORDED_UNFINISHED))
        return ANAX_OK;
    if (task->kind == RECORDED_POST)
        TRY(add_traffic(traffic, runner, reading_rank(reading, task->comm, task->peer),
                        task->bytes));
    for (uint32_t i = 0; i < task->source_count + task->destination_count; i++) {
        const struct recorded_operand *operand = &task->operands[i];
        const int owner = owner_of(reading, operand, reading->recording->streams[stream].process);
        const bool is_read = i < task->source_count;
        TRY(add_traffic(traffic, is_read ? owner : runner, is_read ? runner : owner,
                        operand->bytes));
    }
    return ANAX_OK;
}

static int compare_pairs(const void *a, const void *b)
{
    const struct pair_sum *x = a, *y = b;
    return x->from != y->from ? x->from - y->from : x->to - y->to;
}

static anax_status write_traffic(struct traffic *traffic, const anax_recording *recording, FILE *to)
{
    struct pair_sums *bytes = &traffic->bytes;
    TRY(reading_open(&traffic->reading, recording, false));
    TRY(visit_tasks(recording, count_task, traffic));
    if (bytes->rows)
        qsort(bytes->rows, bytes->count, sizeof *bytes->rows, compare_pairs);
    fputs("src,dst,bytes\n", to);
    for (size_t i = 0; bytes->rows && i < bytes->count; i++)
        fprintf(to, "%d,%d,%llu\n", bytes->rows[i].from, bytes->rows[i].to,
                (unsigned long long)bytes->rows[i].sum);
    return finish_writing(to);
}

anax_status anax_trace_write_traffic(const anax_recording *recording, FILE *to)
{
    REQUIRE(to);
    struct traffic traffic = {0};
    const anax_status status = write_traffic(&traffic, recording, to);
    reading_close(&traffic.reading);
    pair_sums_free(&traffic.bytes);
    return status;
}
