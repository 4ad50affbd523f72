#include "boot/interfaces.h"

#include "base/text.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#define SEPARATORS ", \t\r\n"

/* No address if the entry does not count. */
static struct address address_of(const struct ifaddrs *entry)
{
    const struct address none = {0};
    if (!entry->ifa_addr || !(entry->ifa_flags & IFF_UP))
        return none;
    const struct address address = address_from_socket(entry->ifa_addr);
    return address_is_link_local(&address) ? none : address;
}

static struct ifaddrs *list_open(void)
{
    struct ifaddrs *list;
    return getifaddrs(&list) == 0 ? list : NULL;
}

static void list_close(struct ifaddrs *list)
{
    if (list)
        freeifaddrs(list);
}

static const struct ifaddrs *entry_with(const struct ifaddrs *list, const struct address *address)
{
    for (; list; list = list->ifa_next) {
        const struct address own = address_of(list);
        if (own.family && address_same_ip(&own, address))
            break;
    }
    return list;
}

/* The first address of each family stays. */
static void add_address(struct interface *interface, struct address address)
{
    struct address *slot = address.family == IPV4 ? &interface->ipv4 : &interface->ipv6;
    address.port = 0;
    if (!slot->family)
        *slot = address;
}

static void add_named(struct interface *interface, const struct ifaddrs *list, const char *name)
{
    for (; list; list = list->ifa_next)
        if (strcmp(list->ifa_name, name) == 0)
            add_address(interface, address_of(list));
}

static anax_status refuse_name(const struct ifaddrs *list, const char *wanted)
{
    struct text all = {0};
    for (; list; list = list->ifa_next) {
        const struct address address = address_of(list);
        if (address.family)
            text_add(&all, "%s%s (%s)", all.length ? ", " : "", list->ifa_name,
                     address_text(&address).chars);
    }
    return REFUSE("ANAX_INTERFACE is \"%s\", but no such interface is up and has an address on "
                  "this host, which has %s",
                  wanted, all.length ? all.chars : "none");
}

anax_status interface_named(const char *wanted, struct interface *interface)
{
    struct ifaddrs *list;
    *interface = (struct interface){0};
    if (getifaddrs(&list) != 0)
        return FAIL_ERRNO("list the network interfaces");
    const char *rest = wanted;
    while (!interface_families(interface) && *(rest += strspn(rest, SEPARATORS))) {
        char name[INET6_ADDRSTRLEN + 1];
        const size_t length = strcspn(rest, SEPARATORS);
        snprintf(name, sizeof name, "%.*s", (int)MIN(length, sizeof name - 1), rest);
        rest += length;
        const struct address address = address_parse(name);
        if (entry_with(list, &address))
            add_address(interface, address);
        else
            add_named(interface, list, name);
    }
    const anax_status status = interface_families(interface) ? ANAX_OK : refuse_name(list, wanted);
    list_close(list);
    return status;
}

struct interface interface_around(const struct address *address)
{
    struct interface interface = {0};
    struct ifaddrs *list = list_open();
    const struct ifaddrs *entry = entry_with(list, address);
    add_address(&interface, *address);
    if (entry)
        add_named(&interface, list, entry->ifa_name);
    list_close(list);
    return interface;
}

static bool is_first_of_its_kind(const struct ifaddrs *list, const struct ifaddrs *entry)
{
    for (; list != entry; list = list->ifa_next)
        if (address_of(list).family == address_of(entry).family &&
            strcmp(list->ifa_name, entry->ifa_name) == 0)
            return false;
    return true;
}

/* The lower, the likelier to be of use: links with a carrier, and one address for each. */
static int remoteness(const struct ifaddrs *list, const struct ifaddrs *entry)
{
    return (entry->ifa_flags & IFF_RUNNING ? 0 : 2) + !is_first_of_its_kind(list, entry);
}

enum { MOST_REMOTE = 3 };

int interfaces_outward(struct address *addresses, int most)
{
    int count = 0;
    struct ifaddrs *list = list_open();
    for (int wanted = 0; wanted <= MOST_REMOTE; wanted++)
        for (const struct ifaddrs *entry = list; entry && count < most; entry = entry->ifa_next) {
            const struct address address = address_of(entry);
            if (address.family && !address_is_loopback(&address) &&
                remoteness(list, entry) == wanted)
                addresses[count++] = address;
        }
    list_close(list);
    return count;
}

bool interfaces_have(const struct address *address)
{
    if (address_is_loopback(address))
        return true;
    struct ifaddrs *list = list_open();
    const bool found = entry_with(list, address) != NULL;
    list_close(list);
    return found;
}
