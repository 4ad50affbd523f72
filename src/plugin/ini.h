/* Files of `key:value` lines, as people edit them. Shared with the package tools. */
#ifndef ANAX_PLUGIN_INI_H
#define ANAX_PLUGIN_INI_H

#include "plugin/layout.h"

#include <ctype.h>
#include <strings.h>

struct ini_line {
    const char *key, *value;
    size_t start, end; /* in the file, with the line's ending */
};

struct ini {
    struct bytes text; /* as in the file */
    char *words;       /* a copy, cut into keys and values */
    struct ini_line *lines;
    size_t count;
};

static inline void ini_free(struct ini *ini)
{
    free(ini->text.data);
    free(ini->words);
    free(ini->lines);
    *ini = (struct ini){0};
}

static inline bool ini_key_is(const struct ini_line *line, const char *key)
{
    return strcasecmp(line->key, key) == 0;
}

static inline size_t byte_order_mark_of(const char *text)
{
    return has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
}

/* Cuts off spaces, those that a web page has for them, a comment and quotes. */
static inline char *ini_trim(char *text)
{
    for (char *space = text; (space = strstr(space, "\xC2\xA0"));)
        space[0] = space[1] = ' ';
    text += strspn(text, " \t");
    char *end = text;
    while (*end && !(strchr("#;", *end) && (end == text || isblank((unsigned char)end[-1]))))
        end++;
    while (end > text && isblank((unsigned char)end[-1]))
        end--;
    if (end - text >= 2 && strchr("\"'", *text) && end[-1] == *text)
        text++, end--;
    *end = '\0';
    return text;
}

static inline anax_status ini_split(struct ini *ini)
{
    const char *text = ini->text.data;
    if (strlen(text) != ini->text.size)
        return REFUSE("it is in UTF-16 or not text; save it as UTF-8");
    ini->count = 0;
    ini->words = strdup(text);
    ini->lines = calloc(ini->text.size / 2 + 1, sizeof *ini->lines);
    if (!ini->words || !ini->lines)
        return OUT_OF_MEMORY("its lines");
    for (size_t start = byte_order_mark_of(text), end, number = 1; text[start]; start = end) {
        end = start + strcspn(text + start, "\r\n");
        ini->words[end] = '\0';
        end += has_prefix(text + end, "\r\n") ? 2 : text[end] != '\0';
        char *line = ini_trim(ini->words + start), *colon = strchr(line, ':');
        if (colon) {
            *colon = '\0';
            ini->lines[ini->count++] =
                (struct ini_line){ini_trim(line), ini_trim(colon + 1), start, end};
        } else if (*line && *line != '[') {
            return REFUSE("line %zu is not of the form key:value", number);
        }
        number++;
    }
    return ANAX_OK;
}

/* A missing file is an empty one. After a failure there is nothing to free. */
static inline anax_status ini_read(const char *path, struct ini *ini)
{
    *ini = (struct ini){0};
    if (is_absent(path))
        return ANAX_OK;
    TRY(read_file(path, MOST_TEXT_BYTES, &ini->text));
    const anax_status status = error_in(path, ini_split(ini));
    if (status != ANAX_OK)
        ini_free(ini);
    return status;
}

/* An entry of the trust list runs from one `name` to the next. If one that names `file` starts at
 * line `first`, this is its number of lines, and otherwise 0. */
static inline size_t trust_entry_at(const struct ini *list, size_t first, const char *home,
                                    const char *file)
{
    const struct ini_line *lines = list->lines;
    if (!ini_key_is(&lines[first], "name") || strcmp(lines[first].value, file_name_of(file)) != 0)
        return 0;
    bool is_in_folder = false;
    size_t end = first + 1;
    for (; end < list->count && !ini_key_is(&lines[end], "name"); end++) {
        const char *folder = lines[end].value;
        if (!ini_key_is(&lines[end], "package_path"))
            continue;
        const struct path listed = path_of("%s/%s", *folder == '/' ? "" : home, folder);
        /* The text finds the entry of a folder that has gone. */
        is_in_folder = strcmp(folder_of(file).chars, listed.chars) == 0 ||
                       is_same_file(folder_of(file).chars, listed.chars);
    }
    return is_in_folder ? end - first : 0;
}

#endif
