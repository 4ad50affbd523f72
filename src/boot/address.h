/* Network addresses as plain bytes, fit for ids and cards. */
#ifndef ANAX_BOOT_ADDRESS_H
#define ANAX_BOOT_ADDRESS_H

#include "base/common.h"

#include <sys/socket.h>

/* Bits, so that they also make sets. */
enum family { IPV4 = 1, IPV6 = 2, BOTH_FAMILIES = IPV4 | IPV6 };

/* All zeros is no address. */
struct address {
    uint16_t family;
    uint16_t port;
    unsigned char ip[16];
};

/* No address unless it is IPv4 or IPv6. An IPv4 address in IPv6 form becomes IPv4. */
struct address address_from_socket(const struct sockaddr *socket);

/* Returns the length that `socket` has. */
socklen_t address_to_socket(const struct address *address, struct sockaddr_storage *socket);

/* The two ends of a connection. No address for a Unix socket. */
struct address address_of_this_end(int fd);
struct address address_of_other_end(int fd);

/* From digits alone, without a port. No address if `text` is anything else. */
struct address address_parse(const char *text);

struct address address_loopback(enum family family);
bool address_is_loopback(const struct address *address);

/* Of IPv6's fe80::/10, which means nothing on another host without the name of a link. */
bool address_is_link_local(const struct address *address);

bool address_same_ip(const struct address *a, const struct address *b);

struct address_text {
    char chars[56];
};

/* "10.0.0.1:80" or "[::1]:80"; without a port if that is 0. */
struct address_text address_text(const struct address *address);

/* Non-blocking TCP sockets. Each returns a descriptor for descriptor_close, or -1 and sets errno.
 * Listening at no address but a port listens on every interface, in both families. */
int address_listen(const struct address *address);
int address_connect(const struct address *address);

/* Whether to find out, by keep-alive probes, that the other end has forgotten the connection. */
void socket_probe(int fd, bool wanted);

#endif
