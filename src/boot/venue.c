#include "boot/venue.h"

#include "base/error.h"

static bool is_outward(const struct address *address)
{
    return address->family && !address_is_loopback(address);
}

anax_status venue_choose(const char *wanted, int socket, struct interface *choice)
{
    if (wanted && *wanted)
        return interface_named(wanted, choice);
    const struct address here = address_of_this_end(socket), there = address_of_other_end(socket);
    const bool is_beside_root = !is_outward(&here) || address_same_ip(&here, &there);
    *choice = is_beside_root ? (struct interface){0} : interface_around(&here);
    return ANAX_OK;
}

void arrivals_note(struct arrivals *arrivals, int socket, uint32_t families)
{
    arrivals->any_beside |= families == 0;
    arrivals->lacked |= families ? ~families & BOTH_FAMILIES : 0;
    const struct address here = address_of_this_end(socket);
    if (!here.family)
        return;
    const struct address there = address_of_other_end(socket);
    const bool is_from_afar = is_outward(&here) && !address_same_ip(&here, &there);
    if (is_from_afar && !arrivals->was_from_afar) /* what worked within the host proves nothing */
        arrivals->used = 0;
    else if (!is_from_afar && arrivals->was_from_afar)
        return;
    arrivals->used |= here.family;
    if (is_outward(&here) && !arrivals->was_from_afar)
        arrivals->reached = here;
    arrivals->was_from_afar = is_from_afar;
}

struct venue arrivals_settle(const struct arrivals *arrivals)
{
    struct venue venue = {.root = {address_loopback(IPV4), address_loopback(IPV6)}};
    if (arrivals->reached.family)
        venue.root = interface_around(&arrivals->reached);
    uint32_t common = ~arrivals->lacked & BOTH_FAMILIES;
    if (arrivals->any_beside)
        common &= interface_families(&venue.root);
    if (common & arrivals->used) /* it is known to work */
        common &= arrivals->used;
    venue.family = common & IPV4 ? IPV4 : common;
    return venue;
}

anax_status venue_address(const struct venue *venue, const struct interface *choice,
                          struct address *address)
{
    const struct interface *own = interface_families(choice) ? choice : &venue->root;
    *address = venue->family == IPV4 ? own->ipv4 : own->ipv6;
    if (venue->family && address->family == venue->family)
        return ANAX_OK;
    return FAIL(ANAX_ERR_MISMATCH,
                "some ranks have only IPv4 and others only IPv6 on their interfaces (this one has "
                "%s); set ANAX_INTERFACE to a network that all of them are on",
                address_text(own->ipv4.family ? &own->ipv4 : &own->ipv6).chars);
}
