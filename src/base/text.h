/* Building a message piece by piece. What does not fit is cut off. */
#ifndef ANAX_BASE_TEXT_H
#define ANAX_BASE_TEXT_H

#include "base/error.h"

struct text {
    size_t length;
    char chars[ERROR_TEXT_BYTES];
};

void text_add(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds "rank 3" or "ranks 0-2, 7" for the ranks below `size` that `chosen` picks, and returns how
 * many those are. */
int text_add_ranks(struct text *text, int size, bool (*chosen)(const void *context, int rank),
                   const void *context);

#endif
