/* A text file in memory, made plain: not compressed, UTF-8, and with '\n' between its lines. */
#ifndef ANAX_TOOLS_READERS_SOURCE_H
#define ANAX_TOOLS_READERS_SOURCE_H

#include "base/error.h"

struct kept_text;

struct source {
    const char *path; /* for messages */
    char *text;       /* terminated; readers may write to it */
    size_t bytes;
    char *rest; /* the lines not yet read */
    int line;   /* the number of the last one that was */
    struct kept_text *kept;
};

/* After either, whatever it returns, call source_close. */
anax_status source_open(struct source *source, const char *path);
anax_status source_from_memory(struct source *source, const char *name, const void *data,
                               size_t bytes);
void source_close(struct source *source);

/* The next line that has content, without its comment and outer blanks; NULL at the end. A line
 * of dots, which marks an omission, has none. */
char *source_next_line(struct source *source);

/* A copy that lives as long as the source; NULL if there is no memory. */
char *source_keep(struct source *source, const char *text);

/* Puts "FILE:LINE: " before the last error, unless `status` is ANAX_OK. */
static inline anax_status error_at(const struct source *source, int line, anax_status status)
{
    return status == ANAX_OK ? ANAX_OK
                             : FAIL(status, "%s:%d: %s", source->path, line, anax_last_error());
}

#define REFUSE_AT(source, line, ...) error_at(source, line, REFUSE(__VA_ARGS__))

/* Cuts off outer blanks, and then a pair of quotes. */
char *trim_field(char *text);

/* Whether all of `text` is a decimal number that an int holds. */
bool read_whole_number(const char *text, int *number);

/* Makes room in `*array`, of `count` items, for one more. Fails past ANAX_MAX_LINKS of them. */
anax_status grow_array(void *array, int count, size_t item_bytes);

#endif
