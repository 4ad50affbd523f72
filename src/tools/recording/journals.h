/* Reading the journals of a job's processes (engine/journal_format.h) into one recording. */
#ifndef ANAX_TOOLS_RECORDING_JOURNALS_H
#define ANAX_TOOLS_RECORDING_JOURNALS_H

#include "engine/journal_format.h"
#include "tools/recording/files.h"
#include "tools/recording/scribe.h"

#include <string.h>

struct journal {
    const char *name;
    struct unread contents, chunks;
    const struct journal_header *header;
    int rank; /* in its first communicator, or -1 */
    uint32_t process;
    /* Ticks become the recording's nanoseconds as start + (ticks - first_tick) * rate. */
    uint64_t first_tick, start;
    double rate;
};

/* An announcement of one process. */
struct announced {
    struct unread values; /* from the key on */
    uint32_t index;       /* of a communicator; for anything else, of the process */
};

struct library {
    struct scribe scribe;
    struct names keys; /* by key and by kind and process, into `announced` */
    struct announced *announced;
    size_t announced_count, announced_capacity;
};

/* One word of a chunk. */
struct journal_item {
    unsigned tag, slot; /* `slot` is the kind of an escape */
    uint32_t ticks;
    struct unread values;
};

/* Takes the next chunk. */
anax_status journal_next_chunk(struct unread *chunks, uint64_t *stream, struct unread *words);

/* Takes the next word, or sets *has_item to false. */
anax_status journal_next_item(struct unread *words, struct journal_item *item, bool *has_item);

static inline anax_status take_value(struct unread *values, uint64_t *value)
{
    const void *bytes = unread_take(values, 1, sizeof *value);
    if (UNLIKELY(!bytes))
        return DAMAGED("an entry is cut short");
    memcpy(value, bytes, sizeof *value);
    return ANAX_OK;
}

/* The rest of the values, as a text. */
static inline anax_status take_text(struct unread values, const char **text)
{
    *text = values.next;
    return values.bytes && !values.next[values.bytes - 1] ? ANAX_OK : DAMAGED("a text has no end");
}

/* Gives NULL if the process has not announced that. */
anax_status library_find(struct library *library, uint32_t process, enum journal_escape kind,
                         uint64_t key, const struct announced **announced);

/* Adds the tasks of a journal whose announcements are known. */
anax_status journal_replay(struct library *library, const struct journal *journal);

#endif
