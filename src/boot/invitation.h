/* What a rank needs in order to join, and the ways in which it can come by that. */
#ifndef ANAX_BOOT_INVITATION_H
#define ANAX_BOOT_INVITATION_H

#include "base/settings.h"
#include "boot/visit.h"

#include <anax/comm.h>

struct invitation {
    struct pass pass; /* not needed by a job of one rank */
    int rank, size;
    const char *interface; /* as ANAX_INTERFACE; NULL is as "" */
    double timeout;        /* for start-up, in seconds, or ANAX_FOREVER */
    bool is_host;          /* this rank has opened the rendezvous */
};

anax_status invitation_check(const struct invitation *invitation);

/* Needs the rank and size. `job` tells apart jobs that may have the same root and secret. */
anax_status invitation_from_root(struct invitation *invitation, const char *root,
                                 const char *secret, const char *job);

/* Gives `id` the value that it has on rank 0. */
typedef anax_status (*id_courier)(anax_id *id, void *context);

/* Needs the rank, size and interface. With `kept`, rank 0 opens a rendezvous that serves again and
 * again, and has to close it itself. */
struct rendezvous;
anax_status invitation_by_courier(struct invitation *invitation, bool is_one_host,
                                  struct rendezvous **kept, id_courier courier, void *context);

/* Needs the interface. */
anax_status invitation_from_environment(struct invitation *invitation,
                                        const struct settings *settings,
                                        const struct patience *patience);

/* Follows start-up, whose `status` it returns. Closes a rendezvous that has failed. */
anax_status invitation_finish(const struct invitation *invitation, anax_status status);

#endif
