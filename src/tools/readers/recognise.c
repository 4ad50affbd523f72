/* Tells a file's format from its first lines. */
#include "tools/readers/formats.h"

#include <stdio.h>
#include <string.h>

enum { LINES_TO_TRY = 64 };

/* Whether `line` starts with `key`, in any case, and then `mark`. */
static bool starts_with(const char *line, const char *key, char mark)
{
    const size_t length = strlen(key);

    return strncasecmp(line, key, length) == 0 &&
           line[length + strspn(line + length, " \t")] == mark;
}

static bool starts_with_one_of(const char *line, const char *const *keys, char mark)
{
    for (; *keys; keys++)
        if (starts_with(line, *keys, mark))
            return true;
    return false;
}

static enum format format_of_line(const char *line, bool first)
{
    static const char *const record_keys[] = {
        "cpu",     "slot",    "cage",    "cabinet",      "cab_position",   "cab_row",
        "x_coord", "y_coord", "z_coord", "processor_id", "processor_type", "alloc_mode",
        NULL};
    static const char *const conf_keys[] = {"SwitchName", "BlockName", "BlockSizes", "RingName",
                                            NULL};
    static const char *const yaml_keys[] = {"topology", "\"topology\"", "cluster_default",
                                            "tree",     "block",        NULL};
    char copy[MAX_LINE_BYTES];

    if (first && *line == '{')
        return FORMAT_JSON;
    if (starts_with_one_of(line, record_keys, '='))
        return FORMAT_XTDB2PROC;
    if (starts_with_one_of(line, conf_keys, '='))
        return FORMAT_SLURM_CONF;
    if (starts_with_one_of(line + strspn(line, "-[{ \t"), yaml_keys, ':'))
        return FORMAT_SLURM_YAML;
    if (strstr(line, "->") && strcasestr(line, "a0l"))
        return FORMAT_LINK_DUMP;
    snprintf(copy, sizeof copy, "%s", line);
    if (is_table_heading(copy, first))
        return FORMAT_TABLE;
    snprintf(copy, sizeof copy, "%s", line);
    return format_of_bare_row(copy);
}

enum format recognise(struct source *source)
{
    char *start = source->text;

    for (int number = 0, tried = 0; *start && tried < LINES_TO_TRY; number++) {
        char *end = strchrnul(start, '\n');
        char line[MAX_LINE_BYTES];

        start += strspn(start, " \t");
        const size_t length = MIN(strcspn(start, "#\n"), sizeof line - 1);
        memcpy(line, start, length);
        line[length] = '\0';
        const enum format format = length ? format_of_line(line, tried++ == 0) : FORMAT_UNKNOWN;
        if (format != FORMAT_UNKNOWN) {
            /* In a list of names, no line is mere decoration. */
            if (format != FORMAT_NAMES) {
                source->rest = start;
                source->line = number;
            }
            return format;
        }
        start = end + (*end != '\0');
    }
    return FORMAT_UNKNOWN;
}
