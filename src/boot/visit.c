#include "boot/visit.h"

#include "base/clock.h"
#include "base/process.h"
#include "boot/search.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

int visit_nap(const struct visit *visit)
{
    return visit->patience.interrupt ? 1 : 20;
}

anax_status visit_check_patience(struct visit *visit)
{
    const struct patience *patience = &visit->patience;
    if (clock_now() >= visit->deadline)
        return FAIL(ANAX_ERR_TIMEOUT, "it did not answer in time");
    const anax_status status =
        patience->interrupt ? patience->interrupt(patience->context) : ANAX_OK;
    visit->was_interrupted = status != ANAX_OK;
    return status;
}

static anax_status wait_for(struct visit *visit, short events)
{
    struct pollfd ready = {visit->socket, events, 0};
    return poll(&ready, 1, visit_nap(visit)) > 0 ? ANAX_OK : visit_check_patience(visit);
}

static anax_status connection_lost(void)
{
    return FAIL(ANAX_ERR_PEER, "the connection was closed");
}

static anax_status write_all(struct visit *visit, const void *buffer, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t sent =
            send(visit->socket, (const char *)buffer + done, bytes - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno == EAGAIN || errno == EINTR)
            TRY(wait_for(visit, POLLOUT));
        else
            return connection_lost();
    }
    return ANAX_OK;
}

/* Returns the descriptor that came with the bytes, or -1. */
static int receive_some(int socket, void *buffer, size_t bytes, ssize_t *got)
{
    int fd = -1;
    struct iovec part = {buffer, bytes};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)];
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_LEN(sizeof fd)};
    *got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = *got > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof fd))
        memcpy(&fd, CMSG_DATA(header), sizeof fd);
    if (*got > 0 && (message.msg_flags & MSG_CTRUNC) && fd < 0) {
        *got = -1;
        errno = EMFILE;
    }
    return fd;
}

anax_status visit_read(struct visit *visit, void *buffer, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got;
        const int fd =
            OPEN_DESCRIPTOR(receive_some(visit->socket, (char *)buffer + done, bytes - done, &got));
        if (fd >= 0) {
            descriptor_close(&visit->received_fd);
            visit->received_fd = fd;
        }
        if (got > 0)
            done += (size_t)got;
        else if (got < 0 && (errno == EAGAIN || errno == EINTR))
            TRY(wait_for(visit, POLLIN));
        else
            return got < 0 && errno == EMFILE ? FAIL_ERRNO("receive shared memory")
                                              : connection_lost();
    }
    return ANAX_OK;
}

anax_status visit_send(struct visit *visit, uint32_t kind, const void *body, size_t bytes)
{
    struct {
        struct frame frame;
        char body[MOST_REQUEST_BYTES];
    } request;
    request.frame = (struct frame){kind, (uint32_t)bytes};
    memcpy(request.body, body, bytes);
    return write_all(visit, &request, sizeof request.frame + bytes);
}

anax_status visit_begin(struct visit *visit, const struct pass *pass,
                        const struct patience *patience)
{
    *visit = (struct visit){.socket = -1, .received_fd = -1, .patience = *patience};
    visit->deadline = deadline_after(clock_now(), patience->timeout);
    return search_for_desk(visit, pass);
}

void visit_end(struct visit *visit)
{
    descriptor_close(&visit->socket);
    descriptor_close(&visit->received_fd);
}
