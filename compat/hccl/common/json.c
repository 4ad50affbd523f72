#include "common/json.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef ANAX_HAVE_JANSSON
#define MOST_BYTES (16 * MIB)

static anax_status parse(int file, json_t **root)
{
    struct stat about;
    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode))
        return FAIL(STATUS_NO_FILE, "it is not a regular file");
    if (about.st_size == 0 || (size_t)about.st_size > MOST_BYTES)
        return FAIL(STATUS_FILE_SIZE, "it has %lld bytes, but must have 1 to %zu",
                    (long long)about.st_size, MOST_BYTES);
    unsigned char mark[3] = {0};
    if (pread(file, mark, sizeof mark, 0) >= 2 && (mark[0] >= 0xFE || !mark[0] || !mark[1]))
        return FAIL(STATUS_SYNTAX, "it is in UTF-16 or not text; save it as UTF-8");
    const off_t start = memcmp(mark, "\xEF\xBB\xBF", sizeof mark) == 0 ? sizeof mark : 0;
    FILE *text = lseek(file, start, SEEK_SET) == start ? fdopen(dup(file), "r") : NULL;
    if (!text)
        return FAIL_ERRNO("read it");
    json_error_t error;
    *root = json_loadf(text, JSON_REJECT_DUPLICATES, &error);
    fclose(text);
    if (!*root)
        return FAIL(STATUS_SYNTAX, "line %d: %s", error.line, error.text);
    return json_is_object(*root) ? ANAX_OK : FAIL(STATUS_SYNTAX, "it must hold one JSON object");
}

anax_status json_file_read(const char *path, anax_status (*reader)(json_t *root, void *context),
                           void *context)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not block */
    if (file < 0) {
        error_from_errno("open it");
        return error_in(path, STATUS_NO_FILE);
    }
    json_t *root = NULL;
    anax_status status = parse(file, &root);
    close(file);
    if (status == ANAX_OK && reader)
        status = reader(root, context);
    json_decref(root);
    return error_in(path, status);
}

anax_status json_member_text(const json_t *object, const char *key, const char **text)
{
    const json_t *member = json_object_get(object, key);
    if (!member)
        return FAIL(STATUS_MISSING_KEY, "\"%s\" is missing", key);
    *text = json_string_value(member);
    return *text && **text ? ANAX_OK
                           : FAIL(STATUS_BAD_VALUE, "\"%s\" must be a string, and not empty", key);
}
#else
anax_status json_file_read(const char *path, anax_status (*reader)(json_t *root, void *context),
                           void *context)
{
    (void)reader, (void)context;
    return NOT_SUPPORTED("%s: this build of Anax has no Jansson, which reads such files", path);
}
#endif
