/* The journals of a folder: their processes, clocks, communicators and memory. */
#include "tools/recording/journals.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Keys that mean the same in every process. */
#define ANY_PROCESS RECORDED_NONE

anax_status journal_next_chunk(struct unread *chunks, uint64_t *stream, struct unread *words)
{
    uint64_t count;
    TRY(take_value(chunks, stream));
    TRY(take_value(chunks, &count));
    *words =
        (struct unread){unread_take(chunks, count, sizeof(uint32_t)), count * sizeof(uint32_t)};
    return words->next ? ANAX_OK : DAMAGED("a chunk runs past the end");
}

anax_status journal_next_item(struct unread *words, struct journal_item *item, bool *has_item)
{
    uint32_t word = 0;
    if (words->bytes)
        memcpy(&word, unread_take(words, 1, sizeof word), sizeof word);
    *has_item = word != 0;
    *item =
        (struct journal_item){word >> (SLOT_BITS + TICK_BITS), (word >> TICK_BITS) % JOURNAL_SLOTS,
                              .ticks = word % (1U << TICK_BITS)};
    if (item->tag != JOURNAL_ESCAPE)
        return ANAX_OK;
    item->values = (struct unread){unread_take(words, item->ticks, sizeof(uint64_t)),
                                   item->ticks * sizeof(uint64_t)};
    return item->values.next ? ANAX_OK : DAMAGED("an entry runs past its chunk");
}

static anax_status find_key(struct library *library, uint32_t process, enum journal_escape kind,
                            uint64_t key, uint32_t **index)
{
    return names_find(&library->keys, key, (uint64_t)kind << 32 | process, index);
}

anax_status library_find(struct library *library, uint32_t process, enum journal_escape kind,
                         uint64_t key, const struct announced **announced)
{
    uint32_t *index;
    TRY(find_key(library, kind == JOURNAL_COMM ? ANY_PROCESS : process, kind, key, &index));
    *announced = *index == RECORDED_NONE ? NULL : &library->announced[*index];
    return ANAX_OK;
}

static anax_status library_add(struct library *library, uint32_t process, enum journal_escape kind,
                               uint64_t key, struct announced announced)
{
    uint32_t *index;
    TRY(RESERVE_ITEMS(library->announced, library->announced_capacity,
                      library->announced_count + 1));
    TRY(find_key(library, process, kind, key, &index));
    *index = (uint32_t)library->announced_count++;
    library->announced[*index] = announced;
    return ANAX_OK;
}

static anax_status add_comm(struct library *library, const struct journal_comm *head,
                            struct unread values, uint32_t *index)
{
    anax_recording *recording = library->scribe.recording;
    TRY(recording_add_comm(recording, (int)head->size, head->post_limit, index));
    struct recorded_comm *comm = &recording->comms[*index];
    memcpy(comm->domain_of_rank[0], values.next + sizeof *head, values.bytes - sizeof *head);
    for (int layer = 0; layer < RECORDED_LAYERS; layer++)
        for (int rank = 0; rank < comm->size; rank++)
            comm->domains[layer] += comm->domain_of_rank[layer][rank] == comm->domains[layer];
    comm->remote_post_limit = comm->domains[ANAX_LAYER_HOST] > 1 ? head->remote_post_limit : 0;
    return library_add(library, ANY_PROCESS, JOURNAL_COMM, head->key,
                       (struct announced){values, *index});
}

static anax_status read_comm_head(struct unread values, struct journal_comm *head)
{
    const void *bytes = unread_take(&values, 1, sizeof *head);
    if (bytes)
        memcpy(head, bytes, sizeof *head);
    if (!bytes || head->size > MOST_RECORDED_RANKS || head->rank >= head->size ||
        values.bytes != head->size * JOURNAL_LAYERS * sizeof(int32_t))
        return DAMAGED("a communicator is malformed");
    return ANAX_OK;
}

static anax_status learn_comm(struct library *library, struct journal *journal,
                              struct unread values)
{
    struct journal_comm head;
    const struct announced *known;
    TRY(read_comm_head(values, &head));
    TRY(library_find(library, journal->process, JOURNAL_COMM, head.key, &known));
    uint32_t index = known ? known->index : RECORDED_NONE;
    if (!known)
        TRY(add_comm(library, &head, values, &index));
    struct recorded_comm *comm = &library->scribe.recording->comms[index];
    if (head.size != (uint64_t)comm->size)
        return DAMAGED("processes differ on the size of a communicator");
    if (comm->process_of_rank[head.rank] != RECORDED_NONE &&
        comm->process_of_rank[head.rank] != journal->process)
        return REFUSE("another journal is of the same rank; is one a copy?");
    comm->process_of_rank[head.rank] = journal->process;
    return ANAX_OK;
}

/* It is filed by its name too, for the whole job. The owner's word counts most there. */
static anax_status learn_region(struct library *library, uint32_t process, struct unread values)
{
    const struct announced announced = {values, process}, *known;
    struct journal_region region;
    memcpy(&region, values.next, sizeof region);
    TRY(library_add(library, process, JOURNAL_REGION, region.key, announced));
    TRY(library_find(library, ANY_PROCESS, JOURNAL_REGION, region.name, &known));
    if (known && !region.is_own)
        return ANAX_OK;
    return library_add(library, ANY_PROCESS, JOURNAL_REGION, region.name, announced);
}

static anax_status learn(struct library *library, struct journal *journal,
                         const struct journal_item *item)
{
    struct unread values = item->values;
    uint64_t key;
    const char *text;
    if (item->slot == JOURNAL_COMM)
        return learn_comm(library, journal, values);
    if (item->slot == JOURNAL_REGION && values.bytes == sizeof(struct journal_region))
        return learn_region(library, journal->process, values);
    if (item->slot != JOURNAL_TEXT)
        return DAMAGED("an announcement is malformed");
    TRY(take_value(&values, &key));
    TRY(take_text(values, &text));
    return library_add(library, journal->process, JOURNAL_TEXT, key,
                       (struct announced){item->values, journal->process});
}

static anax_status note_rank(struct library *library, struct journal *journal,
                             const struct journal_item *item)
{
    (void)library;
    struct journal_comm head;
    if (item->slot != JOURNAL_COMM || journal->rank >= 0)
        return ANAX_OK;
    TRY(read_comm_head(item->values, &head));
    journal->rank = (int)head.rank;
    return ANAX_OK;
}

typedef anax_status (*announcement_reader)(struct library *library, struct journal *journal,
                                           const struct journal_item *item);

static anax_status read_announcements(struct library *library, struct journal *journal,
                                      announcement_reader reader)
{
    for (struct unread chunks = journal->chunks, words; chunks.bytes;) {
        uint64_t stream;
        TRY(journal_next_chunk(&chunks, &stream, &words));
        for (bool has_item = stream == 0; has_item;) {
            struct journal_item item;
            TRY(journal_next_item(&words, &item, &has_item));
            if (has_item && item.tag != JOURNAL_ESCAPE)
                return DAMAGED("a task is among the announcements");
            if (has_item)
                TRY(reader(library, journal, &item));
        }
    }
    return ANAX_OK;
}

/* Leaves `header` NULL for a process that was killed before it had written one. */
static anax_status open_journal(int folder, struct journal *journal)
{
    static const char blank[sizeof JOURNAL_MAGIC];
    TRY(file_map(folder, journal->name, &journal->contents));
    const struct journal_header *header = (const void *)journal->contents.next;
    const size_t bytes = journal->contents.bytes;
    if (bytes == 0 || (bytes == sizeof *header && memcmp(header->magic, blank, sizeof blank) == 0))
        return ANAX_OK;
    if (memcmp(header->magic, JOURNAL_MAGIC, MIN(bytes, sizeof header->magic)) != 0)
        return REFUSE("it is not a journal");
    if (bytes >= sizeof *header && header->version != JOURNAL_VERSION)
        return FAIL(ANAX_ERR_UNSUPPORTED, "it has version %u of the format, but this Anax reads %d",
                    header->version, JOURNAL_VERSION);
    const uint64_t used = bytes < sizeof *header ? UINT64_MAX : header->bytes;
    if (used > bytes)
        return REFUSE("it is cut short");
    if (used < sizeof *header || header->host[sizeof header->host - 1])
        return DAMAGED("its header is malformed");
    journal->header = header;
    journal->chunks = (struct unread){(const char *)(header + 1), used - sizeof *header};
    return read_announcements(NULL, journal, note_rank);
}

/* Journals on one clock share one mapping, so that it keeps the order of their events exactly.
 * Hosts are lined up by their wall clocks. */
static void set_clock(struct journal *journal, const struct journal *all, size_t count)
{
    const struct journal_header *first = journal->header;
    struct journal_moment last = first->later;
    uint64_t earliest = first->wall_clock;
    for (const struct journal *other = all; other < all + count; other++) {
        const struct journal_header *header = other->header;
        earliest = MIN(earliest, header->wall_clock);
        if (memcmp(header->clock, first->clock, sizeof first->clock) != 0)
            continue;
        first = header->opened.ticks < first->opened.ticks ? header : first;
        const struct journal_moment latest =
            header->exited.nanoseconds ? header->exited : header->later;
        last = latest.ticks > last.ticks ? latest : last;
    }
    journal->first_tick = first->opened.ticks;
    journal->start = first->wall_clock - earliest;
    journal->rate = (double)(last.nanoseconds - first->opened.nanoseconds) /
                    (double)MAX(last.ticks - first->opened.ticks, 1);
}

static anax_status add_process(struct library *library, struct journal *journal)
{
    anax_recording *recording = library->scribe.recording;
    const struct journal_header *header = journal->header;
    struct recorded_process process = {.pid = header->pid,
                                       .rank = journal->rank,
                                       .dropped = header->dropped,
                                       .has_exited = header->exited.nanoseconds != 0};
    TRY(recording_add_text(recording, header->host, &process.host_name));
    TRY(recording_add_process(recording, process, &journal->process));
    return read_announcements(library, journal, learn);
}

static anax_status find_owner(struct library *library, struct recorded_memory *memory)
{
    const struct announced *announced, *comm;
    struct journal_region region;
    TRY(library_find(library, ANY_PROCESS, JOURNAL_REGION, memory->name, &announced));
    if (!announced)
        return DAMAGED("a task names unknown memory");
    memcpy(&region, announced->values.next, sizeof region);
    if (region.is_own)
        memory->process = announced->index;
    TRY(library_find(library, ANY_PROCESS, JOURNAL_COMM, region.comm, &comm));
    if (memory->kind != RECORDED_WINDOW || !comm)
        return ANAX_OK;
    const struct recorded_comm *ranks = &library->scribe.recording->comms[comm->index];
    if (memory->rank >= ranks->size)
        return DAMAGED("a window has more parts than ranks");
    memory->kind = region.name == region.comm ? RECORDED_SCRATCH : RECORDED_WINDOW;
    memory->comm = comm->index;
    memory->process = ranks->process_of_rank[memory->rank];
    return ANAX_OK;
}

/* Processes without a rank come last. */
static int compare_journals(const void *a, const void *b)
{
    const struct journal *x = a, *y = b;
    const unsigned first = (unsigned)x->rank, second = (unsigned)y->rank;
    return first != second ? (first > second) - (first < second) : strcmp(x->name, y->name);
}

static anax_status merge(struct library *library, struct journal *journals, size_t count)
{
    anax_recording *recording = library->scribe.recording;
    qsort(journals, count, sizeof *journals, compare_journals);
    for (struct journal *journal = journals; journal < journals + count; journal++) {
        set_clock(journal, journals, count);
        TRY(error_in(journal->name, add_process(library, journal)));
    }
    for (const struct journal *journal = journals; journal < journals + count; journal++)
        TRY(error_in(journal->name, journal_replay(library, journal)));
    for (uint32_t i = 0; i < recording->memory_count; i++) {
        struct recorded_memory *memory = &recording->memories[i];
        if (memory->kind == RECORDED_WINDOW || memory->kind == RECORDED_SHAREABLE)
            TRY(find_owner(library, memory));
    }
    recording_seal(recording);
    return ANAX_OK;
}

static int is_journal(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && strcmp(suffix, JOURNAL_SUFFIX) == 0 && entry->d_name[0] != '.';
}

static anax_status read_entries(int folder, struct dirent **entries, size_t entry_count,
                                anax_recording *recording)
{
    struct journal *journals = calloc(entry_count + 1, sizeof *journals);
    if (!journals)
        return OUT_OF_MEMORY("the journals");
    size_t count = 0;
    anax_status status = ANAX_OK;
    for (size_t i = 0; i < entry_count && status == ANAX_OK; i++) {
        struct journal *journal = &journals[count];
        *journal = (struct journal){entries[i]->d_name, .rank = -1};
        status = error_in(journal->name, open_journal(folder, journal));
        if (journal->header)
            count++;
        else
            file_unmap(journal->contents);
    }
    struct library library = {.scribe.recording = recording};
    if (status == ANAX_OK)
        status = count ? merge(&library, journals, count)
                       : REFUSE("no process has recorded anything there");
    scribe_free(&library.scribe);
    names_free(&library.keys);
    free(library.announced);
    for (size_t i = 0; i < count; i++)
        file_unmap(journals[i].contents);
    free(journals);
    return status;
}

anax_status journals_read(const char *folder, anax_recording *recording)
{
    struct dirent **entries;
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int count = fd < 0 ? -1 : scandirat(fd, ".", &entries, is_journal, NULL);
    const anax_status status =
        count < 0 ? FAIL_ERRNO("list it") : read_entries(fd, entries, (size_t)count, recording);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    if (count >= 0)
        free((void *)entries);
    if (fd >= 0)
        close(fd);
    return status;
}
