/* Seeded damage to a text, for replaying a fuzz target without a fuzzer. */
#ifndef ANAX_TESTS_SUPPORT_MUTATE_H
#define ANAX_TESTS_SUPPORT_MUTATE_H

#include "base/common.h"
#include "random.h"

#include <string.h>

/* Returns the new size, which is at most 12 more. */
static inline size_t mutate(char *text, size_t size, struct random *random)
{
    static const char marks[] = "0123456789999,,=[]{}-*:#'\" \t\r\n\\";
    const size_t at = random_below(random, size);
    const size_t most = 1 + random_below(random, 12);
    const size_t length = MIN(most, size - at);

    switch (random_below(random, 4)) {
    case 0:
        text[at] = (char)random_next(random);
        return size;
    case 1:
        text[at] = marks[random_below(random, sizeof marks - 1)];
        return size;
    case 2:
        memmove(text + at, text + at + length, size - at - length);
        return MAX(size - length, 1);
    default:
        memmove(text + at + length, text + at, size - at);
        return size + length;
    }
}

#endif
