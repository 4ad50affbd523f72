#include "coll/messages/lines.h"

#include "base/error.h"

#include <anax/stream.h>
#include <search.h>
#include <stdlib.h>

struct line {
    anax_message first; /* its key */
    anax_stream *stream;
};

int compare_lines(const anax_message *a, const anax_message *b)
{
    if (a->direction != b->direction)
        return (int)a->direction - (int)b->direction;
    return a->peer != b->peer ? a->peer - b->peer : a->tag - b->tag;
}

static int compare_keys(const void *a, const void *b)
{
    return compare_lines(a, b);
}

static void line_free(void *opaque)
{
    struct line *line = opaque;
    if (line->stream)
        anax_stream_detach(line->stream);
    free(line);
}

static void line_finish(void *opaque)
{
    struct line *line = opaque;
    anax_stream_destroy(line->stream);
    free(line);
}

anax_status lines_find(struct lines *lines, const anax_message *message, anax_stream **stream)
{
    struct line *const *found = tfind(message, &lines->tree, compare_keys);
    if (found) {
        *stream = (*found)->stream;
        return ANAX_OK;
    }
    struct line *line = malloc(sizeof *line);
    if (!line)
        return OUT_OF_MEMORY("a batch");
    *line = (struct line){*message, NULL};
    anax_status status = anax_stream_create(&line->stream);
    if (status == ANAX_OK && !tsearch(line, &lines->tree, compare_keys))
        status = OUT_OF_MEMORY("a batch");
    if (status != ANAX_OK) {
        line_free(line);
        return status;
    }
    lines->count++;
    *stream = line->stream;
    return ANAX_OK;
}

void lines_trim(struct lines *lines, size_t most)
{
    if (lines->count <= most)
        return;
    tdestroy(lines->tree, line_free);
    lines->tree = NULL;
    lines->count = 0;
}

void lines_destroy(struct lines *lines)
{
    struct failure before; /* the batches have reported their own failures */
    failure_capture(&before, ANAX_OK);
    tdestroy(lines->tree, line_finish);
    failure_raise(&before);
    pthread_mutex_destroy(&lines->mutex);
}
