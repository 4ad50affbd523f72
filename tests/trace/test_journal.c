/* Journals of real ranks, and saved recordings. The reference is what virtual ranks record, which
 * passes through no file. */
#include "engine/fixtures.h"

#include "engine/comm.h"
#include "engine/journal_format.h"
#include "tools/recording/packing.h"

#include <dirent.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 3, COUNT = 40000 };

static char folder[256];

static const char *path_of(const char *name)
{
    static char path[sizeof folder + 256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static int make_folder(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/anax-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_folder(void **state)
{
    (void)state;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    return listing && closedir(listing) == 0 ? rmdir(folder) : -1;
}

/* `limit` may be NULL. */
static void ask_for_journal(int rank, const void *limit)
{
    (void)rank;
    setenv("ANAX_RECORD", folder, 1);
    setenv("ANAX_RECORD_LIMIT", limit ? limit : "1M", 1);
}

#define RUN_RECORDED(...) RUN_JOB(.prepare = ask_for_journal, __VA_ARGS__)

static anax_recording *load(const char *path)
{
    anax_recording *recording = NULL;
    if (anax_recording_load(path, &recording) != ANAX_OK)
        fail_msg("%s", anax_last_error());
    return recording;
}

/* ---- A program with every kind of task ---- */

static anax_status do_nothing(void *context)
{
    (void)context;
    return ANAX_OK;
}

static void use_streams(anax_comm *comm, char *own, char *next)
{
    const int rank = anax_comm_rank(comm);
    anax_channel *to = channel_to(comm, (rank + 1) % RANKS, 1);
    anax_channel *from = channel_to(comm, (rank + RANKS - 1) % RANKS, 1);
    anax_stream *stream = new_stream();
    anax_event *event = new_event();
    anax_notify *notify = new_notify();
    const anax_range ranges[] = {{own, 5}, {own + 100, 7}};
    const anax_call_spec call = {sizeof call, do_nothing, NULL, ranges, ranges + 1, 2, 1};
    for (size_t i = 0; i < 40; i++) {
        EXPECT_OK(anax_declare_store(own + 8 * i, 8, NULL));
        EXPECT_OK(anax_write_notify(to, next + 1024 + 8 * i, own + 8 * i, 8, 3, stream));
    }
    EXPECT_OK(anax_channel_flush(to, stream));
    EXPECT_OK(anax_notify_record(notify, stream));
    EXPECT_OK(anax_event_record(event, stream));
    EXPECT_OK(anax_channel_wait_until(from, 3, 40, 0, NULL));
    EXPECT_OK(anax_notify_wait(notify, 0, NULL));
    EXPECT_OK(anax_event_wait(event, NULL));
    EXPECT_OK(anax_call(&call, NULL));
    EXPECT_OK(anax_barrier(comm, stream));
    EXPECT_OK(anax_stream_destroy(stream));
    EXPECT_REFUSED(anax_copy(own + WINDOW_BYTES - 1, own, 2, NULL), "out of the bounds");
    EXPECT_OK(anax_event_destroy(event));
    EXPECT_OK(anax_notify_destroy(notify));
}

static anax_status do_everything(anax_comm *comm, void *shareable)
{
    const int rank = anax_comm_rank(comm);
    const size_t counts[RANKS] = {5, 0, 9};
    if (!shareable)
        EXPECT_OK(anax_virtual_buffer(comm, COUNT * sizeof(float), 1, &shareable));
    anax_window *window = new_window(comm, WINDOW_BYTES);
    char *own = part_of(window, rank);
    anax_declare_traits(ANAX_ONE_BIT_NOTIFIES);
    use_streams(comm, own, part_of(window, (rank + 1) % RANKS));
    for (size_t i = 0; i < 200; i++)
        EXPECT_OK(anax_allreduce(comm, shareable, shareable, i % 50 ? 16 : COUNT, ANAX_F32,
                                 ANAX_MAX, NULL));
    return anax_allgatherv(comm, own, own + 512, counts, NULL, ANAX_I16, NULL);
}

static const anax_config config = {sizeof config,
                                   .algorithm = "allreduce=direct,barrier=eager,allgather=ring"};

static void do_everything_for_real(struct rank *self)
{
    void *shareable = memset(new_shareable(COUNT * sizeof(float)), 0, COUNT * sizeof(float));
    *(int *)self->scratch = self->comm->roster->cpus;
    do_everything(self->comm, shareable);
}

static anax_recording *record_virtually(int cpus)
{
    const anax_virtual_job job = {sizeof job, do_everything, .config = &config, .ranks = RANKS,
                                  .cpus_per_host = (size_t)cpus};
    anax_recording *recording;
    assert_int_equal(anax_record_job(&job, &recording), ANAX_OK);
    assert_int_equal(anax_recording_status(recording), ANAX_OK);
    return recording;
}

/* Says all that does not depend on the order of tables or on addresses. */
static void describe(const anax_recording *recording, const struct recorded_task *task, FILE *to)
{
    fprintf(to, "kind %d/%d/%d at %s '%s' peer %d lane %d index %d number %lu bytes %lu/%lu op %d",
            task->kind, task->flags, task->status, recording_text(recording, task->site),
            recording_text(recording, task->failure), task->peer, task->lane, task->index,
            task->number, task->bytes, task->total, task->op);
    for (uint32_t i = 0; i < task->source_count + task->destination_count; i++) {
        const struct recorded_operand *operand = &task->operands[i];
        const struct recorded_memory *memory = &recording->memories[operand->memory];
        const bool has_offset = memory->bytes != 0;
        fprintf(to, " (%u of %d: %lu+%lu of type %d)", has_offset ? memory->kind : 0,
                (int)memory->process, has_offset ? operand->offset : 0, operand->bytes,
                operand->type);
    }
    if (task->kind == RECORDED_BEGIN) {
        const struct recorded_operator *op = recording_operator(recording, task->object);
        const uint64_t *offsets = recording_layout(recording, op->recv_offsets);
        fprintf(to, " %s %d by %s, count %lu at %lu, last offset %lu", op->signature.name,
                op->collective, recording_text(recording, op->algorithm), op->count,
                op->recv_offset, offsets ? offsets[RANKS - 1] : 0);
    }
    fputc('\n', to);
}

static char *describe_all(const anax_recording *recording)
{
    char *text;
    size_t length;
    FILE *to = open_memstream(&text, &length);
    for (uint32_t process = 0; process < recording->process_count; process++)
        for (uint32_t i = 0; i < recording->stream_count; i++) {
            struct task_cursor cursor;
            if (recording->streams[i].process != process)
                continue;
            fprintf(to, "rank %d, traits %u, queue %d\n", recording->processes[process].rank,
                    recording->processes[process].traits, recording->streams[i].is_queue);
            assert_int_equal(cursor_open(recording, i, &cursor), ANAX_OK);
            while (cursor_next(&cursor))
                describe(recording, &cursor.task, to);
            cursor_close(&cursor);
        }
    fclose(to);
    return text;
}

static void assert_same_tasks(const anax_recording *a, const anax_recording *b)
{
    char *first = describe_all(a), *second = describe_all(b);
    size_t line = 0;
    assert_true(strlen(first) > 100000);
    for (size_t at = 0; first[at] || second[at]; at++) {
        if (first[at] != second[at])
            fail_msg("the tasks differ:\n%.300s\n\n%.300s", first + line, second + line);
        line = first[at] == '\n' ? at + 1 : line;
    }
    free(first);
    free(second);
}

static int run_everything(void)
{
    return *(const int *)RUN_RECORDED(.ranks = RANKS, .run = do_everything_for_real,
                                      .config = &config, .per_process = AS_PROCESSES,
                                      .needs_processes = true);
}

static void journals_hold_what_virtual_ranks_record(void **state)
{
    (void)state;
    anax_recording *virtual = record_virtually(run_everything()), *real = load(folder);
    assert_same_tasks(real, virtual);
    assert_int_equal(anax_recording_dropped(real), 0);
    assert_int_equal(anax_recording_save(real, path_of("saved")), ANAX_OK);
    anax_recording *saved = load(path_of("saved"));
    assert_same_tasks(saved, virtual);
    assert_memory_equal(saved->streams->times, real->streams->times,
                        real->streams->task_count * sizeof(struct recorded_time));
    anax_recording_destroy(virtual);
    anax_recording_destroy(real);
    anax_recording_destroy(saved);
}

/* ---- Ranks that end badly, and limits ---- */

static struct recorded_task last_task(const anax_recording *recording, uint32_t stream)
{
    struct task_cursor cursor;
    assert_int_equal(cursor_open(recording, stream, &cursor), ANAX_OK);
    while (cursor_next(&cursor))
        ;
    cursor_close(&cursor);
    return cursor.task;
}

static void hang_until_killed(struct rank *self)
{
    EXPECT_OK(anax_barrier(self->comm, NULL));
    alarm(1);
    anax_channel_wait_until(channel_to(self->comm, 0, 2), 7, 9, ANAX_FOREVER, NULL);
}

static void a_killed_rank_leaves_the_wait_that_it_hung_in(void **state)
{
    (void)state;
    RUN_RECORDED(.ranks = 1, .run = hang_until_killed, .per_process = AS_PROCESSES,
                 .killed = RANK_BIT(0));
    anax_recording *recording = load(folder);
    const struct recorded_task task = last_task(recording, 0);
    assert_false(recording->processes[0].has_exited);
    assert_int_equal(task.kind, RECORDED_WAIT);
    assert_int_equal(task.flags, RECORDED_UNFINISHED | RECORDED_UNTIL);
    assert_true(task.lane == 2 && task.index == 7 && task.number == 9);
    anax_recording_destroy(recording);
}

enum { CALLS = 20000 };

static void meet_often(struct rank *self)
{
    for (int i = 0; i < CALLS; i++)
        EXPECT_OK(anax_barrier(self->comm, NULL));
}

static const char *first_journal(void)
{
    static char name[256];
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strstr(entry->d_name, JOURNAL_SUFFIX))
            snprintf(name, sizeof name, "%s", entry->d_name);
    closedir(listing);
    return path_of(name);
}

static void a_full_journal_counts_what_it_drops(void **state)
{
    (void)state;
    struct stat file;
    RUN_RECORDED(.ranks = 2, .run = meet_often, .context = "64k", .config = &config);
    anax_recording *recording = load(folder);
    assert_int_equal(stat(first_journal(), &file), 0);
    assert_in_range(file.st_size, 60 * KIB, 64 * KIB);
    assert_int_equal(recording->stream_count, 2);
    assert_in_range(anax_recording_tasks(recording), 1000, 16 * KIB);
    /* Each call is an operator's two ends, a post and a take; a task is one or two events. */
    assert_in_range(anax_recording_tasks(recording) + anax_recording_dropped(recording),
                    2 * 4 * CALLS - 2, 2 * 6 * CALLS);
    anax_recording_destroy(recording);
}

static void fork_between_tasks(struct rank *self)
{
    (void)self;
    int from = 1, to, status;
    EXPECT_OK(anax_copy(&to, &from, 1, NULL));
    const pid_t child = fork();
    EXPECT_OK(anax_copy(&to, &from, child ? 2 : 3, NULL));
    if (child == 0)
        _exit(0);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void a_forked_child_keeps_a_journal_of_its_own(void **state)
{
    (void)state;
    RUN_RECORDED(.ranks = 1, .run = fork_between_tasks, .per_process = AS_PROCESSES,
                 .needs_processes = true);
    anax_recording *recording = load(folder);
    assert_int_equal(recording->process_count, 2);
    assert_int_equal(anax_recording_tasks(recording), 3);
    assert_int_equal(last_task(recording, 0).bytes, 2);
    assert_int_equal(last_task(recording, 1).bytes, 3);
    anax_recording_destroy(recording);
}

/* ---- Damage ---- */

struct contents {
    unsigned char *bytes;
    size_t length;
};

static struct contents read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    struct contents contents = {malloc(MIB), 0};
    contents.length = fread(contents.bytes, 1, MIB, file);
    assert_in_range(contents.length, 1000, MIB - 1);
    fclose(file);
    return contents;
}

static void write_file(const char *path, const void *bytes, size_t length)
{
    const int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(fd, bytes, length), length);
    assert_int_equal(ftruncate(fd, (off_t)length), 0);
    close(fd);
}

static void assert_refused(const char *path, const char *reason)
{
    anax_recording *recording;
    assert_int_not_equal(anax_recording_load(path, &recording), ANAX_OK);
    if (!strstr(anax_last_error(), reason) || !strstr(anax_last_error(), path))
        fail_msg("the error is: %s", anax_last_error());
}

/* Whatever loads must be safe to read, which the sanitizers watch. */
static void spoil_at_random(const char *file, const char *loaded, bool has_digest)
{
    struct contents contents = read_file(file);
    struct random random = random_seeded(8);
    const size_t body = contents.length - (has_digest ? crypto_generichash_BYTES_MIN : 0);
    int refused = 0;
    for (int trial = 0; trial < (UNDER_SANITIZER ? 150 : 400); trial++) {
        const size_t at = random_below(&random, trial % 2 ? body : MIN(body, 4 * KIB));
        const unsigned char original = contents.bytes[at];
        contents.bytes[at] ^= (unsigned char)(1 + random_below(&random, 255));
        if (has_digest)
            crypto_generichash(contents.bytes + body, contents.length - body, contents.bytes, body,
                               NULL, 0);
        write_file(file, contents.bytes, contents.length);
        anax_recording *recording = NULL;
        refused += anax_recording_load(loaded, &recording) != ANAX_OK;
        if (recording && trial % 16 == 0)
            free(describe_all(recording));
        anax_recording_destroy(recording);
        contents.bytes[at] = original;
    }
    assert_true(refused > 20);
    free(contents.bytes);
}

static void damaged_journals_are_refused_or_harmless(void **state)
{
    (void)state;
    assert_refused(folder, "no process has recorded anything");
    run_everything();
    char *path = strdup(first_journal());
    struct contents contents = read_file(path);
    assert_refused(path, "the whole folder");
    write_file(path_of("copy.journal"), contents.bytes, contents.length);
    assert_refused(folder, "is one a copy?");
    write_file(path_of("copy.journal"), "", 0);
    anax_recording_destroy(load(folder));
    for (size_t length = 1; length < contents.length; length += 1 + length) {
        write_file(path, contents.bytes, length);
        assert_refused(folder, "cut short");
    }
    contents.bytes[offsetof(struct journal_header, version)]++;
    write_file(path, contents.bytes, contents.length);
    assert_refused(folder, "version 2");
    contents.bytes[offsetof(struct journal_header, version)]--;
    write_file(path, contents.bytes, contents.length);
    spoil_at_random(path, folder, false);
    free(contents.bytes);
    free(path);
}

static void damaged_recordings_are_refused_or_harmless(void **state)
{
    (void)state;
    anax_recording *recording = record_virtually(0);
    assert_int_equal(anax_recording_save(recording, folder), ANAX_ERR_ARGUMENT);
    const char *path = path_of("saved");
    assert_refused(path, "No such file");
    assert_int_equal(anax_recording_save(recording, path), ANAX_OK);
    anax_recording_destroy(recording);
    struct contents contents = read_file(path);
    spoil_at_random(path, path, true);
    for (size_t length = 8; length < contents.length; length += length) {
        write_file(path, contents.bytes, length);
        assert_refused(path, "cut short");
    }
    contents.bytes[contents.length / 2] ^= 1;
    write_file(path, contents.bytes, contents.length);
    assert_refused(path, "digest");
    contents.bytes[8]++;
    write_file(path, contents.bytes, contents.length);
    assert_refused(path, "version 2");
    free(contents.bytes);
}

#define FOLDER_TEST(function) cmocka_unit_test_setup_teardown(function, make_folder, remove_folder)

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(journals_hold_what_virtual_ranks_record),
        FOLDER_TEST(a_killed_rank_leaves_the_wait_that_it_hung_in),
        FOLDER_TEST(a_full_journal_counts_what_it_drops),
        FOLDER_TEST(a_forked_child_keeps_a_journal_of_its_own),
        FOLDER_TEST(damaged_journals_are_refused_or_harmless),
        FOLDER_TEST(damaged_recordings_are_refused_or_harmless),
    };
    return RUN_TESTS(tests, argv);
}
