/* A recording as one file: a header, the tables and the streams as they lie in memory, and a digest
 * of all that. Numbers are little-endian. */
#include "tools/recording/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "AnaxRec"

enum { VERSION = 1, DIGEST_BYTES = crypto_generichash_BYTES_MIN, TABLES = 4 };

struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t is_virtual, status, failure;
    uint32_t processes, comms, memories, streams, objects;
    uint32_t interned[TABLES];
};

/* The processes of its ranks follow, and then their domains. */
struct comm_header {
    uint64_t size, post_limit, remote_post_limit;
    int32_t domains[RECORDED_LAYERS];
};

/* Its words follow, and then its times. */
struct stream_header {
    uint32_t process;
    uint16_t is_queue, has_times;
    uint64_t tasks, words;
};

static struct interned *table_of(const anax_recording *recording, int index)
{
    const struct interned *const tables[TABLES] = {&recording->texts, &recording->operators,
                                                   &recording->layouts, &recording->shapes};
    return (struct interned *)tables[index];
}

/* ---- Saving ---- */

struct writer {
    crypto_generichash_state digest;
    FILE *file;
};

static void write_bytes(struct writer *writer, const void *bytes, size_t count)
{
    if (count == 0)
        return;
    crypto_generichash_update(&writer->digest, bytes, count);
    fwrite(bytes, 1, count, writer->file);
}

static void write_tables(struct writer *writer, const anax_recording *recording)
{
    for (int which = 0; which < TABLES; which++) {
        const struct interned *table = table_of(recording, which);
        for (uint32_t i = 0; i < table->count; i++) {
            const uint64_t length = interned_length(table, i);
            write_bytes(writer, &length, sizeof length);
            write_bytes(writer, interned_at(table, i), length);
        }
    }
    write_bytes(writer, recording->processes,
                recording->process_count * sizeof *recording->processes);
    write_bytes(writer, recording->memories + 1,
                (recording->memory_count - 1) * sizeof *recording->memories);
    for (uint32_t i = 0; i < recording->comm_count; i++) {
        const struct recorded_comm *comm = &recording->comms[i];
        struct comm_header header = {(uint64_t)comm->size, comm->post_limit,
                                     .remote_post_limit = comm->remote_post_limit};
        memcpy(header.domains, comm->domains, sizeof header.domains);
        write_bytes(writer, &header, sizeof header);
        write_bytes(writer, comm->process_of_rank,
                    header.size * (RECORDED_LAYERS + 1) * sizeof(int));
    }
}

static void write_recording(const anax_recording *recording, FILE *file)
{
    struct writer writer = {.file = file};
    struct file_header header = {MAGIC,
                                 VERSION,
                                 recording->is_virtual,
                                 recording->status,
                                 recording->failure,
                                 recording->process_count,
                                 recording->comm_count,
                                 recording->memory_count - 1,
                                 recording->stream_count,
                                 .objects = recording->object_count};
    for (int which = 0; which < TABLES; which++)
        header.interned[which] = table_of(recording, which)->count;
    crypto_generichash_init(&writer.digest, NULL, 0, DIGEST_BYTES);
    write_bytes(&writer, &header, sizeof header);
    write_tables(&writer, recording);
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        const struct recorded_stream *stream = &recording->streams[i];
        const struct stream_header head = {stream->process, stream->is_queue, stream->times != NULL,
                                           stream->task_count, stream->word_count};
        write_bytes(&writer, &head, sizeof head);
        write_bytes(&writer, stream->words, head.words * sizeof *stream->words);
        write_bytes(&writer, stream->times,
                    head.has_times ? head.tasks * sizeof *stream->times : 0);
    }
    unsigned char digest[DIGEST_BYTES];
    crypto_generichash_final(&writer.digest, digest, sizeof digest);
    fwrite(digest, 1, sizeof digest, file);
}

static anax_status write_draft(const anax_recording *recording, const char *draft, const char *path)
{
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return FAIL_ERRNO("create a file there");
    write_recording(recording, file);
    const bool is_written = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    if (fclose(file) == 0 && is_written && rename(draft, path) == 0)
        return ANAX_OK;
    const anax_status status = FAIL_ERRNO("write the recording");
    unlink(draft);
    return status;
}

static anax_status start_sodium(void)
{
    return sodium_init() < 0 ? FAIL(ANAX_ERR_SYSTEM, "libsodium could not start") : ANAX_OK;
}

anax_status anax_recording_save(const anax_recording *recording, const char *path)
{
    REQUIRE(recording);
    REQUIRE(path);
    TRY(start_sodium());
    /* Renaming would replace a device or a link itself, not what it leads to. */
    char resolved[PATH_MAX], draft[PATH_MAX + 16];
    struct stat old;
    if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
        return REFUSE("%s: it is not a regular file", path);
    const char *target = realpath(path, resolved) ? resolved : path;
    snprintf(draft, sizeof draft, "%s.%08x", target, randombytes_random());
    return error_in(path, write_draft(recording, draft, target));
}

/* ---- Loading ---- */

static anax_status read_items(struct unread *unread, void *to, uint64_t count, size_t item_bytes)
{
    const void *items = unread_take(unread, count, item_bytes);
    if (!items)
        return DAMAGED("a part runs past the end");
    memcpy(to, items, count * item_bytes);
    return ANAX_OK;
}

/* `array` is the address of the pointer that gets them. */
static anax_status read_array(struct unread *unread, void *array, size_t *capacity, uint64_t count,
                              size_t item_bytes)
{
    if (count > unread->bytes / item_bytes)
        return DAMAGED("a part runs past the end");
    if (count == 0)
        return ANAX_OK;
    void *items;
    TRY(enlarge_array(array, capacity, count, item_bytes));
    memcpy((void *)&items, array, sizeof items);
    return read_items(unread, items, count, item_bytes);
}

static anax_status read_interned(struct unread *unread, uint32_t count, struct interned *table)
{
    for (uint32_t i = 0, index; i < count; i++) {
        uint64_t length;
        TRY(read_items(unread, &length, 1, sizeof length));
        const void *bytes = unread_take(unread, length, 1);
        if (!bytes)
            return DAMAGED("a part runs past the end");
        TRY(intern(table, bytes, length, &index));
        if (index != i)
            return DAMAGED("a table holds an entry twice");
    }
    return ANAX_OK;
}

static anax_status read_comm(struct unread *unread, anax_recording *recording)
{
    struct comm_header header;
    uint32_t index;
    TRY(read_items(unread, &header, 1, sizeof header));
    if (header.size < 1 || header.size > MIN(MOST_RECORDED_RANKS, unread->bytes))
        return DAMAGED("a communicator has an impossible size");
    TRY(recording_add_comm(recording, (int)header.size, header.post_limit, &index));
    struct recorded_comm *comm = &recording->comms[index];
    comm->remote_post_limit = header.remote_post_limit;
    memcpy(comm->domains, header.domains, sizeof comm->domains);
    return read_items(unread, comm->process_of_rank, header.size * (RECORDED_LAYERS + 1),
                      sizeof(int));
}

static anax_status read_stream(struct unread *unread, anax_recording *recording)
{
    struct stream_header header;
    uint32_t index;
    TRY(read_items(unread, &header, 1, sizeof header));
    TRY(recording_add_stream(recording, header.process, header.is_queue, &index));
    struct recorded_stream *stream = &recording->streams[index];
    stream->task_count = header.tasks;
    stream->word_count = header.words;
    TRY(read_array(unread, (void *)&stream->words, &stream->word_capacity, header.words,
                   sizeof *stream->words));
    return read_array(unread, (void *)&stream->times, &stream->time_capacity,
                      header.has_times ? header.tasks : 0, sizeof *stream->times);
}

static anax_status read_parts(struct unread *unread, const struct file_header *header,
                              anax_recording *recording)
{
    uint32_t index;
    for (int which = 0; which < TABLES; which++)
        TRY(read_interned(unread, header->interned[which], table_of(recording, which)));
    for (uint32_t i = 0; i < header->processes; i++) {
        struct recorded_process process;
        TRY(read_items(unread, &process, 1, sizeof process));
        TRY(recording_add_process(recording, process, &index));
    }
    for (uint32_t i = 0; i < header->memories; i++) {
        struct recorded_memory memory;
        TRY(read_items(unread, &memory, 1, sizeof memory));
        TRY(recording_add_memory(recording, memory, &index));
    }
    for (uint32_t i = 0; i < header->comms; i++)
        TRY(read_comm(unread, recording));
    for (uint32_t i = 0; i < header->streams; i++)
        TRY(read_stream(unread, recording));
    return unread->bytes ? DAMAGED("something follows its last stream") : ANAX_OK;
}

static anax_status read_recording(struct unread unread, anax_recording *recording)
{
    struct file_header header;
    unsigned char digest[DIGEST_BYTES];
    if (unread.bytes < sizeof MAGIC || memcmp(unread.next, MAGIC, sizeof MAGIC) != 0)
        return REFUSE("it is not a recording; give a file from `anax run --record`, or the whole "
                      "folder that ANAX_RECORD named");
    if (unread.bytes < sizeof header + sizeof digest)
        return REFUSE("it is cut short");
    memcpy(&header, unread.next, sizeof header);
    if (header.version != VERSION)
        return FAIL(ANAX_ERR_UNSUPPORTED, "it has version %u of the format, but this Anax reads %d",
                    header.version, VERSION);
    TRY(start_sodium());
    unread.bytes -= sizeof digest;
    crypto_generichash(digest, sizeof digest, (const unsigned char *)unread.next, unread.bytes,
                       NULL, 0);
    if (memcmp(digest, unread.next + unread.bytes, sizeof digest) != 0)
        return REFUSE("it is cut short or damaged: its digest does not match");
    unread_take(&unread, 1, sizeof header);
    recording->is_virtual = header.is_virtual;
    recording->status = (anax_status)header.status;
    recording->failure = header.failure;
    recording->object_count = header.objects;
    return read_parts(&unread, &header, recording);
}

anax_status file_map(int folder, const char *name, struct unread *contents)
{
    struct stat file;
    const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_from_errno("open it");
        return ANAX_ERR_ARGUMENT;
    }
    anax_status status = ANAX_OK;
    *contents = (struct unread){"", 0};
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode)) {
        status = REFUSE("it is not a regular file");
    } else if (file.st_size > 0) {
        const void *start = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (start == MAP_FAILED)
            status = FAIL_ERRNO("map it");
        else
            *contents = (struct unread){start, (size_t)file.st_size};
    }
    close(fd);
    return status;
}

void file_unmap(struct unread contents)
{
    if (contents.bytes)
        munmap((void *)contents.next, contents.bytes);
}

static anax_status load(const char *path, anax_recording *recording)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode)) {
        TRY(journals_read(path, recording));
    } else {
        struct unread contents;
        TRY(file_map(AT_FDCWD, path, &contents));
        const anax_status status = read_recording(contents, recording);
        file_unmap(contents);
        TRY(status);
    }
    return recording_validate(recording);
}

anax_status anax_recording_load(const char *path, anax_recording **recording)
{
    REQUIRE(path);
    REQUIRE(recording);
    anax_recording *made;
    TRY(recording_create(&made));
    const anax_status status = load(path, made);
    if (status == ANAX_OK)
        *recording = made;
    else
        anax_recording_destroy(made);
    return error_in(path, status);
}
