#include "base/text.h"

#include <stdio.h>

enum { MOST_RUNS = 12 };

void text_add(struct text *text, const char *format, ...)
{
    const size_t room = sizeof text->chars - text->length;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text->chars + text->length, room, format, arguments);
    va_end(arguments);
    if (length > 0)
        text->length += MIN((size_t)length, room - 1);
}

int text_add_ranks(struct text *text, int size, bool (*chosen)(const void *context, int rank),
                   const void *context)
{
    struct text list = {0};
    int count = 0, runs = 0;
    for (int first = 0; first < size; first++) {
        if (!chosen(context, first))
            continue;
        int last = first;
        while (last + 1 < size && chosen(context, last + 1))
            last++;
        if (++runs <= MOST_RUNS) {
            text_add(&list, "%s%d", count ? ", " : "", first);
            if (last > first)
                text_add(&list, "-%d", last);
        }
        count += last - first + 1;
        first = last;
    }
    if (count)
        text_add(text, "%s %s%s", count == 1 ? "rank" : "ranks", list.chars,
                 runs > MOST_RUNS ? " and more" : "");
    return count;
}
