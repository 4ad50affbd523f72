/* A rank's side of start-up: see rendezvous.h. */
#ifndef ANAX_BOOT_MEETING_H
#define ANAX_BOOT_MEETING_H

#include "boot/invitation.h"
#include "boot/venue.h"
#include "boot/visit.h"

struct meeting {
    struct visit visit;
    int rank, size;
    int rank_at_root; /* a rank of the root's process, or -1 if none is known */
    bool is_at_root;
    bool is_over; /* the root has nothing more to hear or to say */
    struct interface choice;
    struct venue venue;
};

/* `own_service` names this process's service. Call meeting_leave whatever this returns. */
anax_status meeting_attend(struct meeting *meeting, const struct invitation *invitation,
                           const struct token *own_service, const struct patience *patience);

/* In place of joining: tries to tell the other ranks the last error, and returns `status`. */
anax_status meeting_excuse(const struct pass *pass, int rank, int size, anax_status status);

/* One round: gives this rank's card and fills `table` with those of all ranks. A card has at
 * most 2,000 bytes. Those of the last round are best empty: the root's process may end before a
 * large table has left it. */
anax_status meeting_exchange(struct meeting *meeting, const void *card, size_t card_bytes,
                             void *table, bool is_last);

/* After the first round: the address, without a port, at which all other ranks can reach this one.
 * It is in the same family on every rank, and loopback only if all are on this machine. */
anax_status meeting_own_address(struct meeting *meeting, struct sockaddr_storage *address);

/* Unless `status` is ANAX_OK, tells the other ranks the last error. Returns the failure that all of
 * them get, which may say more. */
anax_status meeting_leave(struct meeting *meeting, anax_status status);

#endif
