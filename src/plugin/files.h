/* Reading files and folders. The loader and the package tools share this, so it is all inline. */
#ifndef ANAX_PLUGIN_FILES_H
#define ANAX_PLUGIN_FILES_H

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One that was cut off is still too long for the system, so it never names another file. */
struct path {
    char chars[PATH_MAX + 1];
};

PRINTF_LIKE(1, 2) static inline struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.chars, sizeof path.chars, format, arguments);
    va_end(arguments);
    return path;
}

/* Lasts until the end of the statement. */
#define PATH(...) (path_of(__VA_ARGS__).chars)

#define FAIL_FILE(action, path)                                                                    \
    FAIL(errno == ENOENT ? ANAX_ERR_ARGUMENT : ANAX_ERR_SYSTEM, "could not %s %s: %s", action,     \
         path, strerror(errno))

static inline const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static inline struct path folder_of(const char *path)
{
    const int length = (int)(file_name_of(path) - path);
    return length ? path_of("%.*s", MAX(length - 1, 1), path) : path_of(".");
}

static inline bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool has_suffix(const char *text, const char *suffix)
{
    const size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

static inline bool is_absent(const char *path)
{
    struct stat about;
    return lstat(path, &about) != 0 && errno == ENOENT;
}

static inline bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The sorted paths under `folder`, taken literally, that match `pattern`. Needs globfree. */
static inline glob_t find_files(const char *folder, const char *pattern)
{
    char escaped[3 * PATH_MAX];
    size_t length = 0;
    for (; *folder && length < 2 * PATH_MAX; folder++) {
        if (strchr("*?[\\", *folder))
            escaped[length++] = '\\';
        escaped[length++] = *folder;
    }
    snprintf(escaped + length, sizeof escaped - length, "/%s", pattern);
    glob_t found = {0};
    glob(escaped, 0, NULL, &found);
    return found;
}

struct bytes {
    char *data;
    size_t size;
};

static inline anax_status read_open_file(int file, const char *path, size_t most,
                                         struct bytes *content)
{
    struct stat about;
    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode))
        return REFUSE("%s is not a regular file", path);
    const size_t size = (size_t)about.st_size;
    if (size > most)
        return REFUSE("%s is too large: it has %zu bytes, and may have %zu", path, size, most);
    content->data = calloc(size + 1, 1);
    if (!content->data)
        return OUT_OF_MEMORY(path);
    while (content->size < size) {
        const ssize_t got = read(file, content->data + content->size, size - content->size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return FAIL_FILE("read", path);
        content->size += (size_t)MAX(got, 0);
    }
    return ANAX_OK;
}

/* A zero follows the content. After a failure there is nothing to free. */
static inline anax_status read_file(const char *path, size_t most, struct bytes *content)
{
    *content = (struct bytes){0};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block */
    if (file < 0)
        return FAIL_FILE("open", path);
    const anax_status status = read_open_file(file, path, most, content);
    close(file);
    if (status != ANAX_OK) {
        free(content->data);
        *content = (struct bytes){0};
    }
    return status;
}

static inline bool write_all(int file, struct bytes content)
{
    for (size_t done = 0; done < content.size;) {
        const ssize_t written = write(file, content.data + done, content.size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}

#endif
