#include "sockets.h"

#include "ranks.h"

#include <sys/stat.h>
#include <unistd.h>

enum { DESCRIPTORS_SEARCHED = 4096 };

static int bound_to(const struct address *address)
{
    struct sockaddr_storage storage;
    const socklen_t length = address_to_socket(address, &storage);
    const int fd = socket(storage.ss_family, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&storage, length) == 0)
        return fd;
    close(fd);
    return -1;
}

uint16_t reserve_port(void)
{
    int fd = bound_to(&(struct address){0});
    if (fd < 0)
        fd = bound_to(&(struct address){.family = IPV4});
    EXPECT(fd >= 0);
    return address_of_this_end(fd).port;
}

void need_ipv6(void)
{
    const struct address loopback = address_loopback(IPV6);
    const int fd = bound_to(&loopback);
    if (fd < 0)
        ranks_skip("this machine has no IPv6");
    close(fd);
}

struct address address_at(const char *ip, uint16_t port)
{
    struct address address = address_parse(ip);
    EXPECT(address.family);
    address.port = port;
    return address;
}

int connect_when_ready(struct address address)
{
    struct sockaddr_storage storage;
    const socklen_t length = address_to_socket(&address, &storage);
    for (;; sleep_seconds(0.001)) {
        const int fd = socket(storage.ss_family, SOCK_STREAM, 0);
        EXPECT(fd >= 0);
        if (connect(fd, (struct sockaddr *)&storage, length) == 0)
            return fd;
        close(fd);
    }
}

int listen_plainly(struct address *address)
{
    const int fd = bound_to(address);
    EXPECT(fd >= 0 && listen(fd, 16) == 0);
    *address = address_of_this_end(fd);
    return fd;
}

int count_sockets(void)
{
    int count = 0;
    struct stat about;
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS_SEARCHED; fd++)
        count += fstat(fd, &about) == 0 && S_ISSOCK(about.st_mode);
    return count;
}

int count_network_listeners(void)
{
    int count = 0;
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++) {
        int listens = 0;
        getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        count += listens && address_of_this_end(fd).family;
    }
    return count;
}
