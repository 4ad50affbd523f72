#include "comm/handout.h"

#include "base/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define ADVICE "; on several hosts, set ANAX_SECRET to the same text on all of them"

struct place {
    struct sockaddr_un address;
    socklen_t length;
    uint64_t deadline;
};

/* Such a socket has no permissions, so each end checks the other. */
static bool is_own_user(int connection)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid();
}

static bool await_input(int socket, uint64_t deadline)
{
    for (uint64_t now; (now = clock_now()) < deadline;) {
        const struct timespec rest = to_timespec(deadline - now);
        if (ppoll(&(struct pollfd){socket, POLLIN, 0}, 1, &rest, NULL) > 0)
            return true;
    }
    return false;
}

static anax_status serve(int listener, const struct place *place, int size, const anax_id *id)
{
    if (bind(listener, (const struct sockaddr *)&place->address, place->length) != 0)
        return errno == EADDRINUSE
                   ? NOT_NOW("another rank 0 is starting from the same table on this host; give "
                             "each job its own HCCL_IF_BASE_PORT")
                   : FAIL_ERRNO("open the ranks' meeting place");
    if (listen(listener, size) != 0)
        return FAIL_ERRNO("open the ranks' meeting place");
    for (int come = 1; come < size;) {
        if (!await_input(listener, place->deadline))
            return FAIL(ANAX_ERR_TIMEOUT,
                        "only %d of the table's %d ranks came on this host within "
                        "HCCL_CONNECT_TIMEOUT" ADVICE,
                        come, size);
        const int guest = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (guest < 0 && errno != EAGAIN && errno != ECONNABORTED)
            return FAIL_ERRNO("accept a rank");
        if (guest < 0)
            continue;
        come += is_own_user(guest) && send(guest, id, sizeof *id, MSG_NOSIGNAL) == sizeof *id;
        close(guest);
    }
    return ANAX_OK;
}

static anax_status fetch(int connection, const struct place *place, anax_id *id)
{
    const struct timespec pause = to_timespec(2 * MILLISECOND);
    while (connect(connection, (const struct sockaddr *)&place->address, place->length) != 0) {
        if (errno != ECONNREFUSED && errno != EAGAIN)
            return FAIL_ERRNO("reach rank 0");
        if (clock_now() >= place->deadline)
            return FAIL(ANAX_ERR_TIMEOUT, "rank 0 did not start from the same table on this host "
                                          "within HCCL_CONNECT_TIMEOUT" ADVICE);
        nanosleep(&pause, NULL);
    }
    if (!is_own_user(connection))
        return NOT_NOW("another user holds the ranks' meeting place; change HCCL_IF_BASE_PORT");
    if (!await_input(connection, place->deadline) ||
        recv(connection, id, sizeof *id, 0) != sizeof *id)
        return FAIL(ANAX_ERR_PEER, "rank 0 gave up, or had all its ranks already");
    return ANAX_OK;
}

static anax_status host(int listener, const struct place *place, int size, anax_id *id)
{
    TRY(anax_id_create(id));
    const anax_status status = serve(listener, place, size, id);
    if (status != ANAX_OK)
        anax_id_cancel(id);
    return status;
}

anax_status handout(uint64_t key, int rank, int size, double seconds, anax_id *id)
{
    struct place place = {{AF_UNIX, ""}, .deadline = deadline_after(clock_now(), seconds)};
    const int length = snprintf(place.address.sun_path + 1, sizeof place.address.sun_path - 1,
                                "anax-hccl/%u/%016" PRIx64, (unsigned)geteuid(), key);
    place.length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    const int end = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (end < 0)
        return FAIL_ERRNO("make a socket");
    const anax_status status = rank == 0 ? host(end, &place, size, id) : fetch(end, &place, id);
    close(end);
    return status;
}
