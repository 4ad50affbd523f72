#include "common/variables.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static struct word trimmed(const char *start, size_t length)
{
    while (length && isspace((unsigned char)*start))
        start++, length--;
    while (length && isspace((unsigned char)start[length - 1]))
        length--;
    return (struct word){start, length};
}

struct word word_of(const char *text)
{
    return text ? trimmed(text, strlen(text)) : (struct word){"", 0};
}

struct word word_split(struct word *rest, char separator)
{
    const char *start = rest->start, *end = memchr(start, separator, rest->length);
    const size_t length = end ? (size_t)(end - start) : rest->length, used = length + (end != NULL);
    *rest = trimmed(start + used, rest->length - used);
    return trimmed(start, length);
}

bool word_is(struct word word, const char *text)
{
    return word.length == strlen(text) && strncasecmp(word.start, text, word.length) == 0;
}

void word_copy(struct word word, char *text, size_t bytes)
{
    const size_t length = MIN(word.length, bytes - 1);
    memcpy(text, word.start, length);
    text[length] = '\0';
}

bool word_to_number(struct word word, uint32_t most, uint32_t *value)
{
    uint64_t number = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (!isdigit((unsigned char)word.start[i]))
            return false;
        number = number * 10 + (uint64_t)(word.start[i] - '0');
        if (number > most)
            return false;
    }
    *value = (uint32_t)number;
    return word.length > 0;
}

struct word variable(const char *name)
{
    return word_of(getenv(name));
}

bool variable_is(const char *name, const char *text)
{
    return word_is(variable(name), text);
}

anax_status variable_number(const char *name, uint32_t least, uint32_t most, uint32_t *value)
{
    const struct word text = variable(name);
    if (text.length && (!word_to_number(text, most, value) || *value < least))
        return REFUSE("%s is \"%.*s\", but must be a whole number from %u to %u", name, WORD(text),
                      least, most);
    return ANAX_OK;
}

anax_status variable_seconds(const char *name, uint32_t most, double *value)
{
    const struct word text = variable(name);
    struct word fraction = text;
    uint32_t seconds, digits = 0;
    if (!text.length)
        return ANAX_OK;
    if (!word_to_number(word_split(&fraction, '.'), most, &seconds) ||
        (fraction.length && !word_to_number(fraction, UINT32_MAX, &digits)))
        return REFUSE("%s is \"%.*s\", but must be a number of seconds up to %u", name, WORD(text),
                      most);
    double part = digits;
    for (size_t i = 0; i < fraction.length; i++)
        part /= 10;
    *value = seconds + part;
    return ANAX_OK;
}

anax_status variable_choice(const char *name, const char *const *choices, uint32_t *value)
{
    const struct word text = variable(name);
    struct text all = {0};
    if (!text.length)
        return ANAX_OK;
    for (uint32_t i = 0; choices[i]; i++) {
        if (word_is(text, choices[i])) {
            *value = i;
            return ANAX_OK;
        }
        text_add(&all, "%s%s", i ? ", " : "", choices[i]);
    }
    return REFUSE("%s is \"%.*s\", but must be one of %s", name, WORD(text), all.chars);
}
