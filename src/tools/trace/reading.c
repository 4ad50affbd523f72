#include "tools/trace/reading.h"

#include <stdlib.h>
#include <string.h>

anax_status visit_tasks(const anax_recording *recording, task_visitor visit, void *context)
{
    anax_status status = ANAX_OK;
    for (uint32_t stream = 0; stream < recording->stream_count && status == ANAX_OK; stream++) {
        struct task_cursor cursor;
        TRY(cursor_open(recording, stream, &cursor));
        while (status == ANAX_OK && cursor_next(&cursor))
            status = visit(context, stream, &cursor);
        cursor_close(&cursor);
    }
    return status;
}

static bool has_succeeded(const struct recorded_task *task)
{
    return task->status == ANAX_OK && !(task->flags & RECORDED_UNFINISHED);
}

/* Both ends of a notify, a mailbox or a stream find the same line. */
static anax_status find_line(struct reading *reading, const struct recorded_task *task,
                             bool is_sender, uint32_t **line)
{
    enum { CHANNEL_NOTIFY, MAILBOX, LOCAL_NOTIFY, STREAM };
    if (task->peer < 0) {
        const bool is_notify = task->kind == RECORDED_RECORD || task->kind == RECORDED_WAIT;
        return names_find(&reading->lines, task->object, is_notify ? LOCAL_NOTIFY : STREAM, line);
    }
    const bool is_mail = task->kind == RECORDED_POST || task->kind == RECORDED_TAKE;
    const uint32_t from = (uint32_t)(is_sender ? task->rank : task->peer);
    const uint32_t to = (uint32_t)(is_sender ? task->peer : task->rank);
    return names_find(&reading->lines, (uint64_t)from << 32 | to,
                      (uint64_t)task->comm << 32 | (uint32_t)(uint8_t)task->lane << 16 |
                          (uint32_t)task->index << 8 | (is_mail ? MAILBOX : CHANNEL_NOTIFY),
                      line);
}

static anax_status add_signal(void *context, uint32_t stream, const struct task_cursor *cursor)
{
    struct reading *reading = context;
    const struct recorded_task *task = &cursor->task;
    if (!has_succeeded(task) || (task->kind != RECORDED_POST && task->kind != RECORDED_RECORD &&
                                 task->kind != RECORDED_SUBMIT))
        return ANAX_OK;
    uint32_t *line;
    TRY(find_line(reading, task, true, &line));
    if (*line == RECORDED_NONE)
        *line = (uint32_t)reading->lines.count;
    TRY(RESERVE_ITEMS(reading->signals, reading->signal_capacity, reading->signal_count + 1));
    reading->signals[reading->signal_count++] =
        (struct signal){*line, stream, task->number, cursor->passed - 1};
    return ANAX_OK;
}

static int compare_signals(const void *a, const void *b)
{
    const struct signal *x = a, *y = b;
    if (x->line != y->line)
        return x->line < y->line ? -1 : 1;
    return (x->number > y->number) - (x->number < y->number);
}

anax_status reading_cause(struct reading *reading, const struct recorded_task *task,
                          const struct signal **cause)
{
    *cause = NULL;
    if (!reading->signals || !has_succeeded(task) ||
        (task->kind != RECORDED_TAKE && task->kind != RECORDED_WAIT &&
         task->kind != RECORDED_DEQUEUE))
        return ANAX_OK;
    uint32_t *line;
    TRY(find_line(reading, task, false, &line));
    const struct signal wanted = {*line, .number = task->number};
    *cause =
        bsearch(&wanted, reading->signals, reading->signal_count, sizeof wanted, compare_signals);
    return ANAX_OK;
}

static anax_status number_ranks(struct reading *reading)
{
    const anax_recording *recording = reading->recording;
    reading->rank_of_process = calloc(recording->process_count + 1, sizeof(int));
    if (!reading->rank_of_process)
        return OUT_OF_MEMORY("the ranks of the recording");
    for (uint32_t process = 0; process < recording->process_count; process++)
        reading->rank_of_process[process] = recording->processes[process].rank;
    if (recording->comm_count == 0)
        return ANAX_OK;
    reading->world = 0;
    for (uint32_t comm = 1; comm < recording->comm_count; comm++)
        if (recording->comms[comm].size > recording->comms[reading->world].size)
            reading->world = comm;
    const struct recorded_comm *world = &recording->comms[reading->world];
    for (int rank = world->size - 1; rank >= 0; rank--)
        if (world->process_of_rank[rank] != RECORDED_NONE)
            reading->rank_of_process[world->process_of_rank[rank]] = rank;
    return ANAX_OK;
}

anax_status reading_open(struct reading *reading, const anax_recording *recording, bool needs_times)
{
    *reading = (struct reading){recording, .world = RECORDED_NONE};
    REQUIRE(recording);
    TRY(number_ranks(reading));
    if (!needs_times)
        return ANAX_OK;
    for (uint32_t i = 0; i < recording->stream_count; i++)
        if (recording->streams[i].task_count && !recording->streams[i].times)
            return FAIL(ANAX_ERR_UNSUPPORTED, "the recording holds no times, since its ranks were "
                                              "virtual; `anax sim` predicts them");
    TRY(visit_tasks(recording, add_signal, reading));
    if (reading->signals)
        qsort(reading->signals, reading->signal_count, sizeof *reading->signals, compare_signals);
    return ANAX_OK;
}

void reading_close(struct reading *reading)
{
    free(reading->rank_of_process);
    free(reading->signals);
    names_free(&reading->lines);
}

int reading_rank(const struct reading *reading, uint32_t comm, int rank)
{
    if (comm == reading->world)
        return rank;
    const uint32_t process = reading->recording->comms[comm].process_of_rank[rank];
    return process == RECORDED_NONE ? -1 : reading->rank_of_process[process];
}

int reading_runner(const struct reading *reading, uint32_t stream, const struct recorded_task *task)
{
    if (task->comm != RECORDED_NONE && task->comm == reading->world)
        return task->rank;
    return reading->rank_of_process[reading->recording->streams[stream].process];
}

struct operator_name name_of_operator(const struct recorded_operator *op)
{
    struct operator_name name = {"operator"};
    if (op->signature.name[0])
        memcpy(name.text, op->signature.name, sizeof op->signature.name);
    return name;
}

anax_status pair_sums_add(struct pair_sums *sums, int from, int to, uint64_t amount)
{
    uint32_t *row;
    TRY(RESERVE_ITEMS(sums->rows, sums->capacity, sums->count + 1));
    TRY(names_find(&sums->index, (uint64_t)from, (uint64_t)to, &row));
    if (*row == RECORDED_NONE) {
        *row = (uint32_t)sums->count++;
        sums->rows[*row] = (struct pair_sum){.from = from, .to = to};
    }
    sums->rows[*row].sum += amount;
    sums->rows[*row].count++;
    return ANAX_OK;
}

void pair_sums_free(struct pair_sums *sums)
{
    names_free(&sums->index);
    free(sums->rows);
}
