/* Writing a timeline in the Trace Event Format, event by event. Times are nanoseconds.
 *
 * A failure is kept until timeline_close. Texts need not be UTF-8. */
#ifndef ANAX_TOOLS_TRACE_TIMELINE_H
#define ANAX_TOOLS_TRACE_TIMELINE_H

#include "base/error.h"

#include <stdio.h>

struct timeline {
    FILE *to;
    uint64_t events, arrows;
    bool lacks_memory;
};

/* A viewer shows the tracks of one group together, and orders both by number. */
struct track {
    uint32_t group, number;
};

/* Shown when its slice is selected: `text`, or if that is NULL, `number`. */
struct detail {
    const char *name, *text;
    int64_t number;
};

/* The slices of a track nest, and one that encloses others is written before them. */
struct slice {
    struct track track;
    const char *name, *category;
    uint64_t begin, end;
    const struct detail *details;
    size_t detail_count;
};

/* Fails in a build without Jansson. */
anax_status timeline_open(struct timeline *timeline, FILE *to);

void timeline_name_group(struct timeline *timeline, uint32_t group, const char *name);
void timeline_name_track(struct timeline *timeline, struct track track, const char *name);
void timeline_slice(struct timeline *timeline, const struct slice *slice);

/* Joins the innermost slices at those two times. `start` is not after `finish`. Keep both off a
 * border between two slices, and write a slice that takes no time before its arrows: Perfetto would
 * pick another. */
void timeline_arrow(struct timeline *timeline, const char *name, struct track from, uint64_t start,
                    struct track to, uint64_t finish);

/* `facts` describe the whole. It leaves the file open. */
anax_status timeline_close(struct timeline *timeline, const struct detail *facts, size_t count);

/* Flushes, and fails if anything could not be written. */
anax_status finish_writing(FILE *to);

/* Copies a text, with '?' for each control character, and for each byte over 127 if `is_ascii`. */
void copy_printable(char *to, size_t room, const char *text, bool is_ascii);

#ifdef ANAX_HAVE_JANSSON
/* NULL only without memory. */
struct json_t *json_of_text(const char *text);
#endif

#endif
