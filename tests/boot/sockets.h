/* Plain sockets for the tests of start-up, all on loopback. */
#ifndef ANAX_TESTS_BOOT_SOCKETS_H
#define ANAX_TESTS_BOOT_SOCKETS_H

#include "boot/address.h"

/* A port that stays this process's in both families, though nothing listens there. */
uint16_t reserve_port(void);

/* Skips the test unless the machine has ::1. */
void need_ipv6(void);

struct address address_at(const char *ip, uint16_t port);

/* Blocking sockets. The first tries until something listens. */
int connect_when_ready(struct address address);
int listen_plainly(struct address *address);

/* Of this process. */
int count_sockets(void);
int count_network_listeners(void);

#endif
