/* A rank's side of start-up: see rendezvous.h. */
#ifndef ANAX_BOOT_MEETING_H
#define ANAX_BOOT_MEETING_H

#include "boot/visit.h"

struct meeting {
    struct visit visit;
    int rank, size;
    bool is_at_root;
    bool is_over; /* the root has nothing more to hear or to say */
};

/* `own_service` names this process's service. Call meeting_leave whatever this returns. */
anax_status meeting_join(struct meeting *meeting, const struct pass *pass, int rank, int size,
                         const struct token *own_service, const struct patience *patience);

/* In place of joining: tries to tell the other ranks the last error, and returns `status`. */
anax_status meeting_excuse(const struct pass *pass, int rank, int size, anax_status status);

/* One round: gives this rank's card and fills `table` with those of all ranks. */
anax_status meeting_exchange(struct meeting *meeting, const void *card, size_t card_bytes,
                             void *table, bool is_last);

/* Unless `status` is ANAX_OK, tells the other ranks the last error. Returns the failure that all of
 * them get, which may say more. */
anax_status meeting_leave(struct meeting *meeting, anax_status status);

#endif
