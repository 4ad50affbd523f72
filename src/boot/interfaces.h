/* This host's network interfaces. Those that are down, and link-local addresses, do not count. */
#ifndef ANAX_BOOT_INTERFACES_H
#define ANAX_BOOT_INTERFACES_H

#include "boot/address.h"

/* An interface's address in each family, where it has one. */
struct interface {
    struct address ipv4, ipv6;
};

static inline uint32_t interface_families(const struct interface *interface)
{
    return interface->ipv4.family | interface->ipv6.family;
}

/* `wanted` is as ANAX_INTERFACE: names or addresses with commas between, of which the first that
 * this host has is taken. An address stands for itself alone. */
anax_status interface_named(const char *wanted, struct interface *interface);

/* `address` without its port, and its interface's address in the other family. */
struct interface interface_around(const struct address *address);

/* Gives up to `most` addresses at which other hosts may reach this one, and returns how many. */
int interfaces_outward(struct address *addresses, int most);

bool interfaces_have(const struct address *address);

#endif
