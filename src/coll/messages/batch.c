/* A batch puts each message on the stream of its line. Those all start from the batch's place in
 * the caller's stream, which then waits for each. */
#include "coll/messages/messages.h"
#include "coll/state.h"

#include <anax/stream.h>
#include <stdlib.h>

/* Enough are kept for a send and a receive with every rank of a host. */
enum { MOST_LINES = 4096, LINES_KEPT = 512 };

struct batch {
    anax_comm *comm;
    const anax_message **sorted;
    size_t count, branch_count;
    anax_event *start;
    struct branch {
        anax_stream *stream;
        anax_event *end;
    } * branches; /* one for each line */
    struct failure failure;
};

static int compare_messages(const void *a, const void *b)
{
    const anax_message *x = *(const anax_message *const *)a, *y = *(const anax_message *const *)b;
    const int order = compare_lines(x, y);
    return order ? order : (x > y) - (x < y);
}

static bool starts_line(const struct batch *batch, size_t index)
{
    return index == 0 || compare_lines(batch->sorted[index - 1], batch->sorted[index]) != 0;
}

static anax_status prepare(struct batch *batch, const anax_message *messages)
{
    TRY(check_comm(batch->comm));
    if (batch->count)
        REQUIRE(messages);
    for (size_t i = 0; i < batch->count; i++)
        if (check_message(batch->comm, &messages[i]) != ANAX_OK)
            return REFUSE("message %zu: %s", i, anax_last_error());
    batch->sorted = malloc(batch->count * sizeof(const anax_message *) + 1);
    if (!batch->sorted)
        return OUT_OF_MEMORY("a batch");
    for (size_t i = 0; i < batch->count; i++)
        batch->sorted[i] = &messages[i];
    qsort(batch->sorted, batch->count, sizeof(const anax_message *), compare_messages);
    size_t lines = 0;
    for (size_t i = 0; i < batch->count; i++)
        lines += starts_line(batch, i);
    if (lines > MOST_LINES)
        return REFUSE("it has %zu combinations of peer, direction and tag; the limit is %d", lines,
                      MOST_LINES);
    batch->branches = calloc(lines + 1, sizeof *batch->branches);
    if (!batch->branches)
        return OUT_OF_MEMORY("a batch");
    for (; batch->branch_count < lines; batch->branch_count++)
        TRY(anax_event_create(&batch->branches[batch->branch_count].end));
    return anax_event_create(&batch->start);
}

static anax_status find_streams(const struct batch *batch, struct lines *lines)
{
    lines_trim(lines, MAX(LINES_KEPT, batch->branch_count));
    for (size_t i = 0, branch = 0; i < batch->count; i++)
        if (starts_line(batch, i))
            TRY(lines_find(lines, batch->sorted[i], &batch->branches[branch++].stream));
    return ANAX_OK;
}

static void note(struct batch *batch, anax_status status)
{
    if (status != ANAX_OK && batch->failure.status == ANAX_OK)
        failure_capture(&batch->failure, status);
}

/* Once a message may have left, a failure is the communicator's. */
static void fork_branches(struct batch *batch)
{
    for (size_t i = 0, branch = 0; i < batch->count && batch->failure.status == ANAX_OK; i++) {
        branch += i > 0 && starts_line(batch, i);
        anax_stream *stream = batch->branches[branch].stream;
        if (starts_line(batch, i))
            note(batch, anax_event_wait(batch->start, stream));
        if (batch->failure.status == ANAX_OK)
            note(batch, launch_message(batch->comm, batch->sorted[i], stream));
    }
    for (size_t i = 0; i < batch->branch_count; i++)
        note(batch, anax_event_record(batch->branches[i].end, batch->branches[i].stream));
    if (batch->failure.status != ANAX_OK)
        anax_comm_abort(batch->comm, batch->failure.text);
}

static anax_status run_batch(struct batch *batch, anax_stream *stream)
{
    struct lines *lines = &state_of(batch->comm)->lines;
    TRY(anax_comm_status(batch->comm));
    TRY(anax_event_record(batch->start, stream));
    pthread_mutex_lock(&lines->mutex);
    const anax_status status = find_streams(batch, lines);
    if (status == ANAX_OK)
        fork_branches(batch);
    pthread_mutex_unlock(&lines->mutex);
    if (status != ANAX_OK)
        return refuse_call("send_recv_batch", status, stream);
    /* Even after a failure it waits for every branch, since those still use the caller's buffers.
     */
    for (size_t i = 0; i < batch->branch_count; i++)
        note(batch, anax_event_wait(batch->branches[i].end, stream));
    return batch->failure.status == ANAX_OK ? ANAX_OK : failure_raise(&batch->failure);
}

anax_status anax_send_recv_batch(anax_comm *comm, const anax_message *messages, size_t count,
                                 anax_stream *stream)
{
    struct batch batch = {.comm = comm, .count = count};
    anax_status status = prepare(&batch, messages);
    status = status == ANAX_OK ? run_batch(&batch, stream)
                               : refuse_call("send_recv_batch", status, stream);
    for (size_t i = 0; i < batch.branch_count; i++)
        anax_event_destroy(batch.branches[i].end);
    anax_event_destroy(batch.start);
    free(batch.branches);
    free(batch.sorted);
    return status;
}
