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
    if (starts_with_one_of(line, record_keys, '=') || strstr(line, "processor_id="))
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

/* Whether a line before the content could be a damaged part of it. Such a line is not skipped, so
 * that the reader complains and no node is lost. */
static bool could_be_content(const char *line, enum format format)
{
    if (*line == '$' || starts_with(line, "sep", '=') || !line[strspn(line, "= ")])
        return false;
    if (format == FORMAT_XTDB2PROC || format == FORMAT_SLURM_CONF)
        return strchr(line, '=');
    if (format == FORMAT_LINK_DUMP)
        return strstr(line, "->") || strcasestr(line, "a0l");
    return format == FORMAT_NAMES || (format == FORMAT_BARE_TABLE && strpbrk(line, "0123456789"));
}

/* Copies the first line of `rest`, without its comment. */
static void peek_line(const char *rest, char line[MAX_LINE_BYTES])
{
    rest += strspn(rest, " \t");

    const size_t length = MIN(strcspn(rest, "#\n"), MAX_LINE_BYTES - 1);
    memcpy(line, rest, length);
    line[length] = '\0';
}

static char *after_line(char *rest)
{
    char *end = strchrnul(rest, '\n');

    return end + (*end != '\0');
}

enum format recognise(struct source *source)
{
    char line[MAX_LINE_BYTES];
    char *content = source->rest;
    enum format format = FORMAT_UNKNOWN;

    for (int tried = 0; *content && tried < LINES_TO_TRY; content = after_line(content)) {
        peek_line(content, line);
        format = *line ? format_of_line(line, tried++ == 0) : FORMAT_UNKNOWN;
        if (format != FORMAT_UNKNOWN)
            break;
    }
    while (format != FORMAT_UNKNOWN && source->rest < content) {
        peek_line(source->rest, line);
        if (could_be_content(line, format))
            break;
        source->rest = after_line(source->rest);
        source->line++;
    }
    return format;
}
