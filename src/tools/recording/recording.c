#include "tools/recording/building.h"

#include <stdlib.h>
#include <string.h>

/* A table has room for the next power of two, so it needs no count of that. */
static anax_status add_row(void *table, uint32_t *count, const void *row, size_t row_bytes,
                           uint32_t *index)
{
    size_t capacity = *count;
    if (*count == MOST_MEMORIES)
        return FAIL(ANAX_ERR_MEMORY, "a recording names at most %d things of a kind",
                    MOST_MEMORIES);
    if ((*count & (*count - 1)) == 0)
        TRY(enlarge_array(table, &capacity, 2 * capacity + 1, row_bytes));
    char *rows;
    memcpy((void *)&rows, table, sizeof rows);
    memcpy(rows + *count * row_bytes, row, row_bytes);
    *index = (*count)++;
    return ANAX_OK;
}

anax_status recording_add_text(anax_recording *recording, const char *text, uint32_t *index)
{
    text = text ? text : "";
    return intern(&recording->texts, text, strlen(text) + 1, index);
}

anax_status recording_add_process(anax_recording *recording, struct recorded_process process,
                                  uint32_t *index)
{
    return add_row((void *)&recording->processes, &recording->process_count, &process,
                   sizeof process, index);
}

anax_status recording_add_comm(anax_recording *recording, int size, size_t post_limit,
                               uint32_t *index)
{
    struct recorded_comm comm = {
        size, post_limit,
        .process_of_rank = calloc((size_t)size, (RECORDED_LAYERS + 1) * sizeof(uint32_t))};
    if (!comm.process_of_rank)
        return OUT_OF_MEMORY("the recording");
    for (int rank = 0; rank < size; rank++)
        comm.process_of_rank[rank] = RECORDED_NONE;
    for (size_t layer = 0; layer < RECORDED_LAYERS; layer++) {
        comm.domain_of_rank[layer] = (int *)comm.process_of_rank + (layer + 1) * (size_t)size;
        comm.domains[layer] = 1;
    }
    const anax_status status =
        add_row((void *)&recording->comms, &recording->comm_count, &comm, sizeof comm, index);
    if (status != ANAX_OK)
        free(comm.process_of_rank);
    return status;
}

anax_status recording_add_memory(anax_recording *recording, struct recorded_memory memory,
                                 uint32_t *index)
{
    return add_row((void *)&recording->memories, &recording->memory_count, &memory, sizeof memory,
                   index);
}

anax_status recording_add_stream(anax_recording *recording, uint32_t process, bool is_queue,
                                 uint32_t *index)
{
    const struct recorded_stream stream = {.process = process, .is_queue = is_queue};
    return add_row((void *)&recording->streams, &recording->stream_count, &stream, sizeof stream,
                   index);
}

anax_status recording_create(anax_recording **recording)
{
    const struct recorded_memory payload = {RECORDED_NO_MEMORY, RECORDED_NONE, RECORDED_NONE,
                                            .rank = -1};
    anax_recording *made = calloc(1, sizeof *made);
    if (!made)
        return OUT_OF_MEMORY("the recording");
    uint32_t index;
    anax_status status = recording_add_text(made, "", &index);
    if (status == ANAX_OK)
        status = recording_add_memory(made, payload, &index);
    if (status == ANAX_OK)
        *recording = made;
    else
        anax_recording_destroy(made);
    return status;
}

void recording_seal(anax_recording *recording)
{
    for (uint32_t i = 0; i < recording->stream_count; i++)
        stream_seal(&recording->streams[i]);
}

void anax_recording_destroy(anax_recording *recording)
{
    if (!recording)
        return;
    for (uint32_t i = 0; i < recording->stream_count; i++)
        stream_clear(&recording->streams[i]);
    for (uint32_t i = 0; i < recording->comm_count; i++)
        free(recording->comms[i].process_of_rank);
    free(recording->processes);
    free(recording->comms);
    free(recording->memories);
    free(recording->streams);
    interned_free(&recording->texts);
    interned_free(&recording->operators);
    interned_free(&recording->layouts);
    interned_free(&recording->shapes);
    free(recording);
}

const char *recording_text(const anax_recording *recording, uint32_t text)
{
    return interned_at(&recording->texts, text);
}

const struct recorded_operator *recording_operator(const anax_recording *recording, uint32_t index)
{
    return interned_at(&recording->operators, index);
}

const uint64_t *recording_layout(const anax_recording *recording, uint32_t layout)
{
    return layout == RECORDED_NONE ? NULL : interned_at(&recording->layouts, layout);
}

anax_status anax_recording_status(const anax_recording *recording)
{
    REQUIRE(recording);
    if (recording->status == ANAX_OK)
        return ANAX_OK;
    return FAIL(recording->status, "%s", recording_text(recording, recording->failure));
}

uint64_t anax_recording_tasks(const anax_recording *recording)
{
    uint64_t tasks = 0;
    for (uint32_t i = 0; recording && i < recording->stream_count; i++)
        tasks += recording->streams[i].task_count;
    return tasks;
}

uint64_t anax_recording_dropped(const anax_recording *recording)
{
    uint64_t dropped = 0;
    for (uint32_t i = 0; recording && i < recording->process_count; i++)
        dropped += recording->processes[i].dropped;
    return dropped;
}
