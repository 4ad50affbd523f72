/* A batch gives each line of messages (one peer, direction and tag) a stream of its own. They all
 * start from the batch's place in the caller's stream, which then waits for each. */
#include "coll/messages/messages.h"
#include "coll/state.h"

#include <anax/stream.h>
#include <stdlib.h>

enum { MOST_LINES = 4096 };

static int compare_lines(const anax_message *a, const anax_message *b)
{
    if (a->direction != b->direction) /* sends first, so that no peer waits longer than it must */
        return (int)a->direction - (int)b->direction;
    return a->peer != b->peer ? a->peer - b->peer : a->tag - b->tag;
}

static int compare_messages(const void *a, const void *b)
{
    const anax_message *x = *(const anax_message *const *)a, *y = *(const anax_message *const *)b;
    const int order = compare_lines(x, y);
    return order ? order : (x > y) - (x < y);
}

struct batch {
    anax_comm *comm;
    const anax_message **sorted;
    size_t count, line_count;
    anax_event *start;
    struct line {
        anax_stream *stream;
        anax_event *end;
    } * lines;
};

static bool starts_line(const struct batch *batch, size_t index)
{
    return index == 0 || compare_lines(batch->sorted[index - 1], batch->sorted[index]) != 0;
}

static anax_status anchor_workers(struct coll_state *state)
{
    anax_stream *anchor, *none = NULL;
    if (atomic_load(&state->anchor))
        return ANAX_OK;
    TRY(anax_stream_create(&anchor));
    return atomic_compare_exchange_strong(&state->anchor, &none, anchor)
               ? ANAX_OK
               : anax_stream_destroy(anchor);
}

/* Everything that can be refused, before anything is sent. */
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
    batch->lines = calloc(lines + 1, sizeof *batch->lines);
    if (!batch->lines)
        return OUT_OF_MEMORY("a batch");
    batch->line_count = lines;
    TRY(anchor_workers(state_of(batch->comm)));
    for (size_t i = 0; i < lines; i++) {
        TRY(anax_stream_create(&batch->lines[i].stream));
        TRY(anax_event_create(&batch->lines[i].end));
    }
    return anax_event_create(&batch->start);
}

static anax_status fork_lines(const struct batch *batch)
{
    for (size_t i = 0, line = 0; i < batch->count; i++) {
        line += i > 0 && starts_line(batch, i);
        if (starts_line(batch, i))
            TRY(anax_event_wait(batch->start, batch->lines[line].stream));
        TRY(launch_message(batch->comm, batch->sorted[i], batch->lines[line].stream));
    }
    return ANAX_OK;
}

/* Even after a failure it waits for every line, since those still use the caller's buffers. */
static anax_status run_batch(const struct batch *batch, anax_stream *stream)
{
    TRY(anax_comm_status(batch->comm));
    TRY(anax_event_record(batch->start, stream));
    struct failure first = {.status = fork_lines(batch)};
    if (first.status != ANAX_OK) {
        failure_capture(&first, first.status);
        anax_comm_abort(batch->comm, first.text);
    }
    for (const struct line *line = batch->lines; line < batch->lines + batch->line_count; line++) {
        anax_status status = anax_event_record(line->end, line->stream);
        if (status == ANAX_OK)
            status = anax_event_wait(line->end, stream);
        if (status != ANAX_OK && first.status == ANAX_OK)
            failure_capture(&first, status);
    }
    return first.status == ANAX_OK ? ANAX_OK : failure_raise(&first);
}

anax_status anax_send_recv_batch(anax_comm *comm, const anax_message *messages, size_t count,
                                 anax_stream *stream)
{
    struct batch batch = {.comm = comm, .count = count};
    anax_status status = prepare(&batch, messages);
    status = status == ANAX_OK ? run_batch(&batch, stream)
                               : refuse_call("send_recv_batch", status, stream);
    for (size_t i = 0; i < batch.line_count; i++) {
        if (batch.lines[i].stream)
            anax_stream_detach(batch.lines[i].stream);
        anax_event_destroy(batch.lines[i].end);
    }
    anax_event_destroy(batch.start);
    free(batch.lines);
    free(batch.sorted);
    return status;
}
