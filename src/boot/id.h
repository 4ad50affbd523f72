/* Ids: passes in the form in which programs and launchers hand them on. */
#ifndef ANAX_BOOT_ID_H
#define ANAX_BOOT_ID_H

#include "boot/invitation.h"

/* Refuses bytes that anax_id_create did not make. */
anax_status id_read(const anax_id *id, struct pass *pass);
void id_write(const struct pass *pass, anax_id *id);

/* The same for the text of ANAX_JOB. */
anax_status ticket_read(const char *ticket, struct pass *pass);

/* Makes an open rendezvous listen on the network, and adds the addresses to its pass. `interface`
 * is as ANAX_INTERFACE; without one it listens on all. Closes the rendezvous if that fails. */
anax_status pass_extend_to_network(struct pass *pass, const char *interface);

#endif
