/* Slurm's hostlists. A list is measured first, so one that is too long costs no time. */
#include "base/error.h"

#include <anax/machine.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DIGITS = 18, MAX_BRACKETS = 8, MAX_INNER_BLANKS = 128 };

#define BLANKS " \t\r\n"

static const char digits[] = "0123456789";
static const char separators[] = "," BLANKS;
static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

struct range {
    uint64_t first, last;
    int width;
};

struct item {
    const char *start, *end; /* without the repeats */
    bool is_range;           /* of numbers alone, without brackets */
    uint64_t repeats;
    uint64_t names; /* without the repeats; past the limit it only stays past it */
};

struct expansion {
    anax_status (*visit)(const char *name, void *context);
    void *context;
    struct item item;
    char name[ANAX_NAME_BYTES];
};

static uint64_t capped(uint64_t count)
{
    return MIN(count, (uint64_t)ANAX_MAX_NODES + 1);
}

static anax_status malformed(const char *item, const char *why)
{
    const int shown = (int)MIN(strcspn(item, BLANKS), 60);

    return REFUSE("the hostlist '%.*s' %s", shown, item, why);
}

static bool read_number(const char **text, uint64_t *number)
{
    const size_t length = strspn(*text, digits);

    if (length == 0 || length > MAX_DIGITS)
        return false;
    *number = 0;
    for (size_t i = 0; i < length; i++)
        *number = *number * 10 + (uint64_t)(*(*text)++ - '0');
    return true;
}

/* Every name that passes through a bracket reads its blanks again, so their number is bounded. */
static void skip_inner_blanks(const char **text)
{
    for (int i = 0; i < MAX_INNER_BLANKS && **text && strchr(BLANKS, **text); i++)
        ++*text;
}

/* Reads "7" or "007-012". */
static bool read_range(const char **text, struct range *range)
{
    const char *start = *text;

    if (!read_number(text, &range->first))
        return false;
    range->width = (int)(*text - start);
    range->last = range->first;
    if (**text != '-')
        return true;
    ++*text;
    return read_number(text, &range->last);
}

/* `*text` is at the '[' or ',' before a range, and moves to what follows it. */
static bool read_inner_range(const char **text, struct range *range)
{
    ++*text;
    skip_inner_blanks(text);
    if (!read_range(text, range))
        return false;
    skip_inner_blanks(text);
    return true;
}

static anax_status measure_bracket(const char **text, struct item *item)
{
    uint64_t numbers = 0;

    do {
        struct range range;
        if (!read_inner_range(text, &range) || (**text != ',' && **text != ']'))
            return malformed(item->start, **text ? "needs numbers and ranges in its brackets, "
                                                   "as in [1,4-7]"
                                                 : "has a '[' that is never closed");
        if (range.last < range.first)
            return malformed(item->start, "has a range that runs backwards");
        numbers = capped(numbers + range.last - range.first + 1);
    } while (**text == ',');
    ++*text;
    item->names = capped(item->names * numbers);
    return ANAX_OK;
}

static anax_status measure_pattern(const char **text, struct item *item)
{
    size_t length = 0;

    for (int brackets = 0;; brackets++) {
        const size_t plain = strspn(*text, letters);
        *text += plain;
        length += plain;
        if (length >= ANAX_NAME_BYTES)
            return malformed(item->start, "has a name that is too long");
        if (**text != '[')
            return ANAX_OK;
        if (brackets == MAX_BRACKETS)
            return malformed(item->start, "has more than 8 pairs of brackets in a name");
        TRY(measure_bracket(text, item));
        length += MAX_DIGITS;
    }
}

/* Moves `*text` past the item. */
static anax_status measure_item(const char **text, struct item *item)
{
    struct range range;
    const char *after = *text;

    *item = (struct item){.start = *text, .repeats = 1, .names = 1};
    item->is_range = read_range(&after, &range) && strchr("*," BLANKS, *after);
    if (item->is_range) {
        if (range.last < range.first)
            return malformed(item->start, "has a range that runs backwards");
        item->names = capped(range.last - range.first + 1);
        *text = after;
    } else {
        TRY(measure_pattern(text, item));
    }
    item->end = *text;
    if (**text == '*' && item->end > item->start) {
        ++*text;
        if (!read_number(text, &item->repeats) || item->repeats == 0)
            return malformed(item->start, "needs a count after its '*'");
    }
    if (**text && !strchr(separators, **text))
        return malformed(item->start, **text == ']' ? "has a ']' without a '['"
                                                    : "holds a character that no host name has");
    return ANAX_OK;
}

static anax_status expand(struct expansion *expansion, const char *text, size_t length);

static anax_status expand_range(struct expansion *expansion, const struct range *range,
                                const char *rest, size_t length)
{
    for (uint64_t number = range->first; number <= range->last; number++) {
        const int added = snprintf(expansion->name + length, ANAX_NAME_BYTES - length, "%0*" PRIu64,
                                   range->width, number);
        TRY(expand(expansion, rest, length + (size_t)added));
    }
    return ANAX_OK;
}

/* The name has `length` characters so far, and `text` is what remains of the item. */
static anax_status expand(struct expansion *expansion, const char *text, size_t length)
{
    while (text < expansion->item.end && *text != '[')
        expansion->name[length++] = *text++;
    if (text == expansion->item.end) {
        expansion->name[length] = '\0';
        for (uint64_t i = 0; i < expansion->item.repeats; i++)
            TRY(expansion->visit(expansion->name, expansion->context));
        return ANAX_OK;
    }

    const char *rest = strchr(text, ']') + 1;
    for (struct range range; *text != ']' && read_inner_range(&text, &range);)
        TRY(expand_range(expansion, &range, rest, length));
    return ANAX_OK;
}

static anax_status expand_item(struct expansion *expansion)
{
    const char *text = expansion->item.start;
    struct range range;

    if (expansion->item.is_range && read_range(&text, &range))
        return expand_range(expansion, &range, text, 0);
    return expand(expansion, text, 0);
}

static bool find_item(const char **text)
{
    *text += strspn(*text, separators);
    return **text != '\0';
}

anax_status anax_hostlist_visit(const char *hostlist,
                                anax_status (*visit)(const char *name, void *context),
                                void *context)
{
    struct expansion expansion = {.visit = visit, .context = context};
    struct item *item = &expansion.item;
    uint64_t names = 0;

    REQUIRE(hostlist);
    REQUIRE(visit);
    for (const char *text = hostlist; find_item(&text);) {
        TRY(measure_item(&text, item));
        names += item->names * capped(item->repeats);
        if (names > ANAX_MAX_NODES)
            return REFUSE("the hostlist '%.60s' expands past the limit of %d names", hostlist,
                          ANAX_MAX_NODES);
    }
    for (const char *text = hostlist; find_item(&text);) {
        TRY(measure_item(&text, item));
        TRY(expand_item(&expansion));
    }
    return ANAX_OK;
}
