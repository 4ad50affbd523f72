/* Which address each rank offers its peers. It follows from how the ranks reached the root, and all
 * take the same family, even where they could choose. */
#ifndef ANAX_BOOT_VENUE_H
#define ANAX_BOOT_VENUE_H

#include "boot/interfaces.h"

/* What the root tells every rank. */
struct venue {
    struct interface root; /* at which other hosts reached it; loopback if none did */
    uint32_t family;       /* 0 if the ranks have none in common */
};

/* What the root has seen of its guests. Starts as zeros. */
struct arrivals {
    struct address reached;
    bool was_from_afar;    /* as `reached` is concerned */
    bool any_beside;       /* some rank takes the root's interface */
    uint32_t used, lacked; /* families */
};

/* A rank's own choice: the interface that `wanted` (ANAX_INTERFACE) names, or else the one that
 * `socket` leaves by. It has no address if the rank is beside the root. */
anax_status venue_choose(const char *wanted, int socket, struct interface *choice);

/* `families` are those of the guest's choice. */
void arrivals_note(struct arrivals *arrivals, int socket, uint32_t families);
struct venue arrivals_settle(const struct arrivals *arrivals);

anax_status venue_address(const struct venue *venue, const struct interface *choice,
                          struct address *address);

#endif
