/* Each even rank sends to the odd rank after it.
 *
 *   anax run -n N p2p    the ranks are processes
 *   p2p --threads N      the ranks are threads
 *   p2p --virtual N      no data moves; lists the tasks instead */
#include "p2p.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 256, LONG_BYTES = 3 * P2P_CHUNK_BYTES + 17 };

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if ((call) != ANAX_OK)                                                                     \
            die(anax_last_error());                                                                \
    } while (0)

static _Noreturn void die(const char *reason)
{
    fflush(stdout);
    fprintf(stderr, "p2p: %s\n", reason);
    _Exit(1); /* other threads may be failing too, and exit() is for one thread only */
}

/* The period is prime, so a chunk in the wrong place shows. */
static unsigned char pattern(int sender, size_t offset)
{
    return (unsigned char)((offset + (size_t)sender) % 251);
}

static void send_to(anax_comm *comm, anax_window *window, int peer, unsigned char *data)
{
    const int rank = anax_comm_rank(comm);
    CHECK(p2p_send(comm, window, &rank, sizeof rank, peer, NULL));

    for (size_t i = 0; i < LONG_BYTES; i++)
        data[i] = pattern(rank, i);
    anax_stream *stream;
    CHECK(anax_stream_create(&stream));
    CHECK(p2p_send(comm, window, data, LONG_BYTES, peer, stream));
    /* The message is on its way, and this thread is free to compute. */
    CHECK(anax_stream_synchronize(stream));
    CHECK(anax_stream_destroy(stream));
}

static void receive_from(anax_comm *comm, anax_window *window, int peer, unsigned char *data)
{
    int number = -1;
    CHECK(p2p_recv(comm, window, &number, sizeof number, peer, NULL));
    CHECK(p2p_recv(comm, window, data, LONG_BYTES, peer, NULL));
    for (size_t i = 0; i < LONG_BYTES; i++)
        if (data[i] != pattern(peer, i))
            die("the long message arrived damaged");
    printf("rank %d received %d, then %d bytes intact\n", anax_comm_rank(comm), number, LONG_BYTES);
}

static void exchange(anax_comm *comm)
{
    const int rank = anax_comm_rank(comm);
    unsigned char *data = malloc(LONG_BYTES);
    if (!data)
        die("out of memory");
    anax_window *window;
    CHECK(p2p_window_create(comm, &window));
    if (rank % 2 == 1)
        receive_from(comm, window, rank - 1, data);
    else if (rank + 1 < anax_comm_size(comm))
        send_to(comm, window, rank + 1, data);
    else
        printf("rank %d has no partner\n", rank);
    free(data);
}

static void run_as_process(void)
{
    anax_comm *comm;
    CHECK(anax_comm_from_env(NULL, &comm));
    exchange(comm);
    CHECK(anax_comm_destroy(comm));
}

struct seat {
    const anax_id *id;
    int rank, size;
    pthread_t thread;
};

static void *run_as_thread(void *argument)
{
    const struct seat *seat = argument;
    anax_comm *comm;
    CHECK(anax_comm_create(seat->id, seat->rank, seat->size, NULL, &comm));
    exchange(comm);
    CHECK(anax_comm_destroy(comm));
    return NULL;
}

static void run_threads(int size)
{
    struct seat seats[MOST_RANKS];
    anax_id id;
    CHECK(anax_id_create(&id));
    for (int rank = 0; rank < size; rank++) {
        seats[rank] = (struct seat){.id = &id, .rank = rank, .size = size};
        if (pthread_create(&seats[rank].thread, NULL, run_as_thread, &seats[rank]) != 0)
            die("cannot start a thread");
    }
    for (int rank = 0; rank < size; rank++)
        pthread_join(seats[rank].thread, NULL);
}

/* Leaves out the tasks that make the window. */
static void print_task(const anax_task *task, void *context)
{
    static const char *const kinds[] = {"move", "record", "wait", "flush", "post", "take", "call"};
    (void)context;
    const char *place = task->site ? strstr(task->site, "p2p.c:") : NULL;
    if (task->ended && place && task->kind <= ANAX_TASK_CALL)
        printf("rank %d  %-6s  %s\n", task->rank, kinds[task->kind], place);
}

static anax_status run_as_virtual(anax_comm *comm, void *context)
{
    (void)context;
    const int rank = anax_comm_rank(comm), partner = rank ^ 1;
    const size_t bytes = P2P_CHUNK_BYTES;
    anax_window *window;
    void *buffer;
    CHECK(p2p_window_create(comm, &window));
    CHECK(anax_virtual_buffer(comm, bytes, 0, &buffer));
    if (partner == anax_comm_size(comm))
        return ANAX_OK;
    return rank % 2 == 0 ? p2p_send(comm, window, buffer, bytes, partner, NULL)
                         : p2p_recv(comm, window, buffer, bytes, partner, NULL);
}

static void run_virtual(int size)
{
    const anax_virtual_job job = {
        .size = sizeof job, .run = run_as_virtual, .recorder = print_task, .ranks = size};
    CHECK(anax_virtual_run(&job));
}

/* 0 if the text is no number of ranks. */
static int parse_ranks(const char *text)
{
    char *end;
    const long ranks = strtol(text, &end, 10);
    return *end == '\0' && ranks >= 1 && ranks <= MOST_RANKS ? (int)ranks : 0;
}

int main(int argc, char **argv)
{
    const int ranks = argc == 3 ? parse_ranks(argv[2]) : 0;
    if (argc == 1) {
        run_as_process();
    } else if (ranks && strcmp(argv[1], "--threads") == 0) {
        run_threads(ranks);
    } else if (ranks && strcmp(argv[1], "--virtual") == 0) {
        run_virtual(ranks);
    } else {
        fprintf(stderr, "usage: p2p [--threads N | --virtual N], with N from 1 to %d\n",
                MOST_RANKS);
        return 2;
    }
    return 0;
}
