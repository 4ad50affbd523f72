/* Ids, and how a process learns from its environment which job it belongs to. */
#ifndef ANAX_BOOT_ID_H
#define ANAX_BOOT_ID_H

#include "base/settings.h"
#include "boot/token.h"

#include <anax/comm.h>

/* Refuses bytes that anax_id_create did not make. */
anax_status id_read(const anax_id *id, struct pass *pass);

struct invitation {
    struct pass pass; /* not needed by a job of one rank */
    int rank, size;
    const char *interface; /* as ANAX_INTERFACE; NULL is as "" */
    double timeout;        /* for start-up, in seconds, or ANAX_FOREVER */
};

anax_status invitation_from_environment(const struct settings *settings,
                                        struct invitation *invitation);

#endif
