/* Reading environment variables. Spaces around a value and the case of a word do not matter, and an
 * empty value is an unset one. A reader leaves `*value` alone if the variable is unset. */
#ifndef ANAX_HCCL_COMMON_VARIABLES_H
#define ANAX_HCCL_COMMON_VARIABLES_H

#include "common/result.h"

/* Part of a text. */
struct word {
    const char *start;
    size_t length;
};

/* For "%.*s". */
#define WORD(word) (int)MIN((word).length, 200), (word).start

/* Without the spaces around it. `text` may be NULL. */
struct word word_of(const char *text);

/* Removes what comes before the first `separator`, or everything, and returns it without spaces. */
struct word word_split(struct word *rest, char separator);

bool word_is(struct word word, const char *text);

/* Makes it a string, cut to fit `bytes`. */
void word_copy(struct word word, char *text, size_t bytes);

/* Decimal digits alone. */
bool word_to_number(struct word word, uint32_t most, uint32_t *value);

struct word variable(const char *name);
bool variable_is(const char *name, const char *text);
anax_status variable_number(const char *name, uint32_t least, uint32_t most, uint32_t *value);

/* Digits, with or without a fraction. */
anax_status variable_seconds(const char *name, uint32_t most, double *value);

/* Gives the index in `choices`, which end with NULL. */
anax_status variable_choice(const char *name, const char *const *choices, uint32_t *value);

#endif
