#include "tools/package/archive.h"

/* A package's files and its manifest. */
enum { MOST_MEMBERS = MOST_PACKAGE_FILES + 1 };

struct member *members_find(const struct members *members, const char *path)
{
    for (size_t i = 0; i < members->count; i++)
        if (strcmp(members->items[i].path, path) == 0)
            return &members->items[i];
    return NULL;
}

/* A refused path may hold anything, such as commands to a terminal. */
static struct path printable(const char *path)
{
    struct path shown = path_of("%.80s", path);
    for (char *letter = shown.chars; *letter; letter++)
        if (*letter < ' ' || *letter > '~')
            *letter = '?';
    return shown;
}

static anax_status check_room(struct members *members, const char *path, size_t bytes)
{
    TRY(error_in(printable(path).chars, check_member_path(path)));
    if (members_find(members, path))
        return REFUSE("it holds %s twice", path);
    if (members->count == MOST_MEMBERS || bytes > MOST_PACKAGE_BYTES - members->bytes)
        return REFUSE("it is too large: a package may hold %d files and %zu MiB",
                      MOST_PACKAGE_FILES, MOST_PACKAGE_BYTES / MIB);
    if (!members->items)
        members->items = calloc(MOST_MEMBERS, sizeof *members->items);
    return members->items ? ANAX_OK : OUT_OF_MEMORY("a package");
}

anax_status members_add(struct members *members, const char *path, struct bytes content)
{
    const anax_status status = check_room(members, path, content.size);
    if (status != ANAX_OK) {
        free(content.data);
        return status;
    }
    struct member *member = &members->items[members->count++];
    memcpy(member->path, path, strlen(path) + 1);
    member->content = content;
    members->bytes += content.size;
    return ANAX_OK;
}

void members_free(struct members *members)
{
    for (size_t i = 0; i < members->count; i++)
        free(members->items[i].content.data);
    free(members->items);
    *members = (struct members){0};
}

#ifdef ANAX_HAVE_ARCHIVE
#include <archive.h>
#include <archive_entry.h>

static const char *complaint_of(struct archive *archive)
{
    const char *text = archive_error_string(archive);
    return text ? text : "it ends too early";
}

#define DAMAGED(reader) REFUSE("its archive is damaged: %s", complaint_of(reader))

static anax_status read_member(struct archive *reader, struct archive_entry *entry,
                               struct members *members)
{
    const char *path = archive_entry_pathname(entry);
    if (!path)
        return REFUSE("its archive has a file without a name");
    if (archive_entry_symlink(entry) || archive_entry_hardlink(entry))
        return REFUSE("%s is a link, which could lead out of the package's folder",
                      printable(path).chars);
    if (archive_entry_filetype(entry) != AE_IFREG)
        return REFUSE("%s is not a regular file", printable(path).chars);
    struct bytes content = {.size = (size_t)archive_entry_size(entry)};
    TRY(check_room(members, path, content.size));
    content.data = calloc(content.size + 1, 1);
    if (!content.data)
        return OUT_OF_MEMORY(path);
    TRY(members_add(members, path, content));
    return archive_read_data(reader, content.data, content.size) == (la_ssize_t)content.size
               ? ANAX_OK
               : DAMAGED(reader);
}

static anax_status read_members(struct archive *reader, struct bytes archive,
                                struct members *members)
{
    /* Anything short of ARCHIVE_OK would have libarchive start a program. */
    if (archive_read_support_filter_gzip(reader) != ARCHIVE_OK)
        return FAIL(ANAX_ERR_UNSUPPORTED, "this libarchive was built without zlib");
    if (archive_read_support_format_tar(reader) != ARCHIVE_OK ||
        archive_read_open_memory(reader, archive.data, archive.size) != ARCHIVE_OK)
        return DAMAGED(reader);
    if (archive_filter_count(reader) != 2)
        return REFUSE("its archive must be gzipped just once");
    for (;;) {
        struct archive_entry *entry;
        const int result = archive_read_next_header(reader, &entry);
        if (result != ARCHIVE_OK)
            return result == ARCHIVE_EOF ? ANAX_OK : DAMAGED(reader);
        TRY(read_member(reader, entry, members));
        /* Extended headers unpack to bytes too, and belong to no file. */
        if ((size_t)archive_filter_bytes(reader, 0) > members->bytes + 4 * MIB)
            return REFUSE("it is too large: its archive has over 4 MiB of headers");
    }
}

anax_status tar_read(struct bytes archive, struct members *members)
{
    struct archive *reader = archive_read_new();
    if (!reader)
        return OUT_OF_MEMORY("an archive");
    const anax_status status = read_members(reader, archive, members);
    archive_read_free(reader);
    return status;
}

static bool write_member(struct archive *writer, const char *path, struct bytes content)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)content.size);
    const bool is_written =
        archive_write_header(writer, entry) == ARCHIVE_OK &&
        archive_write_data(writer, content.data, content.size) == (la_ssize_t)content.size;
    archive_entry_free(entry);
    return is_written;
}

static anax_status write_members(const struct members *members, const char *folder, FILE *to)
{
    struct archive *writer = archive_write_new();
    if (!writer)
        return OUT_OF_MEMORY("an archive");
    bool is_well = archive_write_add_filter_gzip(writer) == ARCHIVE_OK &&
                   archive_write_set_filter_option(writer, NULL, "timestamp", NULL) == ARCHIVE_OK &&
                   archive_write_set_format_pax_restricted(writer) == ARCHIVE_OK &&
                   archive_write_set_bytes_in_last_block(writer, 1) == ARCHIVE_OK &&
                   archive_write_open_FILE(writer, to) == ARCHIVE_OK;
    for (size_t i = 0; i < members->count && is_well; i++) {
        const struct member *member = &members->items[i];
        if (has_prefix(member->path, folder))
            is_well = write_member(writer, member->path + strlen(folder), member->content);
    }
    const anax_status status =
        is_well && archive_write_close(writer) == ARCHIVE_OK
            ? ANAX_OK
            : FAIL(ANAX_ERR_SYSTEM, "could not make an archive: %s", complaint_of(writer));
    archive_write_free(writer);
    return status;
}

anax_status tar_write(const struct members *members, const char *folder, struct bytes *archive)
{
    struct draft draft;
    *archive = (struct bytes){0};
    TRY(draft_open(&draft));
    const anax_status status = write_members(members, folder, draft.stream);
    const anax_status closed = draft_close(&draft);
    *archive = draft.content;
    return status == ANAX_OK ? closed : status;
}
#else
#define NO_LIBARCHIVE                                                                              \
    FAIL(ANAX_ERR_UNSUPPORTED, "this build of Anax has no libarchive, which packages need")

anax_status tar_read(struct bytes archive, struct members *members)
{
    (void)archive, (void)members;
    return NO_LIBARCHIVE;
}

anax_status tar_write(const struct members *members, const char *folder, struct bytes *archive)
{
    (void)members, (void)folder;
    *archive = (struct bytes){0};
    return NO_LIBARCHIVE;
}
#endif
