/* Real programs of two ranks, for `anax run --check`. The argument names one. */
#include <anax/anax.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BYTES = 64, COUNT = 1 << 18 };

static anax_comm *comm;
static int rank;
static anax_channel *channel;
static char *own, *theirs;
static char data[BYTES];

static void check(anax_status status)
{
    if (status != ANAX_OK) {
        fprintf(stderr, "%s\n", anax_last_error());
        exit(EXIT_FAILURE);
    }
}

static void collectives(void)
{
    float *send, *recv = calloc(2 * (size_t)COUNT, sizeof *recv);
    anax_stream *stream;
    anax_comm *reversed;
    check(anax_mem_alloc(2 * (size_t)COUNT * sizeof *send, (void **)&send));
    check(anax_stream_create(&stream));
    check(anax_comm_split(comm, 0, -rank, NULL, &reversed));
    check(anax_allreduce(comm, send, send, COUNT, ANAX_F32, ANAX_AVG, NULL));
    /* Two calls may read one buffer at once. */
    check(anax_allreduce(reversed, send, recv, COUNT, ANAX_F32, ANAX_SUM, stream));
    check(anax_reduce_scatter(comm, send, recv + COUNT, COUNT, ANAX_F32, ANAX_MAX, NULL));
    for (int is_idle = 0; !is_idle;)
        check(anax_stream_query(stream, &is_idle));
    check(anax_alltoall(comm, recv, send, COUNT, ANAX_F32, NULL));
    check(anax_stream_destroy(stream));
    check(anax_comm_destroy(reversed));
    check(anax_mem_free(send));
    free(recv);
}

static void read_what_was_stored(void)
{
    memset(own, 1, BYTES);
    check(anax_barrier(comm, NULL));
    check(anax_read(channel, data, theirs, BYTES, NULL));
}

static void read_what_was_declared(void)
{
    check(anax_declare_store(own, BYTES, NULL));
    read_what_was_stored();
}

static void *copy_to_window(void *unused)
{
    check(anax_copy(own, data, BYTES, NULL));
    return unused;
}

static void join_a_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, copy_to_window, NULL) == 0)
        pthread_join(thread, NULL);
    copy_to_window(NULL);
}

static void wait_for_the_other(void)
{
    check(anax_channel_wait(channel, 3, ANAX_DEFAULT_TIMEOUT, NULL));
}

static void leave_a_waiter(void)
{
    if (rank == 0)
        wait_for_the_other();
}

static void crash(void)
{
    if (rank == 1)
        raise(SIGKILL);
    wait_for_the_other();
}

static void record_late(void)
{
    if (rank == 0) {
        check(anax_channel_wait(channel, 3, 0.01, NULL));
        return;
    }
    while (anax_comm_status(comm) == ANAX_OK)
        usleep(1000);
    check(anax_channel_record(channel, 3, NULL));
}

/* Each rank writes two items that start `distance` apart, and reads what it gets. */
static void write_batch(size_t distance, uint32_t flags)
{
    enum { ITEM = BYTES / 2 };
    const anax_item32 items[] = {
        {(uintptr_t)data, (uintptr_t)theirs, ITEM, ANAX_U8, !rank},
        {(uintptr_t)data, (uintptr_t)theirs + distance, ITEM, ANAX_U8, !rank},
    };
    const anax_batch_spec spec = {sizeof spec, items, 2, .flags = flags};
    check(anax_batch_issue(comm, &spec, NULL));
    if (flags & ANAX_BATCH_NOTIFY)
        check(anax_channel_wait(channel, 0, ANAX_DEFAULT_TIMEOUT, NULL));
    check(anax_declare_load(own, distance + ITEM, NULL));
}

static void write_items_apart(void)
{
    write_batch(BYTES / 2, ANAX_BATCH_NOTIFY);
}

static void write_items_that_overlap(void)
{
    write_batch(BYTES / 2 - 1, ANAX_BATCH_NOTIFY);
}

static void write_items_unannounced(void)
{
    write_batch(BYTES / 2, 0);
}

static void read_into_a_source(void)
{
    const anax_item32 items[] = {
        {(uintptr_t)data, (uintptr_t)own, 8, ANAX_U8, (uint32_t)rank},
        {(uintptr_t)own + 7, (uintptr_t)own + 16, 8, ANAX_U8, (uint32_t)rank},
    };
    const anax_batch_spec spec = {sizeof spec, items, 2, .flags = ANAX_BATCH_READ};
    check(anax_declare_store(own, BYTES, NULL));
    check(anax_batch_issue(comm, &spec, NULL));
}

static void reuse_a_buffer_early(void)
{
    anax_stream *stream;
    check(anax_stream_create(&stream));
    check(anax_allreduce(comm, data, data, BYTES, ANAX_U8, ANAX_SUM, stream));
    check(anax_declare_store(data, BYTES, NULL));
    check(anax_stream_destroy(stream));
}

/* The store races with the load, if it gets to run at all. */
static void exit_with_queued_tasks(void)
{
    anax_stream *stream;
    check(anax_stream_create(&stream));
    check(anax_declare_load(data, BYTES, NULL));
    check(anax_declare_store(data, BYTES, stream));
    check(anax_declare_load(data, BYTES, NULL));
    check(anax_declare_load(data, BYTES, stream));
    exit(EXIT_SUCCESS);
}

/* Names its site as a library for programs without source lines does. */
static __attribute__((noinline)) void write_for_caller(void)
{
    extern const char __executable_start[];
    static char site[4200];
    char *path = realpath("/proc/self/exe", NULL);
    snprintf(site, sizeof site, "%s+%#tx", path,
             (const char *)__builtin_return_address(0) - 1 - __executable_start);
    free(path);
    check(anax_write_at(channel, theirs, data, BYTES, NULL, site));
}

static void race_without_lines(void)
{
    write_for_caller(); /* the racing line */
    copy_to_window(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"collectives", collectives},
        {"stored", read_what_was_stored},
        {"declared", read_what_was_declared},
        {"threads", join_a_thread},
        {"lonely", leave_a_waiter},
        {"crash", crash},
        {"late", record_late},
        {"addresses", race_without_lines},
        {"batch", write_items_apart},
        {"overlapping", write_items_that_overlap},
        {"unannounced", write_items_unannounced},
        {"chained", read_into_a_source},
        {"reused", reuse_a_buffer_early},
        {"queued", exit_with_queued_tasks},
    };
    anax_window *window;
    check(anax_comm_from_env(NULL, &comm));
    rank = anax_comm_rank(comm);
    check(anax_channel_get(comm, !rank, 0, &channel));
    check(anax_window_create(comm, BYTES, &window));
    check(anax_window_address(window, rank, (void **)&own));
    check(anax_window_address(window, !rank, (void **)&theirs));
    check(anax_barrier(comm, NULL));
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        if (argc == 2 && strcmp(argv[1], programs[i].name) == 0)
            programs[i].run();
    check(anax_comm_destroy(comm));
    return EXIT_SUCCESS;
}
