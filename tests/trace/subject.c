/* A job of three ranks whose traffic and waiting are known. Its argument says how it ends. */
#include <anax/anax.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BYTES = 1000, CALLS = 100, LATE_MICROSECONDS = 200000 };

static void require(anax_status status)
{
    if (status == ANAX_OK)
        return;
    fprintf(stderr, "%s\n", anax_last_error());
    exit(EXIT_FAILURE);
}

/* Rank r writes (r + 1) * BYTES to the next one. Rank 1 is late. */
static void pass_round(anax_comm *comm, anax_channel *next, anax_channel *previous,
                       const char *ending)
{
    const int rank = anax_comm_rank(comm);
    static char data[3 * BYTES];
    anax_window *window;
    anax_stream *stream;
    void *own, *theirs;
    require(anax_window_create(comm, sizeof data, &window));
    require(anax_window_address(window, rank, &own));
    require(anax_window_address(window, anax_channel_peer(next), &theirs));
    require(anax_stream_create(&stream));
    if (rank == 1)
        usleep(LATE_MICROSECONDS);
    require(anax_write_notify(next, theirs, data, (size_t)(rank + 1) * BYTES, 0, stream));
    require(anax_stream_destroy(stream));
    if (strcmp(ending, "race") != 0)
        require(anax_channel_wait(previous, 0, 0, NULL));
    require(anax_declare_load(own, BYTES, NULL));
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    anax_comm *comm;
    anax_channel *next, *previous;
    require(anax_comm_from_env(NULL, &comm));
    const int rank = anax_comm_rank(comm), size = anax_comm_size(comm);
    require(anax_channel_get(comm, (rank + 1) % size, 0, &next));
    require(anax_channel_get(comm, (rank + size - 1) % size, 0, &previous));
    pass_round(comm, next, previous, ending);
    for (int i = 0; i < CALLS; i++)
        require(anax_barrier(comm, NULL));
    require(anax_channel_flush_at(next, NULL, "a \"quoted\" \\ site \xff\n"));
    if (strcmp(ending, "crash") == 0 && rank == 2)
        raise(SIGKILL);
    if (strcmp(ending, "hang") == 0 || strcmp(ending, "crash") == 0) {
        puts("waiting");
        fflush(stdout);
        require(anax_channel_wait(previous, 1, 0, NULL));
    }
    require(anax_comm_destroy(comm));
    return 0;
}
