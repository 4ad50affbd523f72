#include "tools/readers/source.h"

#include <anax/tools/readers.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef ANAX_HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif

enum { FIRST_CAPACITY = 64 << 10, KEPT_BYTES = 64 << 10 };

struct kept_text {
    struct kept_text *next;
    size_t left;
    char chars[];
};

static anax_status refuse_size(const struct source *source)
{
    return REFUSE("%s: it is larger than the limit of %d MiB", source->path,
                  ANAX_MAX_DUMP_BYTES >> 20);
}

/* Leaves room for at least one more byte, and a terminator. */
static anax_status make_room(struct source *source, size_t *capacity, size_t expected)
{
    if (source->bytes > ANAX_MAX_DUMP_BYTES || expected > ANAX_MAX_DUMP_BYTES)
        return refuse_size(source);
    if (source->bytes < *capacity)
        return ANAX_OK;
    *capacity = MAX(2 * *capacity, MAX(expected + 1, FIRST_CAPACITY));
    *capacity = MIN(*capacity, (size_t)ANAX_MAX_DUMP_BYTES + 1);

    char *grown = realloc(source->text, *capacity + 1);
    if (!grown)
        return OUT_OF_MEMORY(source->path);
    source->text = grown;
    return ANAX_OK;
}

static anax_status read_all(struct source *source, int fd)
{
    struct stat status;
    const bool sized = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);

    for (size_t capacity = 0;;) {
        TRY(make_room(source, &capacity, sized ? (size_t)status.st_size : 0));
        const ssize_t got = read(fd, source->text + source->bytes, capacity - source->bytes);
        if (got == 0)
            return ANAX_OK;
        if (got < 0 && errno != EINTR)
            return REFUSE("%s: %s", source->path, strerror(errno));
        source->bytes += (size_t)MAX(got, 0);
    }
}

#ifdef ANAX_HAVE_ZLIB

static anax_status inflate_all(struct source *source, z_stream *stream)
{
    for (size_t capacity = 0;;) {
        TRY(make_room(source, &capacity, 0));
        stream->next_out = (Bytef *)source->text + source->bytes;
        stream->avail_out = (uInt)(capacity - source->bytes);
        const int result = inflate(stream, Z_NO_FLUSH);
        source->bytes = capacity - stream->avail_out;
        if (result == Z_STREAM_END && (stream->avail_in == 0 || *stream->next_in == 0))
            return ANAX_OK;
        if (result == Z_STREAM_END) /* files that were joined with cat */
            inflateReset(stream);
        else if (result != Z_OK)
            return REFUSE("%s: the gzipped data is %s", source->path,
                          result == Z_BUF_ERROR ? "cut short" : "damaged");
    }
}

static anax_status decompress(struct source *source)
{
    char *packed = source->text;
    z_stream stream = {.next_in = (const Bytef *)packed, .avail_in = (uInt)source->bytes};

    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
        return OUT_OF_MEMORY(source->path);
    source->text = NULL;
    source->bytes = 0;
    const anax_status status = inflate_all(source, &stream);
    inflateEnd(&stream);
    free(packed);
    return status;
}

#else

static anax_status decompress(struct source *source)
{
    return FAIL(ANAX_ERR_UNSUPPORTED, "%s: it is gzipped, and this build lacks zlib", source->path);
}

#endif

static anax_status convert_from(struct source *source, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);

    if (converter == (iconv_t)-1)
        return FAIL(ANAX_ERR_UNSUPPORTED, "%s: this system cannot read %s", source->path, encoding);

    size_t room = source->bytes / 2 * 3;
    char *converted = malloc(room + 1);
    char *in = source->text;
    char *out = converted;
    const bool done = converted && iconv(converter, &in, &source->bytes, &out, &room) != (size_t)-1;
    iconv_close(converter);
    free(source->text);
    source->text = converted;
    if (!converted)
        return OUT_OF_MEMORY(source->path);
    source->bytes = (size_t)(out - converted);
    return done ? ANAX_OK : REFUSE("%s: it is not valid %s", source->path, encoding);
}

/* NULL if the text is not UTF-16. Without a mark, the zero bytes of ASCII give it away. */
static const char *utf16_kind(const struct source *source)
{
    const unsigned char *start = (const unsigned char *)source->text;

    if (source->bytes < 4)
        return NULL;
    if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1] && !start[3]))
        return "UTF-16LE";
    if ((start[0] == 0xfe && start[1] == 0xff) || (start[1] && !start[0] && !start[2]))
        return "UTF-16BE";
    return NULL;
}

/* Drops byte order marks, and makes line ends and the no-break spaces of web pages plain. */
static void simplify(struct source *source)
{
    static const char special[] = "\r\xc2\xef\x1a";
    char *out = source->text + strcspn(source->text, special);

    for (const char *in = out; *in;) {
        if (*in == '\r') {
            in += strspn(in, "\r") == 2 && in[2] == '\n' ? 2 : 1;
            if (*in != '\n')
                *out++ = '\n';
        } else if (strncmp(in, "\xc2\xa0", 2) == 0) {
            *out++ = ' ';
            in += 2;
        } else if (strncmp(in, "\xef\xbb\xbf", 3) == 0) {
            in += 3;
        } else if (strcmp(in, "\x1a") == 0) {
            in++;
        } else {
            const size_t plain = 1 + strcspn(in + 1, special);
            memmove(out, in, plain);
            out += plain;
            in += plain;
        }
    }
    *out = '\0';
    source->bytes = (size_t)(out - source->text);
}

static anax_status decode(struct source *source)
{
    if (source->bytes >= 2 && memcmp(source->text, "\x1f\x8b", 2) == 0)
        TRY(decompress(source));
    const char *encoding = utf16_kind(source);
    if (encoding)
        TRY(convert_from(source, encoding));

    source->text[source->bytes] = '\0';
    if (strlen(source->text) < source->bytes) {
        int line = 1;
        for (const char *at = source->text; *at; at++)
            line += *at == '\n';
        return REFUSE_AT(source, line, "there is a zero byte, so this is not text or gzipped text");
    }
    simplify(source);
    source->rest = source->text;
    return ANAX_OK;
}

anax_status source_open(struct source *source, const char *path)
{
    const bool is_input = strcmp(path, "-") == 0;
    const int fd = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);

    *source = (struct source){.path = is_input ? "standard input" : path};
    if (fd < 0)
        return REFUSE("%s: %s", path, strerror(errno));
    const anax_status status = read_all(source, fd);
    if (!is_input)
        close(fd);
    return status == ANAX_OK ? decode(source) : status;
}

anax_status source_from_memory(struct source *source, const char *name, const void *data,
                               size_t bytes)
{
    size_t capacity = 0;

    *source = (struct source){.path = name};
    TRY(make_room(source, &capacity, bytes));
    memcpy(source->text, data, bytes);
    source->bytes = bytes;
    return decode(source);
}

void source_close(struct source *source)
{
    while (source->kept) {
        struct kept_text *kept = source->kept;
        source->kept = kept->next;
        free(kept);
    }
    free(source->text);
}

static char *trim(char *text)
{
    char *end = text + strlen(text);

    while (end > text && (end[-1] == ' ' || end[-1] == '\t'))
        *--end = '\0';
    return text + strspn(text, " \t");
}

/* A spreadsheet's error value starts no comment, or its row would vanish unnoticed. */
static char *find_comment(char *line)
{
    static const char *const values[] = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#DIV/0!"};
    char *mark = strchrnul(line, '#');

    for (size_t i = 0; *mark && i < LENGTH(values); i++)
        if (strncmp(mark, values[i], strlen(values[i])) == 0)
            return mark + strlen(mark);
    return mark;
}

char *source_next_line(struct source *source)
{
    while (*source->rest) {
        char *line = source->rest;
        char *end = strchrnul(line, '\n');

        source->rest = end + (*end != '\0');
        source->line++;
        *end = '\0';
        *find_comment(line) = '\0';
        line = trim(line);
        if (line[strspn(line, ".")] && strcmp(line, "\xe2\x80\xa6") != 0)
            return line;
    }
    return NULL;
}

char *source_keep(struct source *source, const char *text)
{
    const size_t bytes = strlen(text) + 1;

    if (!source->kept || source->kept->left < bytes) {
        const size_t room = MAX(bytes, KEPT_BYTES);
        struct kept_text *kept = malloc(sizeof *kept + room);
        if (!kept)
            return NULL;
        kept->next = source->kept;
        kept->left = room;
        source->kept = kept;
    }
    source->kept->left -= bytes;
    return memcpy(source->kept->chars + source->kept->left, text, bytes);
}

char *trim_field(char *text)
{
    text = trim(text);

    const size_t length = strlen(text);
    if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return trim(text + 1);
}

bool read_whole_number(const char *text, int *number)
{
    int64_t value = 0;

    if (!*text)
        return false;
    for (; *text; text++) {
        value = value * 10 + (*text - '0');
        if (*text < '0' || *text > '9' || value > INT_MAX)
            return false;
    }
    *number = (int)value;
    return true;
}

anax_status grow_array(void *array, int count, size_t item_bytes)
{
    void *items;

    if (count & (count - 1))
        return ANAX_OK;
    if (count >= ANAX_MAX_LINKS)
        return REFUSE("there are more entries than the limit of %d", ANAX_MAX_LINKS);
    memcpy(&items, array, sizeof items);
    items = realloc(items, (size_t)MAX(2 * count, 1) * item_bytes);
    if (!items)
        return OUT_OF_MEMORY("the entries of a file");
    memcpy(array, &items, sizeof items);
    return ANAX_OK;
}
