#include "launch/relay.h"

#include "common/report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SOURCES_PER_RANK = 2, /* standard output, then standard error */
    READ_BYTES = 64 << 10,
    LONGEST_LINE = 64 << 20 /* a longer one is broken, to bound memory */
};

struct source {
    int read_fd; /* -1 once closed, as is write_fd */
    int write_fd;
    int destination;
    char tag[16];
    char *partial; /* the start of a line whose end has not come */
    size_t partial_bytes;
};

struct relay {
    struct source *sources;
    struct pollfd *watched; /* one per source, then finish_fd */
    int count;
    int finish_fd;
    int error; /* errno of the first output that was lost */
    pthread_t thread;
};

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool write_all(int fd, struct iovec *pieces, int count)
{
    while (count > 0) {
        ssize_t result = writev(fd, pieces, count);
        if (result < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        if (result < 0) {
            poll(&(struct pollfd){fd, POLLOUT, 0}, 1, -1);
            continue;
        }

        size_t written = (size_t)result;
        for (; count > 0 && written >= pieces->iov_len; pieces++, count--)
            written -= pieces->iov_len;
        if (count > 0)
            *pieces = (struct iovec){(char *)pieces->iov_base + written, pieces->iov_len - written};
    }
    return true;
}

/* Writes the partial line, completed by `end`. One write per line keeps other writers out of it. */
static bool emit_line(struct source *source, char *end, size_t end_bytes)
{
    struct iovec pieces[] = {{source->tag, strlen(source->tag)},
                             {source->partial, source->partial_bytes},
                             {end, end_bytes},
                             {"\n", 1}};

    source->partial_bytes = 0;
    return write_all(source->destination, pieces, sizeof pieces / sizeof *pieces);
}

static bool hold_partial(struct source *source, char *text, size_t bytes)
{
    size_t total = source->partial_bytes + bytes;
    char *grown = total <= LONGEST_LINE ? realloc(source->partial, total) : NULL;

    if (!grown)
        return emit_line(source, text, bytes);
    memcpy(grown + source->partial_bytes, text, bytes);
    source->partial = grown;
    source->partial_bytes = total;
    return true;
}

static bool emit_text(struct source *source, char *text, size_t bytes)
{
    char *end = text + bytes;

    for (char *newline; (newline = memchr(text, '\n', (size_t)(end - text))); text = newline + 1) {
        if (!emit_line(source, text, (size_t)(newline - text)))
            return false;
    }
    return text == end || hold_partial(source, text, (size_t)(end - text));
}

/* Closing the pipe hands the failure to the rank, as if it wrote to the destination itself. */
static void abandon(struct relay *relay, struct source *source)
{
    if (relay->error == 0)
        relay->error = errno;
    close_once(&source->read_fd);
}

static void end_source(struct relay *relay, struct source *source)
{
    if (source->partial_bytes > 0 && !emit_line(source, NULL, 0))
        abandon(relay, source);
    close_once(&source->read_fd);
}

/* With `finishing`, an empty pipe counts as ended: its other end may be open outside the job. */
static void pump(struct relay *relay, struct source *source, bool finishing)
{
    char text[READ_BYTES];
    ssize_t bytes = read(source->read_fd, text, sizeof text);

    if (bytes > 0) {
        if (!emit_text(source, text, (size_t)bytes))
            abandon(relay, source);
    } else if (bytes == 0 || errno != EAGAIN || finishing) {
        end_source(relay, source);
    }
}

static void *run_relay(void *context)
{
    struct relay *relay = context;
    struct pollfd *finish = &relay->watched[relay->count];

    *finish = (struct pollfd){relay->finish_fd, POLLIN, 0};
    while (!finish->revents) {
        for (int i = 0; i < relay->count; i++)
            relay->watched[i] = (struct pollfd){relay->sources[i].read_fd, POLLIN, 0};
        poll(relay->watched, (nfds_t)relay->count + 1, -1);
        for (int i = 0; i < relay->count; i++) {
            if (relay->watched[i].revents)
                pump(relay, &relay->sources[i], false);
        }
    }
    for (int i = 0; i < relay->count; i++) {
        while (relay->sources[i].read_fd >= 0)
            pump(relay, &relay->sources[i], true);
    }
    return NULL;
}

static void open_source(struct source *source, int rank, int destination)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
        fail("cannot make a pipe for the output of rank %d: %s", rank, strerror(errno));
    *source = (struct source){.read_fd = ends[0], .write_fd = ends[1], .destination = destination};
    snprintf(source->tag, sizeof source->tag, "[%d] ", rank);
}

struct relay *relay_create(int ranks, int output_fd)
{
    struct relay *relay = allocate(1, sizeof *relay);

    relay->count = ranks * SOURCES_PER_RANK;
    relay->sources = allocate((size_t)relay->count, sizeof *relay->sources);
    relay->watched = allocate((size_t)relay->count + 1, sizeof *relay->watched);
    for (int rank = 0; rank < ranks; rank++) {
        open_source(&relay->sources[rank * SOURCES_PER_RANK], rank, output_fd);
        open_source(&relay->sources[rank * SOURCES_PER_RANK + 1], rank, STDERR_FILENO);
    }
    return relay;
}

bool relay_connect(const struct relay *relay, int rank)
{
    const struct source *sources = &relay->sources[rank * SOURCES_PER_RANK];

    return dup2(sources[0].write_fd, STDOUT_FILENO) >= 0 &&
           dup2(sources[1].write_fd, STDERR_FILENO) >= 0;
}

void relay_close(struct relay *relay)
{
    for (int i = 0; i < relay->count; i++) {
        close_once(&relay->sources[i].read_fd);
        close_once(&relay->sources[i].write_fd);
    }
}

void relay_start(struct relay *relay)
{
    for (int i = 0; i < relay->count; i++)
        close_once(&relay->sources[i].write_fd);

    relay->finish_fd = eventfd(0, EFD_CLOEXEC);
    int error =
        relay->finish_fd < 0 ? errno : pthread_create(&relay->thread, NULL, run_relay, relay);
    if (error)
        fail("cannot relay the output: %s", strerror(error));
}

bool relay_finish(struct relay *relay)
{
    eventfd_write(relay->finish_fd, 1);
    pthread_join(relay->thread, NULL);

    int error = relay->error;
    if (error)
        report("cannot write the output: %s", strerror(error));

    close(relay->finish_fd);
    for (int i = 0; i < relay->count; i++)
        free(relay->sources[i].partial);
    free(relay->watched);
    free(relay->sources);
    free(relay);
    return error == 0;
}
