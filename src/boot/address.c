#include "boot/address.h"

#include "base/process.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

enum { IPV4_BYTES = 4, PROBE_SECONDS = 5, MOST_PROBES = 24 };

struct address address_from_socket(const struct sockaddr *socket)
{
    struct address address = {0};
    if (socket->sa_family == AF_INET) {
        const struct sockaddr_in *in = (const struct sockaddr_in *)socket;
        address = (struct address){.family = IPV4, .port = ntohs(in->sin_port)};
        memcpy(address.ip, &in->sin_addr, IPV4_BYTES);
    } else if (socket->sa_family == AF_INET6) {
        const struct sockaddr_in6 *in = (const struct sockaddr_in6 *)socket;
        const bool is_mapped = IN6_IS_ADDR_V4MAPPED(&in->sin6_addr);
        const size_t bytes = is_mapped ? IPV4_BYTES : sizeof address.ip;
        address = (struct address){.family = is_mapped ? IPV4 : IPV6, .port = ntohs(in->sin6_port)};
        memcpy(address.ip, in->sin6_addr.s6_addr + sizeof address.ip - bytes, bytes);
    }
    return address;
}

socklen_t address_to_socket(const struct address *address, struct sockaddr_storage *socket)
{
    memset(socket, 0, sizeof *socket);
    if (address->family == IPV4) {
        struct sockaddr_in in = {.sin_family = AF_INET, .sin_port = htons(address->port)};
        memcpy(&in.sin_addr, address->ip, IPV4_BYTES);
        memcpy(socket, &in, sizeof in);
        return sizeof in;
    }
    struct sockaddr_in6 in = {.sin6_family = AF_INET6, .sin6_port = htons(address->port)};
    memcpy(&in.sin6_addr, address->ip, sizeof address->ip);
    memcpy(socket, &in, sizeof in);
    return sizeof in;
}

static struct address end_of(int fd, bool is_other)
{
    struct sockaddr_in6 end = {0}; /* a longer one is cut off, and is not ours */
    struct sockaddr *generic = (struct sockaddr *)&end;
    socklen_t length = sizeof end;
    if (is_other ? getpeername(fd, generic, &length) : getsockname(fd, generic, &length))
        return (struct address){0};
    return address_from_socket(generic);
}

struct address address_of_this_end(int fd)
{
    return end_of(fd, false);
}

struct address address_of_other_end(int fd)
{
    return end_of(fd, true);
}

struct address address_parse(const char *text)
{
    struct address address = {.family = IPV4};
    if (inet_pton(AF_INET, text, address.ip) == 1)
        return address;
    struct sockaddr_in6 in = {.sin6_family = AF_INET6};
    if (inet_pton(AF_INET6, text, &in.sin6_addr) == 1)
        return address_from_socket((struct sockaddr *)&in);
    return (struct address){0};
}

struct address address_loopback(enum family family)
{
    return family == IPV4 ? (struct address){.family = IPV4, .ip = {127, 0, 0, 1}}
                          : (struct address){.family = IPV6, .ip[15] = 1};
}

bool address_is_loopback(const struct address *address)
{
    const struct address loopback = address_loopback(IPV6);
    return address->family == IPV4 ? address->ip[0] == 127 : address_same_ip(address, &loopback);
}

bool address_is_link_local(const struct address *address)
{
    return address->family == IPV6 && address->ip[0] == 0xfe && (address->ip[1] & 0xc0) == 0x80;
}

bool address_same_ip(const struct address *a, const struct address *b)
{
    return a->family == b->family && memcmp(a->ip, b->ip, sizeof a->ip) == 0;
}

struct address_text address_text(const struct address *address)
{
    struct address_text text;
    char ip[INET6_ADDRSTRLEN] = "*";
    if (address->family)
        inet_ntop(address->family == IPV4 ? AF_INET : AF_INET6, address->ip, ip, sizeof ip);
    if (!address->port)
        snprintf(text.chars, sizeof text.chars, "%s", ip);
    else if (address->family == IPV6)
        snprintf(text.chars, sizeof text.chars, "[%s]:%d", ip, address->port);
    else
        snprintf(text.chars, sizeof text.chars, "%s:%d", ip, address->port);
    return text;
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

void socket_probe(int fd, bool wanted)
{
    if (wanted) {
        set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
        set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
        set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, MOST_PROBES);
    }
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, wanted);
}

/* Neither the last job's connections nor this one's outgoing ones keep a root from its port. */
static int open_socket(int domain)
{
    const int fd = OPEN_DESCRIPTOR(socket(domain, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd >= 0) {
        set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1); /* accepted sockets inherit it */
    }
    return fd;
}

static int listen_at(const struct address *address)
{
    struct sockaddr_storage storage;
    const socklen_t length = address_to_socket(address, &storage);
    int fd = open_socket(storage.ss_family);
    if (fd >= 0 && !address->family)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (fd >= 0 && (bind(fd, (struct sockaddr *)&storage, length) || listen(fd, INT_MAX)))
        descriptor_close(&fd);
    return fd;
}

int address_listen(const struct address *address)
{
    const int fd = listen_at(address);
    if (fd < 0 && !address->family && (errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL))
        return listen_at(&(struct address){.family = IPV4, .port = address->port});
    return fd;
}

/* A socket that is given the very port which it calls answers itself. */
static bool calls_itself(int fd, const struct address *address)
{
    const struct address own = address_of_this_end(fd);
    return own.port == address->port && address_same_ip(&own, address);
}

int address_connect(const struct address *address)
{
    struct sockaddr_storage storage;
    const socklen_t length = address_to_socket(address, &storage);
    int fd = open_socket(storage.ss_family);
    if (fd < 0)
        return -1;
    if (connect(fd, (struct sockaddr *)&storage, length) && errno != EINPROGRESS &&
        errno != EINTR) {
        descriptor_close(&fd);
    } else if (calls_itself(fd, address)) {
        descriptor_close(&fd);
        errno = ECONNREFUSED;
    }
    return fd;
}
