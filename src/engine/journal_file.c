#include "engine/journal_file.h"

#include "base/hash.h"
#include "base/log.h"
#include "transport/shm/segment.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define DEFAULT_LIMIT (64 * MIB)
#define LEAST_LIMIT (4 * KIB)
#define MOST_LIMIT (1024 * GIB)

/* A stream's chunks double, so that one with few tasks wastes little. */
#define FIRST_CHUNK_BYTES ((size_t)512)
#define LAST_CHUNK_BYTES (128 * KIB)

/* Enough to tell the rate of the ticks within 0.1%, should the process never exit. */
#define CALIBRATION (100 * MICROSECOND)

enum { LONGEST_TEXT = 4096 };

atomic_bool is_journaling;
bool journal_has_counter;

static struct journal {
    pthread_mutex_t file_mutex, announcement_mutex; /* the first is taken last */
    bool was_tried;
    atomic_bool is_full;
    int fd;
    size_t limit;
    struct journal_header *header; /* the whole limit is mapped from here */
    struct sheet announcements;
    void *announced; /* a search tree of struct announcement */
} journal = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, .fd = -1};

static void read_line(const char *path, char *line, size_t room)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? 0 : read(fd, line, room - 1);
    line[MAX(length, 0)] = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
}

/* The kernel uses the counter only if it has found it sound. */
static bool is_counter_sound(void)
{
    char source[32];
    read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
              sizeof source);
    return strcmp(source, "tsc") == 0 || strcmp(source, "arch_sys_counter") == 0;
}

/* The best of a few tries, since the thread may be interrupted between two clocks. */
static struct journal_moment read_moment(void)
{
    struct journal_moment best = {0};
    uint64_t least_doubt = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        const uint64_t before = journal_ticks(), nanoseconds = clock_now();
        const uint64_t doubt = journal_ticks() - before;
        if (doubt < least_doubt)
            best = (struct journal_moment){before + doubt / 2, nanoseconds};
        least_doubt = MIN(least_doubt, doubt);
    }
    return best;
}

static void write_header(struct journal_header *header)
{
    struct timespec wall;
    journal_has_counter = is_counter_sound();
    header->version = JOURNAL_VERSION;
    header->pid = getpid();
    gethostname(header->host, sizeof header->host - 1);
    header->clock[0] = journal_has_counter ? 'c' : 'n';
    read_line("/proc/sys/kernel/random/boot_id", header->clock + 1, sizeof header->clock - 1);
    header->opened = read_moment();
    clock_gettime(CLOCK_REALTIME, &wall);
    header->wall_clock = (uint64_t)wall.tv_sec * SECOND + (uint64_t)wall.tv_nsec;
    do
        header->later = read_moment();
    while (header->later.nanoseconds < header->opened.nanoseconds + CALIBRATION);
    store_relaxed(&header->bytes, sizeof *header);
    atomic_signal_fence(memory_order_release);
    memcpy(header->magic, JOURNAL_MAGIC, sizeof header->magic);
}

static size_t read_limit(void)
{
    static const char units[] = "KMG";
    const char *text = getenv("ANAX_RECORD_LIMIT");
    if (!text || !*text)
        return DEFAULT_LIMIT;
    char *rest;
    const unsigned long long number = strtoull(text, &rest, 10);
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    const int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (!rest[unit != NULL] && number <= MOST_LIMIT >> shift && number << shift >= LEAST_LIMIT)
        return (size_t)number << shift;
    LOG(LOG_WARN, "ANAX_RECORD_LIMIT is '%s', but must be a size from 4K to 1024G; using 64M",
        text);
    return DEFAULT_LIMIT;
}

/* Blocks are allocated beforehand, since a store into a mapping has no way to report a full disk.
 */
static bool extend_file(size_t from, size_t bytes)
{
    if (bytes > journal.limit - from) {
        errno = EFBIG;
        return false;
    }
    do
        errno = posix_fallocate(journal.fd, (off_t)from, (off_t)bytes);
    while (errno == EINTR);
    return errno == 0;
}

static anax_status create_file(const char *folder)
{
    char path[PATH_MAX + 1];
    struct rlimit most; /* past it, a write would raise SIGXFSZ */
    journal.limit = read_limit();
    if (getrlimit(RLIMIT_FSIZE, &most) == 0)
        journal.limit = MIN(journal.limit, most.rlim_cur);
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FAIL_ERRNO("make the folder");
    if (snprintf(path, sizeof path, "%s/%d-XXXXXX" JOURNAL_SUFFIX, folder, getpid()) >= PATH_MAX)
        return REFUSE("its name is too long");
    journal.fd = OPEN_DESCRIPTOR(mkostemps(path, sizeof JOURNAL_SUFFIX - 1, O_CLOEXEC));
    if (journal.fd < 0)
        return FAIL_ERRNO("create a file there");
    void *mapping =
        extend_file(0, sizeof *journal.header)
            ? mmap(NULL, journal.limit, PROT_READ | PROT_WRITE, MAP_SHARED, journal.fd, 0)
            : MAP_FAILED;
    if (mapping == MAP_FAILED) {
        const anax_status status = FAIL_ERRNO("map a file there");
        descriptor_close(&journal.fd);
        unlink(path);
        return status;
    }
    madvise(mapping, journal.limit, MADV_DONTDUMP);
    write_header(mapping);
    journal.header = mapping;
    return ANAX_OK;
}

bool journal_file_open(void)
{
    pthread_mutex_lock(&journal.file_mutex);
    const char *folder = journal.was_tried ? NULL : secure_getenv("ANAX_RECORD");
    journal.was_tried = true;
    if (folder) {
        struct failure before; /* the task at hand may be about to report it */
        failure_capture(&before, ANAX_OK);
        if (create_file(folder) != ANAX_OK)
            LOG(LOG_WARN, "nothing is recorded in '%s' (ANAX_RECORD): %s", folder,
                anax_last_error());
        failure_raise(&before);
    }
    const bool is_open = journal.header != NULL;
    pthread_mutex_unlock(&journal.file_mutex);
    return is_open;
}

/* Whole pages only: the neighbours may be in use. */
static void advise_on_chunk(struct journal_chunk *chunk, size_t bytes, int advice)
{
    const size_t head = -(uintptr_t)chunk % PAGE_BYTES;
    if (bytes >= head + PAGE_BYTES)
        madvise((char *)chunk + head, (bytes - head) / PAGE_BYTES * PAGE_BYTES, advice);
}

static struct journal_chunk *add_chunk(uint64_t stream, size_t least_bytes, size_t wanted_bytes)
{
    struct journal_chunk *chunk = NULL;
    pthread_mutex_lock(&journal.file_mutex);
    const size_t used = load_relaxed(&journal.header->bytes);
    const size_t spare = (journal.limit - used) / sizeof *chunk * sizeof *chunk;
    const size_t bytes = MAX(least_bytes, MIN(wanted_bytes, spare));
    if (!load_relaxed(&journal.is_full) && extend_file(used, bytes)) {
        chunk = (struct journal_chunk *)((char *)journal.header + used);
        *chunk = (struct journal_chunk){stream, (bytes - sizeof *chunk) / sizeof(uint32_t)};
        store_release(&journal.header->bytes, used + bytes);
    } else if (!atomic_exchange(&journal.is_full, true)) {
        LOG(LOG_WARN, "the recording of process %d stops at %zu bytes: %s", getpid(), used,
            errno == EFBIG ? "raise ANAX_RECORD_LIMIT to keep more" : "the file cannot grow");
    }
    pthread_mutex_unlock(&journal.file_mutex);
    return chunk;
}

static size_t chunk_bytes(const struct journal_chunk *chunk)
{
    return sizeof *chunk + chunk->words * sizeof(uint32_t);
}

bool sheet_turn(struct sheet *sheet, size_t words)
{
    struct journal_chunk *old = sheet->chunk;
    sheet->end = sheet->next;
    if (load_relaxed(&journal.is_full))
        return false;
    struct journal_chunk *chunk =
        add_chunk(sheet->stream, round_up(sizeof *chunk + words * sizeof(uint32_t), sizeof *chunk),
                  old ? MIN(2 * chunk_bytes(old), LAST_CHUNK_BYTES) : FIRST_CHUNK_BYTES);
    if (!chunk)
        return false;
    if (old) /* the file keeps it */
        advise_on_chunk(old, chunk_bytes(old), MADV_DONTNEED);
    advise_on_chunk(chunk, chunk_bytes(chunk), MADV_POPULATE_WRITE);
    sheet->chunk = chunk;
    sheet->next = (_Atomic uint32_t *)(chunk + 1);
    sheet->end = sheet->next + chunk->words;
    return true;
}

void journal_count_dropped(void)
{
    atomic_fetch_add_explicit(&journal.header->dropped, 1, memory_order_relaxed);
}

void *sheet_begin_escape(struct sheet *sheet, size_t values)
{
    /* No file has room for more values than a word can count. */
    const size_t words = values >> TICK_BITS ? MOST_LIMIT : 1 + 2 * values;
    if ((size_t)(sheet->end - sheet->next) < words && !sheet_turn(sheet, words))
        return NULL;
    return (void *)(sheet->next + 1);
}

void sheet_finish_escape(struct sheet *sheet, enum journal_escape kind, size_t values)
{
    store_release(sheet->next, journal_word(JOURNAL_ESCAPE, kind, values));
    sheet->next += 1 + 2 * values;
}

void sheet_escape(struct sheet *sheet, enum journal_escape kind, uint64_t value, const char *text)
{
    const size_t length = text ? strnlen(text, LONGEST_TEXT) : 0;
    const size_t values = text ? 2 + length / sizeof value : 1;
    char *to = sheet_begin_escape(sheet, values);
    if (!to)
        return;
    memcpy(to, &value, sizeof value);
    if (text)
        memcpy(to + sizeof value, text, length); /* the file is zeros */
    sheet_finish_escape(sheet, kind, values);
}

/* ---- Announcements ---- */

struct announcement {
    uint64_t kind, key, detail;
};

static int compare_announcements(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct announcement));
}

/* If it is new, the caller must write it and then call end_announcement. */
static bool begin_announcement(struct announcement wanted)
{
    if (load_relaxed(&journal.is_full))
        return false;
    pthread_mutex_lock(&journal.announcement_mutex);
    if (tfind(&wanted, &journal.announced, compare_announcements)) {
        pthread_mutex_unlock(&journal.announcement_mutex);
        return false;
    }
    /* Without memory it is only announced again. */
    struct announcement *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = wanted;
        if (!tsearch(kept, &journal.announced, compare_announcements))
            free(kept);
    }
    return true;
}

static void end_announcement(void)
{
    pthread_mutex_unlock(&journal.announcement_mutex);
}

void journal_announce_text(const char *text)
{
    if (!text || !begin_announcement((struct announcement){JOURNAL_TEXT, (uintptr_t)text, 0}))
        return;
    sheet_escape(&journal.announcements, JOURNAL_TEXT, (uintptr_t)text, text);
    end_announcement();
}

void journal_announce_comm(const anax_comm *comm)
{
    if (!comm || !begin_announcement((struct announcement){JOURNAL_COMM, comm->transport->job,
                                                           (uint64_t)comm->rank}))
        return;
    const struct journal_comm head = {comm->transport->job, (uint64_t)comm->rank,
                                      (uint64_t)comm->size, comm->post_limit,
                                      comm->remote_post_limit};
    const size_t layer_bytes = (size_t)comm->size * sizeof(int32_t);
    const size_t values = (sizeof head + JOURNAL_LAYERS * layer_bytes) / sizeof(uint64_t);
    char *to = sheet_begin_escape(&journal.announcements, values);
    if (to) {
        memcpy(to, &head, sizeof head);
        for (size_t layer = 0; layer < LAYERS; layer++)
            memcpy(to + sizeof head + layer * layer_bytes, comm->roster->domain_of_rank[layer],
                   layer_bytes);
        sheet_finish_escape(&journal.announcements, JOURNAL_COMM, values);
    }
    end_announcement();
    journal_announce_region(comm->scratch.region, comm->transport->job);
}

void journal_note_window(const struct region *window, uint64_t call)
{
    journal_announce_region(window, hash_word(window->job, call));
}

void journal_announce_region(const struct region *region, uint64_t name)
{
    if (!region || !begin_announcement((struct announcement){JOURNAL_REGION, region->id, 0}))
        return;
    const struct journal_region head = {
        .key = region->id,
        .bytes = region->bytes,
        .name = name,
        .comm = region->is_window ? region->job : 0,
        .is_own = region->is_lendable && !region->is_virtual &&
                  segment_of((struct region *)region)->fd >= 0,
    };
    void *to = sheet_begin_escape(&journal.announcements, sizeof head / sizeof(uint64_t));
    if (to) {
        memcpy(to, &head, sizeof head);
        sheet_finish_escape(&journal.announcements, JOURNAL_REGION, sizeof head / sizeof(uint64_t));
    }
    end_announcement();
}

/* ---- The life of the process ---- */

/* The child starts a file of its own. Pens that it has inherited write into nothing. */
static void forget_file(void)
{
    if (journal.header)
        (void)mmap(journal.header, journal.limit, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    journal = (struct journal){PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, .fd = -1};
}

/* Streams and notifies may be used before any communicator has read the settings. */
__attribute__((constructor)) static void begin_if_asked(void)
{
    const char *folder = secure_getenv("ANAX_RECORD");
    if (!folder || !*folder || atomic_exchange(&is_journaling, true))
        return;
    process_notice_forks();
    pthread_atfork(NULL, NULL, forget_file);
    atomic_fetch_add(&recorders, 1);
}

void journal_note_comm(const anax_comm *comm)
{
    begin_if_asked();
    if (load_relaxed(&is_journaling) && journal_file_open())
        journal_announce_comm(comm);
}

__attribute__((destructor)) static void note_exit(void)
{
    pthread_mutex_lock(&journal.file_mutex);
    if (journal.header)
        journal.header->exited = read_moment();
    pthread_mutex_unlock(&journal.file_mutex);
}
