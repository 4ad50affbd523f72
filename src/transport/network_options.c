#include "transport/network_options.h"

#include "base/error.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

static const struct option {
    const char *name;
    size_t field;
    bool takes_number;
} known[] = {
    {"split", offsetof(struct network_options, split), true},
    {"deal", offsetof(struct network_options, deal), true},
    {"strict_registration", offsetof(struct network_options, strict_registration), false},
    {"no_completion_data", offsetof(struct network_options, no_completion_data), false},
    {"no_wait_objects", offsetof(struct network_options, no_wait_objects), false},
};

static const struct option *find(const char *name, size_t length)
{
    for (const struct option *option = known; option < known + LENGTH(known); option++)
        if (strlen(option->name) == length && strncasecmp(option->name, name, length) == 0)
            return option;
    return NULL;
}

static anax_status parse_one(const char **text, struct network_options *options)
{
    const size_t length = strcspn(*text, "=," SPACES);
    const struct option *option = find(*text, length);
    if (!option)
        return REFUSE("ANAX_FABRIC has \"%.*s\", but its options are split=RANKS, deal=HOSTS, "
                      "strict_registration, no_completion_data and no_wait_objects",
                      (int)strcspn(*text, ","), *text);
    *text += length + strspn(*text + length, SPACES);
    long value = 1;
    if (option->takes_number) {
        char *end = (char *)*text;
        value = **text == '=' ? strtol(*text + 1, &end, 10) : 0;
        if (value < 1 || value > INT_MAX)
            return REFUSE("in ANAX_FABRIC, %s needs a number from 1 up, as in %s=2", option->name,
                          option->name);
        *text = end;
    }
    *(int *)((char *)options + option->field) = (int)value;
    return ANAX_OK;
}

anax_status network_options_parse(const char *text, struct network_options *options)
{
    *options = (struct network_options){0};
    while (*(text += strspn(text, "," SPACES)))
        TRY(parse_one(&text, options));
    if (options->split && options->deal)
        return REFUSE("ANAX_FABRIC has both split and deal; choose one");
    return ANAX_OK;
}
